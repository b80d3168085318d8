"""The judge: does a new statement restate an old one, coexist with it, or replace it?

It is mDeBERTa-v3, trained for inference between sentences, with our LoRA on top; `training/judge` has the model card.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from cen_core.models.hardware import Hardware, batches_by_length
from cen_core.models.layers import Layers
from cen_core.models.pieces import Pieces

ADAPTER = Path(__file__).with_name("judge-adapter.safetensors")
MAX_TOKENS = 256
BATCH_TOKENS = 768

# The base model's shape, as in its config.json. The adapter fits no other.
LAYERS, HEADS, BUCKETS, POSITIONS, EPSILON, PADDING = 12, 12, 256, 512, 1e-7, 0


class Judge:
    """Compares statements in English, Chinese or both. "Ann: I ..." is about Ann; a bare "I" is the user."""

    def __init__(self, folder: Path, hardware: Hardware, adapter: Path = ADAPTER) -> None:
        """Load the base model from `folder` and merge the adapter into it. Raises OSError if a file is missing."""
        self._network = Network(folder, hardware, load_file(adapter))
        self._pieces = Pieces(folder, MAX_TOKENS)

    def compare(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """Return the probabilities [restates, coexists, replaces] for each (new, old), a row a pair.

        Of a pair that is longer than `MAX_TOKENS`, the longer text loses its end.
        """
        tokens = [self._pieces.encode(pair).ids for pair in pairs]
        probabilities = np.empty((len(pairs), 3), dtype=np.float32)
        with torch.inference_mode():
            for batch in batches_by_length([len(row) for row in tokens], BATCH_TOKENS):
                probabilities[batch] = self._network.logits([tokens[row] for row in batch]).softmax(-1).cpu().numpy()
        return probabilities


class Network(Layers):
    """DeBERTa-v3's forward pass for classification, which the tests hold equal to that of `transformers`.

    That one projects all 512 relative positions on every call, which costs more than a short pair does. Here they are
    projected once.
    """

    def __init__(self, folder: Path, hardware: Hardware, adapter: Mapping[str, Tensor]) -> None:
        super().__init__(folder, hardware, EPSILON, lambda key, weight: adapted(key, weight, adapter))
        self._projected: dict[str, Tensor] = {}
        self._positions = self._normalise("encoder", self._weights["encoder.rel_embeddings.weight"])

    def logits(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """Return three logits for each sequence of token ids."""
        device, width = self._hardware.device, self._hardware.padded(max(map(len, tokens)))
        lengths = torch.tensor([len(row) for row in tokens])
        ids = torch.tensor([[*row, *[PADDING] * (width - len(row))] for row in tokens])
        steps = torch.arange(width)
        padding = torch.where(steps < lengths[:, None], 0.0, -math.inf)[:, None, None, :].to(device)
        used, offsets = (bucket(steps[:, None] - steps) + BUCKETS).unique(return_inverse=True)
        used, offsets = used.to(device), offsets.to(device)

        hidden = self._normalise("embeddings", self._words(ids))
        for number in range(LAYERS):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", hidden, used, offsets, padding)
            if number == LAYERS - 1:  # The head reads the first token alone.
                hidden, attended = hidden[:, :1], attended[:, :1]
            hidden = self._feed_forward(layer, self._add(f"{layer}.attention.output", hidden, attended))
        return self.project("classifier", functional.gelu(self.project("pooler.dense", hidden[:, 0]))).float()

    def project_positions(self, name: str, used: Tensor) -> Tensor:
        """Return the named linear map of the relative positions in use. Training overrides it to keep none."""
        if name not in self._projected:
            self._projected[name] = self.project(name, self._positions)
        return self._projected[name][used]

    def _attend(self, name: str, hidden: Tensor, used: Tensor, offsets: Tensor, padding: Tensor) -> Tensor:
        """Disentangled attention: score(i, j) = (q_i . k_j + q_i . K_(i-j) + Q_(i-j) . k_j) / sqrt(3 d)."""

        def heads(vectors: Tensor) -> Tensor:
            return vectors.unflatten(-1, (HEADS, -1)).transpose(-2, -3)

        maps = [f"{name}.{role}_proj" for role in ("query", "key", "value")]
        query, key, value = (heads(self.project(each, hidden)) for each in maps)
        position_query, position_key = (heads(self.project_positions(each, used)) for each in maps[:2])
        index = offsets.expand(len(hidden), HEADS, -1, -1)
        to_position = torch.einsum("bhid,hpd->bhip", query, position_key).gather(-1, index)
        from_position = torch.einsum("bhjd,hpd->bhjp", key, position_query).gather(-1, index.mT).mT
        scores = ((query @ key.mT).float() + to_position + from_position) / math.sqrt(3 * query.shape[-1])
        return ((scores + padding).softmax(-1).to(value.dtype) @ value).transpose(1, 2).flatten(2)


def bucket(distances: Tensor) -> Tensor:
    """Return DeBERTa's bucket for each signed distance: itself up to 128, logarithmic beyond."""
    near = BUCKETS // 2
    far = (torch.log(distances.abs().clamp(min=near) / near) / math.log((POSITIONS - 1) / near) * (near - 1)).ceil()
    return torch.where(distances.abs() <= near, distances, (near + far.long()) * distances.sign())


def adapted(key: str, weight: Tensor, adapter: Mapping[str, Tensor]) -> Tensor:
    """Return the adapter's own weight of this name if it has one, W + up @ down if it has those, else W."""
    weight, name = adapter.get(key, weight).float(), key.removesuffix(".weight")
    if f"{name}.up" in adapter:
        weight.addmm_(adapter[f"{name}.up"].float(), adapter[f"{name}.down"].float())
    return weight
