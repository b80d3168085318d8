"""L2, amplitude amplification: the best matches pass their amplitude along edges, to what L1 could not see.

There are three kinds of edge: `follows` between turns, the links of the graph, and a rare name that two memories share.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cen_core.domain.arrays import NONE, Rows
from cen_core.domain.records import CAUSES, CITES, PROVENANCE, Relation
from cen_core.language.cues import Cue
from cen_core.retrieval.hops import Hops
from cen_core.retrieval.hybrid import Match, Recall, Signals
from cen_core.state.index import Trait

DECAY = 0.5
DEPTH = 2

_SEEDS = 20
_WIDEST = 32
_CAUSE_DECAY = 0.9
_CAUSE_DEPTH = 5


class Reach(NamedTuple):
    """The amplitude that came to an atom, the atom that it came from, and the edge."""

    amplitude: float
    source: int
    edge: str


class Spread:
    """Where the seeds' amplitude went. `rows` are the passages that it reached, with repeats and `NONE`."""

    def __init__(self, recall: Recall) -> None:
        self._recall, self._index = recall, recall.index
        index, seeds = recall.index, recall.seeds[:_SEEDS]
        self._seeds = list(zip(recall.amplitudes, index.atom.at(seeds).tolist(), strict=False))
        self._cited: defaultdict[int, float] = defaultdict(float)
        self._links = self._restatements() | self._along_links()
        self._hops = Hops(recall)
        after = index.after(seeds)
        self.rows: list[int] = [*index.before(seeds).tolist(), *after.tolist(), *index.after(after).tolist()]
        self.rows += [*(int(index.first[atom]) for atom in self._links), *self._hops.rows]

    def signals(self, match: Match, before: Rows, after: Rows) -> Signals:
        """Return L2's signals for the candidates, given the rows on either side of each."""
        self._atoms, self._own = self._index.atom.at(match.rows), match.fused
        return self._follows(match, before, after) | self._hops.signals(match, self._atoms.tolist()) | self._linked()

    def via(self, place: int) -> Reach | None:
        """Return the edge that brought a candidate most, if that is more than its own match gave it."""
        own, ways = self._own.item(place), []
        for side in (0, 1):
            if (amplitude := DECAY * self._around.fused.item(side, place)) > own:
                ways.append(Reach(amplitude, int(self._index.atom[self._around.rows[side, place]]), "follows"))
        if hop := self._hops.passed.get(place):
            ways.append(Reach(DECAY * hop[0], hop[1], "shares a word"))
        if link := self._links.get(self._atoms.item(place)):
            ways.append(link)
        way = max(ways, default=None)
        return way if way and way.amplitude > own else None

    def is_linked(self, atom: int) -> bool:
        """Return whether amplitude came to an atom along a link of the graph."""
        return atom in self._links

    def _follows(self, match: Match, before: Rows, after: Rows) -> Signals:
        recall, index = self._recall, self._index
        self._around = around = recall.match(np.array([before, after, index.before(before), index.after(after)]))
        sessions, closeness = index.sessions(match.rows), recall.closeness(match)
        peaks = np.full(sessions.max() + 2, -np.inf, closeness.dtype)
        np.maximum.at(peaks, sessions, closeness)
        return {
            "answers": around.fused[0] * index.has(before, Trait.QUESTION),
            "opens": (around.rows[2] == NONE) & (sessions != NONE),  # People tell their news first.
            "window": recall.term_shares @ (match.held | np.logical_or.reduce(around.held, 1)),
            # A standalone memory is a session of its own.
            "session": np.where(sessions == NONE, closeness, peaks.take(sessions)),
        }

    def _linked(self) -> Signals:
        if not self._links:
            return {}
        atoms = self._atoms.tolist()
        linked = np.array([self._links[atom].amplitude if atom in self._links else 0.0 for atom in atoms])
        cited = np.array([self._cited.get(atom, 0.0) for atom in atoms])
        _, owners = np.unique(self._atoms, return_inverse=True)
        np.maximum.at(own_best := np.zeros(len(atoms)), owners, self._own)
        # What several of the best matches cite, and matches well itself, is their source.
        return {"linked": np.maximum(linked - own_best[owners], 0), "cited": np.tanh(cited / 2) * self._own}

    def _restatements(self) -> dict[int, Reach]:
        """Return the memories that were judged to say what the best seed says, in other words."""
        view, reached = self._recall.view, {}
        for amplitude, atom in self._seeds[:1]:
            for each in view.judgements(atom)[-_WIDEST:]:
                other = view.atom_of(each.old if view.atom_of(each.new) == atom else each.new)
                if each.relation is Relation.RESTATES and other is not None:
                    reached[other] = Reach(amplitude * each.probability * DECAY, atom, "restates")
        return reached

    def _along_links(self) -> dict[int, Reach]:
        """Spread amplitude x confidence x 0.5^depth both ways, keeping the maximum. "Why" follows causes further."""
        view = self._recall.view
        if not len(view.graph):
            return {}
        why = self._recall.query.has(Cue.ASKS_WHY)
        reached: dict[int, Reach] = {}
        front = [Reach(amplitude, atom, "") for amplitude, atom in self._seeds]
        came_from: dict[int, int] = {}
        for depth in range(_CAUSE_DEPTH if why else DEPTH):
            following = []
            for amplitude, atom, _ in sorted(front, reverse=True)[:_WIDEST]:
                atom_id = view.id(atom)
                for edge in view.graph.touching(atom_id)[-_WIDEST:]:
                    to_cause = why and edge.relation == CAUSES and edge.target == atom_id
                    other = view.find(edge.other(atom_id))
                    if other is None or edge.relation in PROVENANCE or (depth and other == came_from.get(atom)):
                        continue
                    if depth == 0 and (edge.relation, edge.source) == (CITES, atom_id):
                        self._cited[other] += amplitude
                    passed = amplitude * (edge.confidence**0.25 * _CAUSE_DECAY if to_cause else edge.confidence * DECAY)
                    if (to_cause or depth < DEPTH) and (other not in reached or passed > reached[other].amplitude):
                        reached[other], came_from[other] = Reach(passed, atom, edge.relation), atom
                        following.append(Reach(passed, other, ""))
            front = following
        return reached
