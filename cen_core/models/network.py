"""A default model on ONNX Runtime: its shipped graph, with the published weights and our adapter bound to it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cen_core.domain.settings import Role
from cen_core.models.blueprint import SHIPPED, Blueprint
from cen_core.models.jobs import Matrix
from cen_core.models.pieces import Pieces
from cen_core.models.tagging import MOST_CHUNKS, UNREAD
from cen_core.models.weights import Checkpoint, bound

# Unless this is set before it is imported, ONNX Runtime reports its use to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()

_BATCH_TOKENS = 256
# Beyond this, models so small gain little, and the rest of a laptop would suffer.
_MOST_THREADS = 4


class Network:
    """The word vectors, most of a multilingual model, stay in the file. Any number of threads may run it."""

    def __init__(self, role: Role, folder: Path, adapter: Path | None = None) -> None:
        blueprint = Blueprint.of(role)
        self._pieces = Pieces(folder, blueprint)
        self._base = Checkpoint(folder / "model.safetensors")
        self._words = next(key for key in self._base.tensors if key.endswith("word_embeddings.weight"))
        weights = dict(bound(blueprint.weights, self._base, Checkpoint(adapter) if adapter else None))
        options = onnxruntime.SessionOptions()
        options.add_external_initializers(
            [*weights], [*map(onnxruntime.OrtValue.ortvalue_from_numpy, weights.values())]
        )
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or min(os.cpu_count() or 1, _MOST_THREADS))
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        graph = (SHIPPED / f"{role.base}.onnx").read_bytes()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def batches(self, inputs: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], Matrix]]:
        """Yield the numbers of some inputs, each a text or a pair, with a row for each, until all are done."""
        tokens = list(map(self._tokens, inputs))
        for batch in _by_length([len(row) for row in tokens]):
            mask = np.arange(len(tokens[batch[-1]])) < np.array([[len(tokens[row])] for row in batch])
            used, places = np.unique(np.concatenate([tokens[row] for row in batch]), return_inverse=True)
            vectors = self._base.read(self._words, used.tolist())
            words = np.zeros((*mask.shape, vectors.shape[1]), np.float32)
            words[mask] = vectors[places]
            yield batch, self._session.run(None, {"words": words, "mask": mask.astype(np.int64)})[0]

    def _tokens(self, texts: Sequence[str]) -> list[int]:
        return self._pieces.encode(texts)


class ChunkNetwork(Network):
    """The tagger. Its graph gives logits for each token, and a chunk gets the mean of its own."""

    def batches(self, inputs: Sequence[Sequence[str]]) -> Iterator[tuple[list[int], Matrix]]:
        for batch, logits in super().batches(inputs):
            rows = np.zeros((len(batch), MOST_CHUNKS, logits.shape[-1]), np.float32)
            for place, number in enumerate(batch):
                ends = np.cumsum([len(part) for part in self._pieces.encode_chunks(*inputs[number])])
                for chunk, own in enumerate(np.split(logits[place], ends)[1:-2]):
                    rows[place, chunk] = own.mean(0) if len(own) else UNREAD
            yield batch, rows.reshape(len(batch), -1)

    def _tokens(self, texts: Sequence[str]) -> list[int]:
        return [token for part in self._pieces.encode_chunks(*texts) for token in part]


def _by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Yield the row numbers in batches of like length."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[row] > _BATCH_TOKENS or lengths[row] > 1.1 * lengths[batch[0]] + 2):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch
