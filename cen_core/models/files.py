"""Where a model's files are: a folder that the user names, or the Hugging Face cache."""

import hashlib
import json
from pathlib import Path

from cen_core.domain.errors import ModelError
from cen_core.domain.settings import Role
from cen_core.models.blueprint import Blueprint

_SMALL_FILES = ["*.json", "*.model", "*.txt"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
_WEIGHTS = ("*.safetensors", "pytorch_model.bin")


def fetch(role: Role, name: str) -> Path:
    """Return the model's folder, downloading what it lacks first, with progress on standard error.

    A model that is at hand is used without any request. Raise ModelError if it cannot be had.
    """
    if folder := locate(role, name):
        return folder
    # Imported here because a server, which never downloads, would start a tenth of a second later.
    from huggingface_hub import snapshot_download

    default = Blueprint.of(role)
    revision = default.revision if name == default.name else None
    for files in [default.files] if revision else [[*_SMALL_FILES, weights] for weights in _WEIGHTS]:
        try:
            found = snapshot_download(name, revision=revision, allow_patterns=files, ignore_patterns=_OTHER_RUNTIMES)
        except Exception as error:  # The hub raises its own errors, its HTTP library's and the system's.
            raise ModelError(f"{name} is no folder, and cannot be downloaded: {str(error).splitlines()[0]}") from error
        # Without a connection, the hub hands back whatever part of it is in the cache.
        if revision and (missing := [file for file in files if not Path(found, file).exists()]):
            raise ModelError(f"{name} lacks {missing[0]}, which cannot be downloaded")
        if _has_weights(Path(found)):
            return Path(found)
    raise ModelError(f"{name} has no weights for PyTorch.")


def locate(role: Role, name: str) -> Path | None:
    """Return the model's folder if all of it is on this machine. Another program may have fetched only a part."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    if (folder := Path(name).expanduser()).is_dir():
        return folder
    default = Blueprint.of(role)
    try:
        config = try_to_load_from_cache(
            name, "config.json", revision=default.revision if name == default.name else None
        )
    except HFValidationError:  # It is no name of the hub's either.
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    needed = default.files if name == default.name else ["tokenizer_config.json", *_pooling_files(role, folder)]
    return folder if _has_weights(folder) and all((folder / file).exists() for file in needed) else None


def identify(folder: Path) -> str:
    """Return a digest of the model's weights and configuration, the same wherever they are kept."""
    digest = hashlib.sha256()
    for pattern in (*_WEIGHTS, "config.json", "*_Pooling/config.json", "config_sentence_transformers.json"):
        for path in sorted(folder.glob(pattern)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)


def _pooling_files(role: Role, folder: Path) -> list[str]:
    """Return the files without which sentence-transformers would silently pool an embedder's tokens in its own way."""
    if role is not Role.EMBEDDER:
        return []
    listing = folder / "modules.json"
    modules = json.loads(listing.read_bytes()) if listing.exists() else []
    return [listing.name, *(f"{each['path']}/config.json" for each in modules if each["type"].endswith("Pooling"))]
