import json

import pytest
from huggingface_hub import constants

from cen_core import ModelError
from cen_core.domain.settings import Role
from cen_core.models.blueprint import Blueprint
from cen_core.models.files import fetch, locate

DEFAULT = Blueprint.of(Role.EMBEDDER)
MODULES = [{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Lays files into an empty cache, as another program would have, and cuts the way to the hub."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def lay(name, revision, files):
        model = tmp_path / f"models--{name.replace('/', '--')}"
        contents = {f"snapshots/{revision}/{file}": json.dumps(MODULES) for file in files} | {"refs/main": revision}
        for file, content in contents.items():
            (model / file).parent.mkdir(parents=True, exist_ok=True)
            (model / file).write_text(content)
        return model / "snapshots" / revision

    return lay


def test_a_default_model_is_used_whole_and_at_its_revision_or_not_at_all(cached):
    cached(DEFAULT.name, DEFAULT.revision, DEFAULT.files[:-1])
    cached(DEFAULT.name, "f" * 40, DEFAULT.files)
    assert locate(Role.EMBEDDER, DEFAULT.name) is None
    with pytest.raises(ModelError, match="lacks 1_Pooling"):
        fetch(Role.EMBEDDER, DEFAULT.name)
    whole = cached(DEFAULT.name, DEFAULT.revision, DEFAULT.files[-1:])
    cached(DEFAULT.name, "f" * 40, [])
    assert fetch(Role.EMBEDDER, DEFAULT.name) == whole


def test_another_embedder_is_not_at_hand_without_its_pooling(cached):
    for files in (["config.json", "tokenizer_config.json", "model.safetensors"], ["modules.json"]):
        cached("some/embedder", "a" * 40, files)
        assert locate(Role.EMBEDDER, "some/embedder") is None
    whole = cached("some/embedder", "a" * 40, ["1_Pooling/config.json"])
    assert locate(Role.EMBEDDER, "some/embedder") == whole


def test_a_model_that_cannot_be_had_is_named(tmp_path):
    with pytest.raises(ModelError, match="is no folder"):
        fetch(Role.EMBEDDER, str(tmp_path / "missing"))
