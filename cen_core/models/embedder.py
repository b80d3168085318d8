"""The embedder: any sentence-transformers model, giving a unit vector for each text."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from cen_core.models.bert import Bert, is_bert, read_config
from cen_core.models.hardware import Hardware
from cen_core.models.jobs import Matrix, Pair

_POOLINGS: dict[tuple[str, ...], bool] = {("pooling_mode_cls_token",): False, ("pooling_mode_mean_tokens",): True}


class Embedder:
    """Plain BERT encoders, the default among them, run on `Bert`; every other model runs on sentence-transformers."""

    def __init__(self, folder: Path, hardware: Hardware) -> None:
        prompts = read_config(folder / "config_sentence_transformers.json").get("prompts") or {}
        self._prompts = {
            "query": prompts.get("query", ""),
            "document": prompts.get("document") or prompts.get("passage", ""),
        }
        config = read_config(folder / "sentence_bert_config.json")
        mean = _mean_pooled(folder)
        self._encode: Callable[[list[str]], Matrix]
        if mean is not None and is_bert(folder) and not config.get("do_lower_case"):
            bert = Bert(folder, hardware, config.get("max_seq_length") or 512)
            self._encode = lambda texts: bert.encode(texts, mean=mean).numpy()
        else:
            from sentence_transformers import SentenceTransformer

            # Some checkpoints would load as bfloat16 whatever the processor.
            model = SentenceTransformer(str(folder), device=hardware.device, model_kwargs={"dtype": torch.float32})
            for module in model.modules():
                if isinstance(module, torch.nn.Linear):
                    module.register_forward_pre_hook(lambda *_: hardware.give_way())
            self._encode = lambda texts: model.encode(texts, prompt="", show_progress_bar=False)

    def embed(self, pairs: Sequence[Pair]) -> Matrix:
        """Return a unit vector for each ("query" or "document", text)."""
        vectors: Matrix = self._encode([self._prompts[use] + text for use, text in pairs])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        return vectors


def _mean_pooled(folder: Path) -> bool | None:
    """Return whether the model takes the mean of its tokens or the first one; None if it does anything more."""
    path = folder / "modules.json"
    modules = [module["type"].rpartition(".")[2] for module in json.loads(path.read_bytes())] if path.exists() else []
    pooling = read_config(folder / "1_Pooling" / "config.json")
    if modules[:2] != ["Transformer", "Pooling"] or modules[2:] not in ([], ["Normalize"]):
        return None
    modes = tuple(name for name, used in pooling.items() if name.startswith("pooling_mode") and used)
    return _POOLINGS.get(modes) if pooling.get("include_prompt", True) else None
