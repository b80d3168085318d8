"""L2, amplitude amplification: the best matches pass their amplitude along edges, to what L1 could not see.

There are three kinds of edge: `follows` between turns, the links of the graph, and a rare name that two memories share.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cen_core.columns import NONE, Floats, Rows
from cen_core.language.cues import Cue
from cen_core.language.tokens import name_terms
from cen_core.records import CAUSES, CITES, DERIVED_FROM, QUOTES, Relation
from cen_core.retrieval.hybrid import Match, Recall, Signals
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
    """Where the seeds' amplitude went. `rows` are the passages that it reached, with repeats and `NONE`."""

    def __init__(self, recall: Recall) -> None:
        self._recall, self._index = recall, recall.index
        index, seeds = recall.index, recall.seeds[:_SEEDS]
        self._seeds = list(zip(recall.amplitudes, index.atom.at(seeds).tolist(), strict=False))
        self._cited: defaultdict[int, float] = defaultdict(float)
        self._links = self._restatements() | self._along_links()
        after = index.after(seeds)
        self.rows: list[int] = [*index.before(seeds).tolist(), *after.tolist(), *index.after(after).tolist()]
        self.rows += [*(int(index.first[atom]) for atom in self._links), *self._find_names()]

    def signals(self, match: Match, before: Rows, after: Rows) -> Signals:
        """Return L2's signals for the candidates, given the rows on either side of each."""
        self._atoms, self._own = self._index.atom.at(match.rows), match.fused
        return self._follows(match, before, after) | self._hops(match) | self._linked()

    def via(self, place: int) -> Reach | None:
        """Return the edge that brought a candidate most, if that is more than its own match gave it."""
        around = self._around
        ways = [
            Reach(DECAY * around.fused.item(side, place), int(self._index.atom[row]), "follows")
            for side in (0, 1)
            if (row := around.rows.item(side, place)) != NONE
        ]
        ways += filter(None, (self._named.get(place), self._links.get(self._atoms.item(place))))
        way = max(ways, default=None)
        return way if way and way.amplitude > self._own.item(place) else None

    def is_linked(self, atom: int) -> bool:
        """Return whether amplitude came to an atom along a link of the graph."""
        return atom in self._links

    def _follows(self, match: Match, before: Rows, after: Rows) -> Signals:
        recall, index = self._recall, self._index
        self._around = around = recall.match(np.array([before, after, index.before(before), index.after(after)]))
        sessions, closeness = index.ledger.atoms.session.at(self._atoms), recall.closeness(match)
        peaks = np.full(len(index.ledger.sessions.names) + 1, -np.inf, closeness.dtype)
        np.maximum.at(peaks, sessions, closeness)
        return {
            "answers": around.fused[0] * index.has(before, Trait.QUESTION),
            "continues": around.fused[2],
            "window": recall.term_shares @ (match.held | around.held.any(1)),
            # A standalone memory is a session of its own.
            "session": np.where(sessions == NONE, closeness, peaks.take(sessions)),
        }

    def _find_names(self) -> list[int]:
        """Look up the rare names and values of the best seeds, and return the rows that most strongly share one."""
        index, query = self._index, self._recall.query
        owners: defaultdict[str, list[int]] = defaultdict(list)
        for number, seed in enumerate(self._recall.seeds[:_NAME_SEEDS].tolist()):
            for name in sorted(name_terms(index.text(seed)).difference(query.terms, query.speaker_terms)):
                owners[name].append(number)
        self._shared: list[defaultdict[int, float]] = [defaultdict(float) for _ in self._seeds[:_NAME_SEEDS]]
        self._heads: list[defaultdict[int, float]] = [defaultdict(float) for _ in self._shared]
        totals: defaultdict[int, float] = defaultdict(float)
        for name, numbers in owners.items():
            holding, rows, heads = index.words.rare(name, _RARE)
            rarity = 1 / max(holding - 1, 1)  # A name that n other memories hold leads to each with 1 / n.
            for weights in (totals, *(self._shared[number] for number in numbers)):
                for row in rows:
                    weights[row] += rarity
            for number in numbers:
                for row in heads:
                    self._heads[number][row] += math.sqrt(rarity)
        return sorted(totals, key=totals.__getitem__)[-_WIDEST:]

    def _hops(self, match: Match) -> Signals:
        """Return what the best seeds pass to the rows that share a name with them, or open with one of theirs."""
        recall, places = self._recall, {row: place for place, row in enumerate(match.rows.tolist())}
        atoms, peak = self._atoms.tolist(), recall.amplitudes[0]
        shared, named, onward = table = np.zeros((3, len(places)))
        # For each seed and candidate, the share of the query that the one lacks and the other holds.
        rests: Floats = (~recall.held(recall.seeds[:_NAME_SEEDS]).T * recall.term_shares) @ match.held
        self._named: dict[int, Reach] = {}
        for (amplitude, seed), weights, heads, rest in zip(self._seeds, self._shared, self._heads, rests, strict=False):
            reach = (amplitude / (peak or 1)) ** 2
            for row in {*weights, *heads} & places.keys():
                if atoms[place := places[row]] == seed:
                    continue
                weight = math.tanh(weights.get(row, 0))
                if reach * weight > shared.item(place):
                    shared[place] = reach * weight
                    self._named[place] = Reach(reach * weight * peak * DECAY, seed, "shares a name")
                named[place] = max(named.item(place), reach * math.tanh(heads.get(row, 0)))
                onward[place] = max(onward.item(place), reach * math.sqrt(weight * rest.item(place)))
        return dict(zip(("shared_name", "named_head", "onward"), table, strict=True))

    def _linked(self) -> Signals:
        if not self._links:
            return {}
        atoms = self._atoms.tolist()
        linked = np.array([self._links[atom].amplitude if atom in self._links else 0.0 for atom in atoms])
        cited = np.array([self._cited.get(atom, 0.0) for atom in atoms])
        # What several of the best matches cite, and matches well itself, is their source.
        return {"linked": np.maximum(linked - self._own, 0), "cited": np.tanh(cited / 2) * self._own}

    def _restatements(self) -> dict[int, Reach]:
        """Return the memories that were judged to say what the best seed says, in other words."""
        ledger, reached = self._index.ledger, {}
        for amplitude, atom in self._seeds[:1]:
            said = ledger.mentions.ids[ledger.atoms.first[atom]]
            for each in ledger.judgements.get(said, ())[-_WIDEST:]:
                other = ledger.atom_of(each.old if each.new == said else each.new)
                if each.relation is Relation.RESTATES and other is not None:
                    reached[other] = Reach(amplitude * each.probability * DECAY, atom, "restates")
        return reached

    def _along_links(self) -> dict[int, Reach]:
        """Spread amplitude x confidence x 0.5^depth both ways, keeping the maximum. "Why" follows causes further."""
        ledger = self._index.ledger
        if not len(ledger.graph):
            return {}
        why = self._recall.query.has(Cue.ASKS_WHY)
        reached: dict[int, Reach] = {}
        front = [Reach(amplitude, atom, "") for amplitude, atom in self._seeds]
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
