"""The plain Born measurement: memories by F = |<q|psi>|^2 alone, with no words, edges or weights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from cen_core.domain.arrays import Floats
from cen_core.domain.atom import Mention
from cen_core.domain.replies import Memory
from cen_core.language.orders import gives_orders
from cen_core.retrieval import quantum
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View


@dataclass(frozen=True, kw_only=True)
class Measured(Memory):
    probability: float
    distance: float
    """The angle arccos sqrt(F), in radians."""
    gives_orders: bool = False
    passage: str = field(default="", metadata={"library": True})


@dataclass(frozen=True, kw_only=True)
class Observed:
    results: list[Measured] = field(default_factory=list, metadata={"always": True})
    entropy: float = 0
    """Of the results' mixed state, in nats: 0 if they all say one thing, ln k if they are unrelated."""
    mutual_information: float = 0
    """The Holevo quantity of the query and that state: 0 if they cannot be told apart, ln 2 if unrelated."""
    degraded: str | None = None


async def observe(view: View, models: VaultModels, query: str, top_k: int) -> Observed:
    """Return the current memories that are likeliest to be measured. Raise ModelError if there is no embedder."""
    if not view:
        return Observed()
    vector = (await models.embed([("query", query)]))[0]
    return measure([view], vector, top_k)


def measure(views: Sequence[View], vector: Floats, top_k: int, without: Collection[str] = ()) -> Observed:
    """Measure over several views as if they were one. The mentions `without` count as outdated."""
    found = {each[1].atom.id: each for view in views for each in _nearest(view, vector, top_k, without)}
    best = sorted(found.values(), key=lambda each: -each[0])[:top_k]
    missing = sum(len(view.passages.unembedded()) for view in views)
    degraded = f"{missing} memories still lack their vector, and were not measured" if missing else None
    if not best:
        return Observed(degraded=degraded)
    states = np.array([state for *_, state in best])
    return Observed(
        results=[
            Measured.of(
                mention,
                probability=round(probability, 4),
                distance=round(float(quantum.information_distance(np.array(probability))), 4),
                gives_orders=gives_orders(passage),
                passage=passage,
            )
            for probability, mention, passage, _ in best
        ],
        entropy=round(max(0.0, float(quantum.entropy(states))), 4),
        mutual_information=round(quantum.mutual_information(vector[None], states), 4),
        degraded=degraded,
    )


def _nearest(
    view: View, vector: Floats, count: int, without: Collection[str]
) -> list[tuple[float, Mention, str, Floats]]:
    if view.passages.vectors is None or not view:
        return []
    found: dict[int, tuple[float, Mention, str, Floats]] = {}
    rows, cosines = view.passages.vectors.search(vector)
    for row in rows[np.argsort(-np.abs(cosines), kind="stable")].tolist():
        if len(found) >= count:
            break
        status = view.status(atom := int(view.passages.atom[row]))
        if atom not in found and status.current and status.mention.id not in without:
            state = view.passages.vectors.get(np.array([row]))[0]
            state /= np.linalg.norm(state)
            found[atom] = min(1, float(quantum.born(vector, state))), status.mention, view.passages.text(row), state
    return list(found.values())
