"""The cross-encoder behind `deep`, which reads a query and a memory together."""

from collections.abc import Sequence
from pathlib import Path

from cen_core.domain.errors import ModelError
from cen_core.models.bert import Bert, is_bert
from cen_core.models.hardware import Hardware
from cen_core.models.jobs import Matrix, Pair


class Reranker:
    """A BERT or XLM-RoBERTa classifier with one output."""

    def __init__(self, folder: Path, hardware: Hardware) -> None:
        if not is_bert(folder):
            raise ModelError("the reranker must be a BERT or XLM-RoBERTa cross-encoder in safetensors")
        self._bert = Bert(folder, hardware, max_tokens=320)
        roberta = self._bert.has("classifier.out_proj")
        self._head = ("classifier.dense", "classifier.out_proj") if roberta else ("pooler.dense", "classifier")

    def rerank(self, pairs: Sequence[Pair]) -> Matrix:
        """Return one logit for each (query, text), as a column."""
        hidden = self._bert.project(self._head[0], self._bert.encode(pairs)).tanh()
        logits: Matrix = self._bert.project(self._head[1], hidden).float().cpu().numpy()
        return logits
