"""The shipped graphs against the libraries that they were exported from, and the way to other models."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cen_core import ModelError, Settings
from cen_core.domain.settings import Role
from cen_core.models.blueprint import SHIPPED, Blueprint
from cen_core.models.files import fetch, identify
from cen_core.models.jobs import Job
from cen_core.models.loaded import Loaded

TEXTS = [
    "Where is the key?",
    "钥匙在厨房的抽屉里。",
    "A much longer text. " * 200,
    "🎉",
    "The key is here",
    "Where is it?",
]
DOCUMENTS = [("document", text) for text in TEXTS]


def folder_of(role):
    return fetch(role, Settings().model(role))


def copy_of(role, target):
    shutil.copytree(folder_of(role), target, ignore=shutil.ignore_patterns("*.safetensors"))
    shutil.copyfile(folder_of(role) / "model.safetensors", target / "model.safetensors")
    return target


def test_the_embedder_gives_the_vectors_of_sentence_transformers_under_the_identity_of_its_files(models):
    folder = folder_of(Role.EMBEDDER)
    stock = SentenceTransformer(str(folder), device="cpu", model_kwargs={"dtype": torch.float32})
    identity, ours = models.submit(Job(Role.EMBEDDER, DOCUMENTS)).result()
    assert ours == pytest.approx(stock.encode(TEXTS, normalize_embeddings=True), abs=1e-4)
    assert identity == identify(folder)


@pytest.mark.parametrize("role", [Role.JUDGE, Role.ARBITER, Role.RERANKER])
def test_a_classifier_in_eight_bits_gives_nearly_the_logits_of_transformers(models, role):
    pairs = [("The shed is green now. " * 60, "The shed is red."), ("会议改到周三 🎉", "ＡＰＩ 会议在周二")]
    pairs += [(TEXTS[0], text) for text in TEXTS[1::3]]
    oracle = AutoModelForSequenceClassification.from_pretrained(folder_of(role), dtype=torch.float32)
    weights, adapter = oracle.state_dict(), load_file(SHIPPED / f"{role}.safetensors")
    for key, tensor in adapter.items():
        name, _, part = key.rpartition(".")
        if part == "up":
            weights[f"{name}.weight"] += tensor.float() @ adapter[f"{name}.down"].float()
        elif part != "down":
            weights[key].copy_(tensor)
    tokenizer, most = AutoTokenizer.from_pretrained(folder_of(role)), Blueprint.of(role).max_tokens
    with torch.inference_mode():
        inputs = [tokenizer(*pair, truncation=True, max_length=most, return_tensors="pt") for pair in pairs]
        logits = torch.cat([oracle(**row).logits for row in inputs])
    # The rounding of an unsure answer differs between processors, and has been seen to reach 0.13.
    expected, error = (logits.softmax(-1), 0.2) if role.base is Role.JUDGE else (logits, 0.7)
    np.testing.assert_allclose(models.submit(Job(role, pairs)).result().rows, expected, atol=error)


def test_prefixes_go_before_the_texts_and_only_that_of_documents_makes_other_vectors(models):
    plain = models.submit(Job(Role.EMBEDDER, [("query", "q: key"), ("query", "d: key")])).result()
    both = Loaded(Role.EMBEDDER, Settings(query_prefix="q: ", document_prefix="d: "))
    assert both.run([("query", "key"), ("document", "key")], int) == pytest.approx(plain.rows, abs=1e-5)
    assert both.identity != plain.identity == Loaded(Role.EMBEDDER, Settings(query_prefix="q: ")).identity


def test_without_torch_the_defaults_run_without_telemetry_and_a_gpu_names_the_extra():
    script = """
import os, sys
sys.modules.update(torch=None, transformers=None, sentence_transformers=None, safetensors=None)
from cen_core import ModelHost, Settings
from cen_core.models.jobs import Job, Role
print(ModelHost(Settings()).submit(Job(Role.EMBEDDER, [("query", "key")])).result().rows.shape)
print(os.environ["ORT_DISABLE_TELEMETRY"])
print(ModelHost(Settings(model_device="cuda")).submit(Job(Role.EMBEDDER)).exception())
"""
    shape, switch, error = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert (shape, switch) == ("(1, 384)", "1")
    assert 'uv tool install ".[torch]"' in error


def test_a_copy_runs_on_the_graph_and_one_that_is_cut_short_is_refused(models, tmp_path):
    folder = copy_of(Role.EMBEDDER, tmp_path / "copy")
    copy, original = Loaded(Role.EMBEDDER, Settings(embedder=str(folder))), models.submit(Job(Role.EMBEDDER)).result()
    assert (type(copy._network).__name__, copy.identity) == ("Network", original.identity)
    with (folder / "model.safetensors").open("r+b") as file:
        file.truncate(200_000_000)
    with pytest.raises(OSError, match="cut short"):
        Loaded(Role.EMBEDDER, Settings(embedder=str(folder)))


def test_the_judge_takes_no_other_model(tmp_path):
    with pytest.raises(ModelError, match="fits only"):
        Loaded(Role.JUDGE, Settings(judge=str(tmp_path)))
