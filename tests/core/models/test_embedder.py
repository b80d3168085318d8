import numpy as np
import pytest
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from cen_core import ModelError, Settings
from cen_core.models.embedder import Embedder
from cen_core.models.files import fetch
from cen_core.models.hardware import Hardware
from cen_core.models.reranker import Reranker

TEXTS = ["Where is the key?", "钥匙在厨房的抽屉里。", "A much longer text. " * 200, "🎉"]


def test_the_embedder_gives_the_vectors_of_sentence_transformers():
    folder = fetch(Settings().embedder)
    stock = SentenceTransformer(str(folder), device="cpu", model_kwargs={"dtype": torch.float32})
    ours = Embedder(folder, Hardware()).embed([("document", text) for text in TEXTS])
    assert ours == pytest.approx(stock.encode(TEXTS, normalize_embeddings=True), abs=1e-4)


def test_the_reranker_gives_the_logits_of_sentence_transformers():
    folder, pairs = fetch(Settings().reranker), [(TEXTS[0], text) for text in TEXTS[:2]]
    stock = CrossEncoder(str(folder), device="cpu").predict(pairs, activation_fn=torch.nn.Identity())
    assert np.ravel(Reranker(folder, Hardware()).rerank(pairs)) == pytest.approx(stock, abs=1e-3)


def test_a_model_that_cannot_be_had_is_named(tmp_path):
    with pytest.raises(ModelError, match="is no folder"):
        fetch(str(tmp_path / "missing"))
