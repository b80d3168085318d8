"""The forward pass of BERT and XLM-RoBERTa, which the tests hold equal to that of `transformers`.

Importing that library costs 400 MB and seconds, and it holds every weight in float32.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn import functional

from cen_core.models.hardware import Hardware, batches_by_length
from cen_core.models.layers import Layers
from cen_core.models.pieces import Pieces

_BATCH_TOKENS = 1024


def read_config(path: Path) -> dict[str, Any]:
    """Return a model's JSON file, or nothing if it has none."""
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def is_bert(folder: Path) -> bool:
    """Return whether `Bert` computes this model."""
    config = read_config(folder / "config.json")
    return (
        config.get("model_type") in ("bert", "xlm-roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and all((folder / name).exists() for name in ("model.safetensors", "tokenizer.json"))
    )


class Bert(Layers):
    """An encoder that gives one vector for each text or pair of texts."""

    def __init__(self, folder: Path, hardware: Hardware, max_tokens: int) -> None:
        self._config = read_config(folder / "config.json")
        super().__init__(folder, hardware, self._config["layer_norm_eps"])
        # XLM-RoBERTa counts positions from just after its padding token.
        self._first_position = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        self._pieces = Pieces(folder, min(max_tokens, self._config["max_position_embeddings"] - self._first_position))

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def encode(self, texts: Sequence[str | tuple[str, str]], *, mean: bool = False) -> Tensor:
        """Return the state of each text's first token or, with `mean`, the mean over its tokens."""
        encodings = [self._tokens(text) for text in texts]
        pooled = torch.empty(len(texts), self._config["hidden_size"])
        for batch in batches_by_length([len(encoding) for encoding in encodings], _BATCH_TOKENS):
            pooled[batch] = self._forward([encodings[row] for row in batch], mean).cpu()
        return pooled

    def _tokens(self, text: str | tuple[str, str]) -> Encoding:
        self._hardware.give_way()
        return self._pieces.encode(text)

    def _forward(self, encodings: Sequence[Encoding], mean: bool) -> Tensor:
        width = self._hardware.padded(max(map(len, encodings)))
        for encoding in encodings:
            encoding.pad(width)
        device = self._hardware.device
        mask = torch.tensor([encoding.attention_mask for encoding in encodings], dtype=torch.bool, device=device)
        hidden = self._words(torch.tensor([encoding.ids for encoding in encodings]))
        positions = self._weights["embeddings.position_embeddings.weight"]
        hidden += positions[(torch.arange(width) + self._first_position).clamp(max=len(positions) - 1)]
        types = self._weights["embeddings.token_type_embeddings.weight"]
        hidden += types[torch.tensor([encoding.type_ids for encoding in encodings]).clamp(max=len(types) - 1)]
        hidden = self._normalise("embeddings", hidden)

        layers = self._config["num_hidden_layers"]
        for number in range(layers):
            layer = f"encoder.layer.{number}"
            # Where only the first token is read, the last layer need not compute the others.
            asking = hidden if mean or number < layers - 1 else hidden[:, :1]
            query, key, value = (
                self.project(f"{layer}.attention.self.{role}", inputs)
                .unflatten(-1, (self._config["num_attention_heads"], -1))
                .transpose(1, 2)
                .float()
                for role, inputs in (("query", asking), ("key", hidden), ("value", hidden))
            )
            attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None, :])
            hidden = self._add(f"{layer}.attention.output", asking, attended.transpose(1, 2).flatten(2))
            hidden = self._feed_forward(layer, hidden)
        return (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True) if mean else hidden[:, 0]
