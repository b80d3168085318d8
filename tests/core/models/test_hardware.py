import pytest

from cen_core import Settings
from cen_core.models.embedder import Embedder
from cen_core.models.files import fetch
from cen_core.models.hardware import Hardware
from cen_core.models.judge import Judge
from cen_core.models.reranker import Reranker

TEXTS = ["Where is the key?", "钥匙在厨房的抽屉里。", "A much longer text. " * 200, "🎉"]


@pytest.mark.parametrize(
    ("role", "model", "run", "first", "error"),
    [
        ("embedder", Embedder, Embedder.embed, "document", 0.002),
        ("judge", Judge, Judge.compare, TEXTS[0], 0.05),
        ("reranker", Reranker, Reranker.rerank, TEXTS[0], 0.05),
    ],
)
def test_this_machines_device_and_precision_give_the_answers_of_float32(role, model, run, first, error):
    folder, pairs = fetch(getattr(Settings(), role)), [(first, text) for text in TEXTS]
    exact = run(model(folder, Hardware()), pairs)
    assert run(model(folder, Hardware.detect("auto")), pairs) == pytest.approx(exact, abs=error)
