"""The plain Born measurement: memories by F = |<q|psi>|^2 alone, with no words, edges or weights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from cen_core.domain.atom import Mention
from cen_core.domain.replies import Memory
from cen_core.language.orders import gives_orders
from cen_core.retrieval import quantum
from cen_core.state import embedding
from cen_core.state.columns import Floats
from cen_core.state.index import Index
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing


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


async def observe(replica: Replica, query: str, top_k: int) -> Observed:
    """Return the current memories that are likeliest to be measured. Raise ModelError if there is no embedder."""
    if not len(await replica.current()):
        return Observed()
    vector = (await embedding.embed(replica, [("query", query)]))[0]
    return measure([replica.state.index], vector, top_k)


def measure(indexes: Sequence[Index], vector: Floats, top_k: int, without: Collection[str] = ()) -> Observed:
    """Measure over several indexes as if they were one. The mentions `without` count as outdated."""
    found = {each[1].atom.id: each for index in indexes for each in _nearest(index, vector, top_k, without)}
    best = sorted(found.values(), key=lambda each: -each[0])[:top_k]
    missing = sum(len(index.unembedded()) for index in indexes)
    degraded = f"{missing} memories still lack their vector, and were not measured" if missing else None
    if not best:
        return Observed(degraded=degraded)
    states = np.array([state for *_, state in best])
    return Observed(
        results=[
            Measured.of(
                mention,
                indexes[0].zone,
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
    index: Index, vector: Floats, count: int, without: Collection[str]
) -> list[tuple[float, Mention, str, Floats]]:
    if index.vectors is None or not len(index):
        return []
    standing = Standing(index.ledger)
    found: dict[int, tuple[float, Mention, str, Floats]] = {}
    rows, cosines = index.vectors.search(vector)
    for row in rows[np.argsort(-np.abs(cosines), kind="stable")].tolist():
        if len(found) >= count:
            break
        status = standing.status(atom := int(index.atom[row]))
        if atom not in found and status.current and status.mentions[-1].id not in without:
            state = index.vectors.get(np.array([row]))[0]
            state /= np.linalg.norm(state)
            found[atom] = min(1, float(quantum.born(vector, state))), status.mentions[-1], index.text(row), state
    return list(found.values())
