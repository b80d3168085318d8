"""The shape of the causal graph: chains, hubs and cut vertices. Only `causes` edges count, and never `follows`."""

import math
from typing import Any

from cen_core.domain.records import CAUSES
from cen_core.state.view import Edge, View

HUB = 3
"""The number of direct effects that makes a memory a hub."""


class Topology:
    """The causal edges between memories that are not retracted. What is outdated stays, since it was a cause."""

    def __init__(self, view: View, around: str | None = None) -> None:
        """Take the whole graph, or the part that is connected to one atom."""
        self._view, graph = view, view.graph
        front = [around] if around else list({edge.source for edge in graph if edge.relation == CAUSES})
        self._is_empty = not any(self._counts(edge) for atom in front for edge in graph.touching(atom))
        if self._is_empty:
            return
        import networkx as nx  # A quarter of a second, which a memory with no causal edge need not pay.

        self._nx = nx
        self._graph: Any = nx.DiGraph()
        self._graph.add_nodes_from(front)
        while front:
            for edge in filter(self._counts, graph.touching(atom := front.pop())):
                if edge.other(atom) not in self._graph:
                    front.append(edge.other(atom))
                self._graph.add_edge(edge.source, edge.target, edge=edge, cost=-math.log(max(edge.confidence, 1e-9)))

    def chain(self, atom: str, *, causes: bool) -> list[tuple[str, Edge, int]]:
        """Return an atom's causes or its effects, the nearest first, each with the edge to it and its depth."""
        depths, found = {atom: 0}, []
        for near, far in () if self._is_empty else self._nx.bfs_edges(self._graph, atom, reverse=causes):
            depths[far] = depths[near] + 1
            found.append((far, self._graph.edges[(far, near) if causes else (near, far)]["edge"], depths[far]))
        return found

    def path(self, source: str, target: str) -> list[Edge]:
        """Return the edges of the path with the highest product of confidences, or none."""
        if self._is_empty or source not in self._graph or target not in self._graph:
            return []
        if not self._nx.has_path(self._graph, source, target):
            return []
        atoms = self._nx.shortest_path(self._graph, source, target, weight="cost")
        return [self._graph.edges[pair]["edge"] for pair in self._nx.utils.pairwise(atoms)]

    def is_hub(self, atom: str) -> bool:
        return not self._is_empty and bool(self._graph.out_degree(atom) >= HUB)

    def cut_vertices(self) -> set[str]:
        """Return the atoms without which some causes would be cut off from their effects or their siblings."""
        if self._is_empty:
            return set()
        return set(self._nx.articulation_points(self._graph.to_undirected(as_view=True)))

    def _counts(self, edge: Edge) -> bool:
        rows = map(self._view.find, (edge.source, edge.target))
        return edge.relation == CAUSES and all(r is not None and not self._view.status(r).retracted for r in rows)
