"""Where a model's files are: a folder that the user names, or the Hugging Face cache."""

import hashlib
from pathlib import Path

from cen_core.domain.errors import ModelError

_SMALL_FILES = ["*.json", "*.model", "*.txt"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
_WEIGHTS = ("*.safetensors", "pytorch_model.bin")


def fetch(name: str) -> Path:
    """Return the model's folder, downloading it first, with progress on standard error, if it is not at hand.

    A model that is at hand is used without any request. Raise ModelError if it cannot be had.
    """
    # Imported here because a server, which never downloads, would start a tenth of a second later.
    from huggingface_hub import snapshot_download

    if folder := locate(name):
        return folder
    for weights in _WEIGHTS:
        try:
            files = snapshot_download(name, allow_patterns=[*_SMALL_FILES, weights], ignore_patterns=_OTHER_RUNTIMES)
        except Exception as error:  # The hub raises its own errors, its HTTP library's and the system's.
            raise ModelError(f"{name} is no folder, and cannot be downloaded: {str(error).splitlines()[0]}") from error
        if any(Path(files).glob(weights)):
            return Path(files)
    raise ModelError(f"{name} has no weights for PyTorch.")


def locate(name: str) -> Path | None:
    """Return the model's folder if all of it is on this machine."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError

    if (folder := Path(name).expanduser()).is_dir():
        return folder
    for weights in _WEIGHTS:
        try:
            patterns = [*_SMALL_FILES, weights]
            files = snapshot_download(
                name, allow_patterns=patterns, ignore_patterns=_OTHER_RUNTIMES, local_files_only=True
            )
        except (LocalEntryNotFoundError, HFValidationError):
            continue
        if any(Path(files).glob(weights)):
            return Path(files)
    return None


def identify(folder: Path) -> str:
    """Return a digest of the model's weights and configuration, the same wherever they are kept."""
    digest = hashlib.sha256()
    for pattern in (*_WEIGHTS, "config.json", "*_Pooling/config.json", "config_sentence_transformers.json"):
        for path in sorted(folder.glob(pattern)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
