"""The judge: does a new statement restate an old one, coexist with it, or replace it?

It is mDeBERTa-v3, trained for inference between sentences, with our LoRA on top; `training/judge` has the model card.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from cen_core.models.hardware import Hardware, batches_by_length

ADAPTER = Path(__file__).with_name("judge-adapter.safetensors")
MAX_TOKENS = 256
MAX_CHARACTERS = 8 * MAX_TOKENS
BATCH_TOKENS = 768

# The base model's shape, as in its config.json. The adapter fits no other.
LAYERS, HEADS, BUCKETS, POSITIONS, EPSILON, PADDING = 12, 12, 256, 512, 1e-7, 0
WORDS = "deberta.embeddings.word_embeddings.weight"


class Judge:
    """Compares statements in English, Chinese or both. "Ann: I ..." is about Ann; a bare "I" is the user."""

    def __init__(self, folder: Path, hardware: Hardware, adapter: Path = ADAPTER) -> None:
        """Load the base model from `folder` and merge the adapter into it. Raises OSError if a file is missing."""
        self._network = Network(folder, hardware, load_file(adapter))
        self._tokenizer = load_tokenizer(folder)

    def compare(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """Return the probabilities [restates, coexists, replaces] for each (new, old), a row a pair.

        Of a pair that is longer than `MAX_TOKENS`, the longer text loses its end.
        """
        # The tokenizer pairs every cut-off piece of one text with every piece of the other, so it gets no long texts.
        tokens = [self._tokenizer.encode(new[:MAX_CHARACTERS], old[:MAX_CHARACTERS]).ids for new, old in pairs]
        probabilities = np.empty((len(pairs), 3), dtype=np.float32)
        with torch.inference_mode():
            for batch in batches_by_length([len(row) for row in tokens], BATCH_TOKENS):
                probabilities[batch] = self._network.logits([tokens[row] for row in batch]).softmax(-1).cpu().numpy()
        return probabilities


class Network:
    """DeBERTa-v3's forward pass for classification, which the tests hold equal to that of `transformers`.

    That one projects all 512 relative positions on every call, which costs more than a short pair does, and holds the
    251,000 word vectors in float32. Here the positions are projected once, and the words stay in their file.
    """

    def __init__(self, folder: Path, hardware: Hardware, adapter: Mapping[str, Tensor]) -> None:
        self._file = folder / "model.safetensors"
        self._hardware = hardware
        self._weights = weights = {
            key: hardware.place(key, adapted(key, stored, adapter))
            for key, stored in load_file(self._file).items()
            if key != WORDS
        }
        self._projected: dict[str, Tensor] = {}
        self._positions = self._normalise("deberta.encoder", weights["deberta.encoder.rel_embeddings.weight"])

    def logits(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """Return three logits for each sequence of token ids."""
        device, width = self._hardware.device, self._hardware.padded(max(map(len, tokens)))
        lengths = torch.tensor([len(row) for row in tokens])
        ids = torch.tensor([[*row, *[PADDING] * (width - len(row))] for row in tokens])
        steps = torch.arange(width)
        padding = torch.where(steps < lengths[:, None], 0.0, -math.inf)[:, None, None, :].to(device)
        used, offsets = (bucket(steps[:, None] - steps) + BUCKETS).unique(return_inverse=True)
        used, offsets = used.to(device), offsets.to(device)

        # Mapped afresh, since a mapping that is kept would soon have all 385 MB of the words resident.
        with safe_open(self._file, "pt") as file:
            hidden = self._normalise("deberta.embeddings", file.get_tensor(WORDS)[ids].to(device, torch.float32))
        for number in range(LAYERS):
            layer = f"deberta.encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", hidden, used, offsets, padding)
            if number == LAYERS - 1:  # The head reads the first token alone.
                hidden, attended = hidden[:, :1], attended[:, :1]
            hidden = self._add(f"{layer}.attention.output", hidden, attended)
            expanded = functional.gelu(self.project(f"{layer}.intermediate.dense", hidden))
            hidden = self._add(f"{layer}.output", hidden, expanded)
        return self.project("classifier", functional.gelu(self.project("pooler.dense", hidden[:, 0]))).float()

    def project(self, name: str, inputs: Tensor) -> Tensor:
        """Return the named linear map of `inputs`. Training overrides it to add the adapter."""
        weight = self._weights[f"{name}.weight"]
        return functional.linear(inputs.to(weight.dtype), weight, self._weights[f"{name}.bias"])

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

    def _add(self, name: str, hidden: Tensor, update: Tensor) -> Tensor:
        return self._normalise(name, hidden + self.project(f"{name}.dense", update))

    def _normalise(self, name: str, inputs: Tensor) -> Tensor:
        weight, bias = self._weights[f"{name}.LayerNorm.weight"], self._weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(inputs, weight.shape, weight, bias, EPSILON)


def bucket(distances: Tensor) -> Tensor:
    """Return DeBERTa's bucket for each signed distance: itself up to 128, logarithmic beyond."""
    near = BUCKETS // 2
    far = (torch.log(distances.abs().clamp(min=near) / near) / math.log((POSITIONS - 1) / near) * (near - 1)).ceil()
    return torch.where(distances.abs() <= near, distances, (near + far.long()) * distances.sign())


def adapted(key: str, stored: Tensor, adapter: Mapping[str, Tensor]) -> Tensor:
    """Return a float32 copy of a weight: the adapter's own if it has one, W + up @ down if it has those, else W."""
    weight, name = adapter.get(key, stored).to(torch.float32, copy=True), key.removesuffix(".weight")
    if f"{name}.up" in adapter:
        weight.addmm_(adapter[f"{name}.up"].float(), adapter[f"{name}.down"].float())
    return weight


def load_tokenizer(folder: Path) -> Tokenizer:
    """Return the base model's tokenizer, which cuts a pair to `MAX_TOKENS`."""
    tokenizer: Tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    # A memory that holds "[SEP]" must not pass for two texts.
    tokenizer.encode_special_tokens = True
    return tokenizer
