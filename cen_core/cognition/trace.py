"""One memory in full: how it stands, when it was said, its versions, and its place in the graph."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from cen_core.cognition import concepts, predictions
from cen_core.cognition.topology import Topology
from cen_core.domain.atom import Kind, Mention, Origin, digest, is_id
from cen_core.domain.clock import to_datetime
from cen_core.domain.pacing import paced
from cen_core.domain.records import CAUSES, QUOTES, Relation
from cen_core.domain.replies import Memory, Verdict
from cen_core.language.orders import gives_orders
from cen_core.state.view import Edge, View
from cen_core.truth.verdicts import assess

_SHOWN = 50


@dataclass(frozen=True, kw_only=True)
class Saying:
    """One mention. `learned` is when the vault got it."""

    time: datetime | None
    learned: datetime
    origin: Origin
    session: str | None
    source: str | None
    confidence: float
    about: str | None
    expires: datetime | None


@dataclass(frozen=True, kw_only=True)
class Linked(Memory):
    """The memory at the far end of an edge. With `inward`, the edge runs from it to the traced one."""

    relation: str | None = None
    inward: bool = False
    confidence: float | None = None
    count: int | None = None
    depth: int | None = None
    via: str | None = None
    """The memory at the near end, where that is not the traced one."""
    outdated: bool = False


@dataclass(frozen=True, kw_only=True)
class Trace(Memory):
    verdict: Verdict
    confidence: float
    reasons: list[str]
    gives_orders: bool = False
    restorable: bool = False
    signature: str
    """A longer digest of its kind, speaker and content, which its id is the start of."""
    version: int
    strength: float | None = None
    hub: bool = field(metadata={"always": True})
    cut_vertex: bool = field(metadata={"always": True})
    mentions: list[Saying]
    versions: list[Linked]
    causes: list[Linked] = field(metadata={"always": True})
    effects: list[Linked] = field(metadata={"always": True})
    links: list[Linked]
    """Its other edges, `follows` among them."""
    path: list[Linked] = field(default_factory=list)
    """From cause to effect, with both ends."""
    concepts: list[str]
    notes: list[str]


async def trace(view: View, name: str, to: str | None) -> Trace | concepts.Concept:
    """Return the memory with this id, or the concept of this name. Raise InputError if there is none."""
    if not is_id(name):
        return concepts.describe(view, name, to)
    walked = [each async for each in paced(view.walk_versions(view.require(name, "id")))]
    # Any of them may have been erased during a pause, and this one even stored again.
    row, chain = view.require(name, "id"), [each.row for each in sorted(walked) if view.id(each.row)]
    chain = chain if row in chain else view.versions(row)
    mentions, found = view.mentions(row, _SHOWN), assess(view, row)
    atom = mentions[-1].atom
    topology, near = Topology(view, atom.id), _Neighbours(view, atom.id)
    causes, effects = (topology.chain(atom.id, causes=way) for way in (True, False))
    links = near.links(row)
    path, notes = near.path(topology, view.id(view.require(to, "to"))) if to else ([], [])
    sizes = {"mentions": view.times_said(row), "causes": len(causes), "effects": len(effects), "links": len(links)}
    notes += (f"{_SHOWN} of its {size} {name} are listed" for name, size in sizes.items() if size > _SHOWN)
    strength = view.strength(atom.id)
    if atom.kind is Kind.PREDICTION and (settled := predictions.outcome(view, row)):
        notes.append("the prediction came true" if settled[0] else "the prediction did not come true")
    words = concepts.words_in(view, view.passages.text(int(view.passages.first[row])))
    return Trace.of(
        mentions[-1],
        pinned=view.status(row).pinned,
        restorable=view.status(row).retracted or view.status(row).replaced,
        verdict=found.verdict,
        confidence=round(found.confidence, 2),
        reasons=found.reasons,
        gives_orders=gives_orders(atom.content),
        signature=digest(atom.kind, atom.speaker, atom.content, size=30),
        version=chain.index(row) + 1,
        strength=strength.value if strength and strength.value else None,
        hub=topology.is_hub(atom.id),
        cut_vertex=atom.id in topology.cut_vertices(),
        mentions=[_saying(each) for each in mentions],
        versions=[near.memory(each) for each in chain[-_SHOWN:]] if len(chain) > 1 else [],
        causes=[near.across(edge, other, depth=depth) for other, edge, depth in causes[:_SHOWN]],
        effects=[near.across(edge, other, depth=depth) for other, edge, depth in effects[:_SHOWN]],
        links=links[:_SHOWN],
        path=path,
        concepts=[word for word, holding in words.items() if holding >= concepts.RECURS][:10],
        notes=notes,
    )


class _Neighbours:
    """Other memories as they are seen from the traced one."""

    def __init__(self, view: View, atom: str) -> None:
        self._view, self._atom = view, atom

    def memory(self, row: int, **more: Any) -> Linked:
        outdated = self._view.status(row).outdated
        return Linked.of(self._view.latest(row), tags=(), source=None, outdated=outdated, **more)

    def across(self, edge: Edge, atom: str, **more: Any) -> Linked:
        via = None if edge.other(atom) == self._atom else edge.other(atom)
        row = self._view.require(atom, "id")
        return self.memory(row, confidence=round(edge.confidence, 3), count=edge.count, via=via, **more)

    def links(self, row: int) -> list[Linked]:
        view, status = self._view, self._view.status(row)
        found = [self.memory(other, relation=Relation.CONTRADICTS.value) for other in status.conflicts]
        found += (self.memory(other, relation=Relation.RESTATES.value) for other in status.agrees)
        for other, inward in ((view.turn_before(row), False), (view.turn_after(row), True)):
            found += [self.memory(other, relation="follows", inward=inward)] if other is not None else []
        if (quoted := view.source_of(row)) is not None:
            found.append(self.memory(quoted, relation=QUOTES))
        for edge in view.graph.touching(self._atom):
            if edge.relation not in (CAUSES, QUOTES) and view.find(far := edge.other(self._atom)) is not None:
                found.append(self.across(edge, far, relation=edge.relation, inward=edge.source == far))
        return [each for each in found if not self._view.status(view.require(each.id, "id")).retracted]

    def path(self, topology: Topology, to: str) -> tuple[list[Linked], list[str]]:
        edges, notes = topology.path(self._atom, to), []
        if not edges:
            edges = topology.path(to, self._atom)
            notes = ["the path runs from `to` to this memory" if edges else "no causal path joins the two"]
        first = [self.memory(self._view.require(edge.source, "id")) for edge in edges[:1]]
        return [*first, *(self.across(edge, edge.target) for edge in edges)], notes


def _saying(mention: Mention) -> Saying:
    time, expires = (None if at is None else to_datetime(at, mention.tzinfo) for at in (mention.time, mention.expires))
    return Saying(
        time=time,
        learned=to_datetime(mention.learned, mention.tzinfo),
        origin=mention.origin,
        session=mention.session,
        source=mention.source,
        confidence=mention.confidence,
        about=mention.about,
        expires=expires,
    )
