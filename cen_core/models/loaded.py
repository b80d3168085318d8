"""A model in memory: which runtime it gets, what goes in, and how its rows are finished."""

from collections.abc import Callable, Sequence

import numpy as np

from cen_core.domain.atom import digest
from cen_core.domain.errors import ModelError
from cen_core.domain.settings import Role, Settings
from cen_core.models.blueprint import SHIPPED, Blueprint, configuration
from cen_core.models.files import fetch, identify
from cen_core.models.jobs import Matrix, Pair
from cen_core.models.network import ChunkNetwork, Network
from cen_core.models.stock import Stock


class Loaded:
    """Making one downloads the model if need be, and raises whatever keeps it from loading."""

    def __init__(self, role: Role, settings: Settings) -> None:
        name, blueprint = settings.model(role), Blueprint.of(role)
        folder = fetch(role, name)
        self._role, self.identity = role, str(role)
        self._network: Network | Stock
        self._seeker: Network | None = None
        on_gpu = role is Role.EMBEDDER and settings.model_device not in ("auto", "cpu")
        if blueprint.fits(folder) and not on_gpu:
            adapter, kind = SHIPPED / f"{role}.safetensors", ChunkNetwork if role is Role.TAGGER else Network
            self._network = kind(role, folder, None if role is Role.EMBEDDER else adapter)
            # The embedder's adapter reads requests alone, so the stored vectors are those of the published model.
            self._seeker = Network(role, folder, adapter) if role is Role.EMBEDDER else None
        elif role.base in (Role.JUDGE, Role.TAGGER):
            raise ModelError(f"its adapter fits only a whole copy of {blueprint.name}")
        else:
            self._network = Stock(role, folder, settings.model_device)
        if role is Role.EMBEDDER:
            own = configuration(folder).get("config_sentence_transformers.json", {}).get("prompts") or {}
            self._prefixes = {
                "query": settings.query_prefix or own.get("query", ""),
                "document": settings.document_prefix or own.get("document") or own.get("passage", ""),
            }
            self._prefixes["request"] = self._prefixes["query"]
            self.identity = blueprint.identity if name == blueprint.name else identify(folder)
            if settings.document_prefix:
                self.identity = digest(self.identity, settings.document_prefix)

    def run(self, pairs: Sequence[Pair], give_way: Callable[[], object]) -> Matrix:
        """Return a row for each pair, as `Job` describes them. `give_way` is called between batches."""
        if not pairs:
            return np.empty((0, 0), np.float32)
        inputs = [(self._prefixes[use] + text,) for use, text in pairs] if self._role is Role.EMBEDDER else pairs
        done: dict[int, Matrix] = {}
        readers = [self._seeker if self._seeker and use == "request" else self._network for use, _ in pairs]
        for network in dict.fromkeys(readers):
            own = [row for row, each in enumerate(readers) if each is network]
            for batch, some in network.batches([inputs[row] for row in own]):
                done.update(zip((own[place] for place in batch), some, strict=True))
                give_way()
        rows = np.stack([done[row] for row in range(len(pairs))])
        if self._role is Role.EMBEDDER:
            rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)
        elif self._role.base is Role.JUDGE:
            rows = np.exp(rows - rows.max(1, keepdims=True))
            rows /= rows.sum(1, keepdims=True)
        return rows
