"""The judge: does a new statement restate an old one, coexist with it, or replace it?

It is mDeBERTa-v3, trained for inference between sentences, with our LoRA on top; `training/judge` has the model card.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

ADAPTER = Path(__file__).with_name("judge-adapter.safetensors")
MAX_TOKENS = 256
BATCH_TOKENS = 768

# The base model's shape, as in its config.json. The adapter fits no other.
LAYERS, HEADS, BUCKETS, POSITIONS, EPSILON, PADDING = 12, 12, 256, 512, 1e-7, 0
WORDS = "deberta.embeddings.word_embeddings.weight"


class Judge:
    """Compares statements in English, Chinese or both. "Ann: I ..." is about Ann; a bare "I" is the user."""

    def __init__(self, folder: Path, adapter: Path = ADAPTER) -> None:
        """Load the base model from `folder` and merge the adapter into it. Raises OSError if a file is missing."""
        self._network = Network(merge(load_weights(folder), load_file(adapter)))
        self._tokenizer = load_tokenizer(folder)

    def compare(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """Return the probabilities [restates, coexists, replaces] for each (new, old), a row a pair.

        Of a pair that is longer than `MAX_TOKENS`, the longer text loses its end.
        """
        tokens = [self._tokenizer.encode(new, old).ids for new, old in pairs]
        probabilities = np.empty((len(pairs), 3), dtype=np.float32)
        with torch.inference_mode():
            for batch in batches_by_length(tokens, BATCH_TOKENS):
                probabilities[batch] = self._network.logits([tokens[row] for row in batch]).softmax(-1).numpy()
        return probabilities


class Network:
    """DeBERTa-v3's forward pass for classification, which the tests hold equal to that of `transformers`.

    That one projects all 512 relative positions on every call, which costs more than a short pair does, and holds the
    251,000 word vectors in float32. Here only the positions in use are projected, and the words stay in their file.
    """

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weights = weights
        self._positions = self._normalise("deberta.encoder", weights["deberta.encoder.rel_embeddings.weight"])

    def logits(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """Return three logits for each sequence of token ids."""
        lengths = torch.tensor([len(row) for row in tokens])
        width = int(lengths.max())
        ids = torch.tensor([[*row, *[PADDING] * (width - len(row))] for row in tokens])
        steps = torch.arange(width)
        padding = torch.where(steps < lengths[:, None], 0.0, -math.inf)[:, None, None, :]
        used, offsets = (bucket(steps[:, None] - steps) + BUCKETS).unique(return_inverse=True)
        positions = self._positions[used]

        hidden = self._normalise("deberta.embeddings", self._weights[WORDS][ids].float())
        for number in range(LAYERS):
            layer = f"deberta.encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", hidden, positions, offsets, padding)
            if number == LAYERS - 1:  # The head reads the first token alone.
                hidden, attended = hidden[:, :1], attended[:, :1]
            hidden = self._add(f"{layer}.attention.output", hidden, attended)
            expanded = functional.gelu(self.project(f"{layer}.intermediate.dense", hidden))
            hidden = self._add(f"{layer}.output", hidden, expanded)
        return self.project("classifier", functional.gelu(self.project("pooler.dense", hidden[:, 0])))

    def project(self, name: str, inputs: Tensor) -> Tensor:
        """Return the named linear map of `inputs`. Training overrides it to add the adapter."""
        return functional.linear(inputs, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _attend(self, name: str, hidden: Tensor, positions: Tensor, offsets: Tensor, padding: Tensor) -> Tensor:
        """Disentangled attention: score(i, j) = (q_i . k_j + q_i . K_(i-j) + Q_(i-j) . k_j) / sqrt(3 d)."""

        def heads(role: str, inputs: Tensor) -> Tensor:
            return self.project(f"{name}.{role}_proj", inputs).unflatten(-1, (HEADS, -1)).transpose(-2, -3)

        query, key, value = heads("query", hidden), heads("key", hidden), heads("value", hidden)
        index = offsets.expand(len(hidden), HEADS, -1, -1)
        to_position = torch.einsum("bhid,hpd->bhip", query, heads("key", positions)).gather(-1, index)
        from_position = torch.einsum("bhjd,hpd->bhjp", key, heads("query", positions)).gather(-1, index.mT).mT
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


def batches_by_length(tokens: Sequence[Sequence[int]], budget: int) -> Iterator[list[int]]:
    """Yield the row numbers in batches of like length, each of at most `budget` tokens once padded."""
    batch: list[int] = []
    for row in sorted(range(len(tokens)), key=lambda row: len(tokens[row])):
        if batch and (len(batch) + 1) * len(tokens[row]) > budget:
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def load_weights(folder: Path) -> dict[str, Tensor]:
    """Return the base model's weights in float32, but for the word vectors, which are converted as they are used."""
    stored = load_file(folder / "model.safetensors")
    return {name: tensor if name == WORDS else tensor.float() for name, tensor in stored.items()}


def load_tokenizer(folder: Path) -> Tokenizer:
    """Return the base model's tokenizer, which cuts a pair to `MAX_TOKENS`."""
    tokenizer: Tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    # A memory that holds "[SEP]" must not pass for two texts.
    tokenizer.encode_special_tokens = True
    return tokenizer


def merge(weights: Mapping[str, Tensor], adapter: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return the adapted weights: W + up @ down for each low-rank pair, and the adapter's other tensors as they are."""
    merged = dict(weights)
    for key, tensor in adapter.items():
        name, _, part = key.rpartition(".")
        if part == "up":
            merged[f"{name}.weight"] = weights[f"{name}.weight"].addmm(tensor.float(), adapter[f"{name}.down"].float())
        elif part != "down":
            merged[key] = tensor.float()
    return merged
