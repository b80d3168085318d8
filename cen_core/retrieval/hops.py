"""A second hop, for L2: from the best matches to the memories that share a rare name or value with them."""

import math
from collections import defaultdict

import numpy as np

from cen_core.domain.arrays import Array
from cen_core.language.tokens import name_terms
from cen_core.retrieval.hybrid import Match, Recall, Signals

_SEEDS = 3
_RARE = 24
_WIDEST = 32


class Hops:
    """`rows` are those that most strongly share a name. They are few, so plain loops beat arrays here."""

    def __init__(self, recall: Recall) -> None:
        self._recall, self._seeds = recall, recall.seeds[:_SEEDS]
        index, query = recall.index, recall.query
        owners: defaultdict[str, list[int]] = defaultdict(list)
        for number, seed in enumerate(self._seeds.tolist()):
            for name in sorted(name_terms(index.text(seed)).difference(query.terms, query.speaker_terms)):
                owners[name].append(number)
        self._shared: list[defaultdict[int, float]] = [defaultdict(float) for _ in range(len(self._seeds))]
        self._heads: list[defaultdict[int, float]] = [defaultdict(float) for _ in self._shared]
        totals: defaultdict[int, float] = defaultdict(float)
        for name, numbers in owners.items():
            holding, rows, heads = index.words.rare(name, _RARE)
            rarity = 1 / max(holding - 1, 1)  # A name that n other memories hold leads to each with 1 / n.
            for row in rows:
                totals[row] += rarity
            for number in numbers:
                for row in rows:
                    self._shared[number][row] += rarity
                for row in heads:
                    self._heads[number][row] += math.sqrt(rarity)
        self.rows = sorted(totals, key=totals.__getitem__)[-_WIDEST:]
        self.passed: dict[int, tuple[float, int]] = {}
        """After `signals`, by a candidate's place: the most amplitude that came to it, and the atom that it left."""

    def signals(self, match: Match, atoms: list[int]) -> Signals:
        """Return what the seeds pass to the candidates that share a name with them, or open with one of theirs."""
        recall, places = self._recall, dict(zip(match.rows.tolist(), range(len(atoms)), strict=True))
        shared, named, onward = np.zeros((3, len(places)))
        peak = recall.amplitudes[0] or 1
        # For each seed and candidate, the share of the query that the one lacks and the other holds.
        rests: Array = (~recall.held(self._seeds).T * recall.term_shares) @ match.held
        for number, row in enumerate(self._seeds.tolist()):
            seed, reach = atoms[places[row]], (recall.amplitudes[number] / peak) ** 2
            weights, heads = self._shared[number], self._heads[number]
            for other in places.keys() & [*weights, *heads]:
                if atoms[place := places[other]] == seed:
                    continue
                weight = math.tanh(weights.get(other, 0))
                if reach * weight > shared.item(place):
                    shared[place], self.passed[place] = reach * weight, (reach * weight * peak, seed)
                named[place] = max(named.item(place), reach * math.tanh(heads.get(other, 0)))
                onward[place] = max(onward.item(place), reach * math.sqrt(weight * rests.item(number, place)))
        return {"shared_name": shared, "named_head": named, "onward": onward}
