"""What the forward passes of BERT and DeBERTa share: a checkpoint's weights, each held in the form that suits it."""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from cen_core.models.hardware import Hardware

_WORDS = "embeddings.word_embeddings.weight"


class Layers:
    """The word vectors, most of a multilingual model, stay in the file. `adapt` may change any other weight."""

    def __init__(
        self, folder: Path, hardware: Hardware, epsilon: float, adapt: Callable[[str, Tensor], Tensor] | None = None
    ) -> None:
        self._path, self._hardware, self._epsilon = folder / "model.safetensors", hardware, epsilon
        stored = load_file(self._path)
        key = next(key for key in stored if key.endswith(_WORDS))
        self._word_type, self._word_size = stored[key].dtype, stored.pop(key)[0].nbytes
        with self._path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._words_start = file.tell() + header[key]["data_offsets"][0]

        def read(key: str) -> Tensor:
            weight = stored.pop(key).to(torch.float32, copy=True)
            return adapt(key, weight) if adapt else weight

        prefix = key.removesuffix(_WORDS)
        maps = [key.removesuffix(".bias") for key in stored if key.endswith(".bias") and "LayerNorm" not in key]
        self._maps = {
            name.removeprefix(prefix): hardware.linear(read(f"{name}.weight"), read(f"{name}.bias"))
            for name in maps
            if f"{name}.weight" in stored
        }
        self._weights = {key.removeprefix(prefix): read(key).to(hardware.device) for key in list(stored)}

    def has(self, name: str) -> bool:
        return name in self._maps

    def project(self, name: str, inputs: Tensor) -> Tensor:
        """Return the named linear map of `inputs`."""
        self._hardware.give_way()
        return self._maps[name](inputs)

    def _words(self, ids: Tensor) -> Tensor:
        # Read and not mapped, since a mapping would soon have the whole table resident.
        used, places = ids.unique(return_inverse=True)
        rows = bytearray()
        with self._path.open("rb", buffering=0) as file:
            for word in used.tolist():
                file.seek(self._words_start + word * self._word_size)
                rows += file.read(self._word_size)
        table = torch.frombuffer(rows, dtype=self._word_type).view(len(used), -1)
        return table.float()[places].to(self._hardware.device)

    def _add(self, name: str, hidden: Tensor, update: Tensor) -> Tensor:
        return self._normalise(name, hidden + self.project(f"{name}.dense", update))

    def _feed_forward(self, layer: str, hidden: Tensor) -> Tensor:
        expanded = functional.gelu(self.project(f"{layer}.intermediate.dense", hidden))
        return self._add(f"{layer}.output", hidden, expanded)

    def _normalise(self, name: str, inputs: Tensor) -> Tensor:
        weight, bias = self._weights[f"{name}.LayerNorm.weight"], self._weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(inputs, weight.shape, weight, bias, self._epsilon)
