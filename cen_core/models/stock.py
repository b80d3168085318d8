"""Any other embedder or reranker, or one on a GPU: it runs on sentence-transformers, from the extra `torch`."""

import threading
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from cen_core.domain.errors import ModelError
from cen_core.domain.settings import Role
from cen_core.models.jobs import Matrix

_BATCH = 16
# Apple's GPU takes work from one thread at a time.
_computing = threading.Lock()


class Stock:
    """It has the `batches` of `Network`."""

    def __init__(self, role: Role, folder: Path, device: str) -> None:
        try:
            import torch
            from sentence_transformers import CrossEncoder, SentenceTransformer
        except ModuleNotFoundError as error:
            raise ModelError(
                'another model or a GPU needs the extra `torch`. In the clone, run: uv tool install ".[torch]"'
            ) from error
        # Some checkpoints would load as bfloat16 whatever the processor.
        options = {"device": None if device == "auto" else device, "model_kwargs": {"dtype": torch.float32}}
        with _computing:
            if role is Role.EMBEDDER:
                self._run = partial(SentenceTransformer(str(folder), **options).encode, prompt="")
            else:
                self._run = partial(CrossEncoder(str(folder), **options).predict, activation_fn=torch.nn.Identity())

    def batches(self, inputs: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], Matrix]]:
        order = sorted(range(len(inputs)), key=lambda row: sum(map(len, inputs[row])))
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            texts = [inputs[row][0] if len(inputs[row]) == 1 else inputs[row] for row in batch]
            with _computing:
                rows = self._run(texts, show_progress_bar=False)
            yield batch, rows.reshape(len(batch), -1)
