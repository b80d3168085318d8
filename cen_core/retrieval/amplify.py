"""L2, amplitude amplification: the best matches pass their amplitude along edges, to what L1 could not see.

There are three kinds of edge: `follows` between turns, the links of the graph, and a rare name that two memories share.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cen_core.columns import NONE, Floats, Rows
from cen_core.language.cues import Cue
from cen_core.language.tokens import name_terms
from cen_core.records import CAUSES, CITES, DERIVED_FROM, QUOTES, Relation
from cen_core.retrieval.hybrid import Recall, Signals, best
from cen_core.retrieval.index import Trait

DECAY = 0.5
DEPTH = 2

_SEEDS = 20
_NAME_SEEDS = 3
_RARE = 24
_WIDEST = 32
_CAUSE_DECAY = 0.9
_CAUSE_DEPTH = 5
_PROVENANCE = (DERIVED_FROM, QUOTES)


class Reach(NamedTuple):
    """The amplitude that came to an atom, the atom that it came from, and the edge."""

    amplitude: float
    source: int
    edge: str


class Spread:
    """Where the seeds' amplitude went. `rows` are the passages that it reached."""

    def __init__(self, recall: Recall) -> None:
        self._recall, self._index = recall, recall.index
        index, seeds = recall.index, recall.seeds[:_SEEDS]
        self._amplitudes = recall.fused(seeds)
        self._cited: defaultdict[int, float] = defaultdict(float)
        self._links = self._restatements(seeds[:1]) | self._along_links(seeds)
        self._ways: list[tuple[Floats, Rows, str]] = []
        after = index.after(seeds)
        reached = [index.before(seeds), after, index.after(after), index.first[list(self._links)], self._find_names()]
        rows = np.concatenate(reached)
        self.rows: Rows = rows[rows != NONE]

    def signals(self, rows: Rows, counts: Floats) -> Signals:
        """Return L2's signals for the candidates, whose counts of the query's terms are given."""
        self._atoms, self._own = self._index.atom[rows], self._recall.fused(rows)
        linked, cited = np.zeros((2, len(rows)))
        for place in np.flatnonzero(np.isin(self._atoms, list(self._links))) if self._links else ():
            linked[place] = self._links[self._atoms[place]].amplitude
            cited[place] = self._cited[self._atoms[place]]
        # What several of the best matches cite, and matches well itself, is their source.
        by_links = {"linked": (linked - self._own).clip(min=0), "cited": np.tanh(cited / 2) * self._own}
        return self._follows(rows, counts) | self._hops(rows, counts) | by_links

    def via(self, place: int) -> Reach | None:
        """Return the edge that brought a candidate most, if that is more than its own match gave it."""
        ways = [Reach(amplitudes[place], sources[place], edge) for amplitudes, sources, edge in self._ways]
        way = max([*ways, self._links.get(self._atoms[place], ways[0])])
        return way._replace(source=int(way.source)) if way.amplitude > self._own[place] else None

    def _follows(self, rows: Rows, counts: Floats) -> Signals:
        recall, index = self._recall, self._index
        before, after = index.before(rows), index.after(rows)
        around = np.stack([before, after, index.before(before), index.after(after)])
        fused = recall.fused(around[:3].ravel()).reshape(3, -1)
        nearby = recall.postings.table(around.ravel()).reshape(*around.shape, counts.shape[1]).sum(0)
        self._ways += [(DECAY * fused[side], index.atom[around[side]], "follows") for side in (0, 1)]
        # A standalone memory is a session of its own.
        sessions = index.ledger.atoms.session[self._atoms]
        _, groups = np.unique(np.where(sessions == NONE, -1 - rows, sessions), return_inverse=True)
        peaks = np.full(len(rows), -np.inf)
        np.maximum.at(peaks, groups, recall.closeness(rows).astype(float))
        return {
            "answers": fused[0] * index.has(before, Trait.QUESTION),
            "continues": fused[2],
            "window": recall.coverage(counts + nearby),
            "session": peaks[groups],
        }

    def _find_names(self) -> Rows:
        """Look up the rare names and values of the best seeds, and return the rows that most strongly share one."""
        index, query = self._index, self._recall.query
        self._seeds = self._recall.seeds[:_NAME_SEEDS]
        owned = [name_terms(index.text(seed)) for seed in self._seeds.tolist()]
        names = sorted(set().union(*owned).difference(query.terms, query.speaker_terms))
        self._names, self._heads = index.words.find(names, _RARE), index.heads.find(names, _RARE)
        # A name that n other memories hold leads to each with 1 / n.
        held = np.array([[name in own for own in owned] for name in names], float).reshape(len(names), len(owned))
        self._rarity = held / (self._names.holding - 1).clip(min=1)[:, None]
        rows, back = np.unique(self._names.rows, return_inverse=True)
        return best(rows, np.bincount(back, self._rarity.max(1)[self._names.which]), _WIDEST)

    def _hops(self, rows: Rows, counts: Floats) -> Signals:
        recall, seeds = self._recall, self._index.atom[self._seeds]
        amplitudes = self._amplitudes[: len(seeds)]
        reach = (self._atoms[:, None] != seeds) * (amplitudes / (amplitudes[0] or 1)) ** 2
        weights = np.tanh((self._names.table(rows) > 0) @ self._rarity)
        heads = np.tanh((self._heads.table(rows) > 0) @ self._rarity**0.5)
        lacking = (recall.postings.table(self._seeds) == 0).T * recall.postings.idf[:, None]
        rest = (counts > 0) @ lacking / (recall.postings.idf.sum() or 1)
        passed = reach * weights
        self._ways.append((passed.max(1) * amplitudes[0] * DECAY, seeds[passed.argmax(1)], "shares a name"))
        return {
            "shared_name": passed.max(1),
            "named_head": (reach * heads).max(1),
            "onward": (reach * (weights * rest) ** 0.5).max(1),
        }

    def _restatements(self, seeds: Rows) -> dict[int, Reach]:
        """Return the memories that were judged to say what a seed says, in other words."""
        ledger, reached = self._index.ledger, {}
        for amplitude, atom in zip(self._amplitudes, self._index.atom[seeds].tolist(), strict=False):
            said = ledger.mentions.ids[ledger.atoms.first[atom]]
            for each in ledger.judgements.get(said, ())[-_WIDEST:]:
                other = ledger.atom_of(each.old if each.new == said else each.new)
                if each.relation is Relation.RESTATES and other is not None:
                    reached[other] = Reach(amplitude * each.probability * DECAY, atom, "restates")
        return reached

    def _along_links(self, seeds: Rows) -> dict[int, Reach]:
        """Spread amplitude x confidence x 0.5^depth both ways, keeping the maximum. "Why" follows causes further."""
        ledger = self._index.ledger
        if not len(ledger.graph):
            return {}
        why = self._recall.query.has(Cue.ASKS_WHY)
        reached: dict[int, Reach] = {}
        front = [
            Reach(amplitude, atom, "")
            for amplitude, atom in zip(self._amplitudes, self._index.atom[seeds].tolist(), strict=True)
        ]
        came_from: dict[int, int] = {}
        for depth in range(_CAUSE_DEPTH if why else DEPTH):
            following = []
            for amplitude, atom, _ in sorted(front, reverse=True)[:_WIDEST]:
                atom_id = ledger.atoms.ids[atom]
                for edge in ledger.graph.touching(atom_id)[-_WIDEST:]:
                    to_cause = why and edge.relation == CAUSES and edge.target == atom_id
                    other = ledger.find(edge.other(atom_id))
                    if other is None or edge.relation in _PROVENANCE or (depth and other == came_from.get(atom)):
                        continue
                    if depth == 0 and (edge.relation, edge.source) == (CITES, atom_id):
                        self._cited[other] += amplitude
                    passed = amplitude * (edge.confidence**0.25 * _CAUSE_DECAY if to_cause else edge.confidence * DECAY)
                    if (to_cause or depth < DEPTH) and (other not in reached or passed > reached[other].amplitude):
                        reached[other], came_from[other] = Reach(passed, atom, edge.relation), atom
                        following.append(Reach(passed, other, ""))
            front = following
        return reached
