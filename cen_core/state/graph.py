"""The labelled edges between atoms, each the sum of its observations."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from cen_core.domain.records import Link


@dataclass(slots=True, eq=False)
class Edge:
    """Its confidence is that of at least one observation being right: 1 - prod(1 - c)."""

    source: str
    target: str
    relation: str
    confidence: float = 0.0
    clock: int = 0
    """That of its latest observation."""
    links: list[Link] = field(default_factory=list, repr=False)

    @property
    def count(self) -> int:
        return len(self.links)

    def observe(self, link: Link) -> None:
        self.confidence = 1 - (1 - self.confidence) * (1 - link.confidence)
        self.clock = max(self.clock, link.clock)
        self.links.append(link)

    def other(self, atom_id: str) -> str:
        return self.target if atom_id == self.source else self.source


class Graph:
    """Edges by the ids of their atoms. `follows` is in the ledger's columns, as nearly every turn has one."""

    def __init__(self) -> None:
        self._edges: dict[tuple[str, str, str], Edge] = {}
        self._touching: defaultdict[str, list[Edge]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._edges)

    def __iter__(self) -> Iterator[Edge]:
        return iter(self._edges.values())

    def add(self, link: Link) -> None:
        key = link.source, link.target, link.relation
        if (edge := self._edges.get(key)) is None:
            edge = self._edges[key] = Edge(*key)
            for end in {link.source, link.target}:
                self._touching[end].append(edge)
        edge.observe(link)

    def remove(self, link: Link) -> None:
        key = link.source, link.target, link.relation
        edge = self._edges[key]
        rest = [each for each in edge.links if each is not link]
        edge.confidence, edge.clock, edge.links = 0.0, 0, []
        for each in rest:
            edge.observe(each)
        if not rest:
            del self._edges[key]
            for end in {link.source, link.target}:
                self._touching[end].remove(edge)
                if not self._touching[end]:
                    del self._touching[end]

    def edge(self, source: str, target: str, relation: str) -> Edge | None:
        return self._edges.get((source, target, relation))

    def touching(self, atom_id: str) -> list[Edge]:
        """Return the edges that begin or end at an atom."""
        return self._touching.get(atom_id, [])
