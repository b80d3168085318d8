"""L4, the guard: what of a ranking is served and what is withheld, with each successor above what it succeeds."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import islice

import numpy as np

from cen_core.domain.atom import Kind
from cen_core.domain.clock import DAY
from cen_core.domain.replies import Via
from cen_core.language.passages import sentences
from cen_core.retrieval.ranking import L1, L2, L3, Ranking
from cen_core.retrieval.results import Candidate

_SOME_WORDS = 0.12
_BEARS = 0.15
WITHHELD = 3
_SELF = 3
_CLEARLY_OUTSIDE = 31 * DAY
_CLOSE = 2.0
_IN_THE_RUNNING = 4.0
"""How far below the best score a match is still worth a word on what succeeds it, or on its being outdated."""
_MAJOR = 2
_SLIGHT = 0.005


def noise_level(size: int) -> float:
    """Return the similarity below which a memory that shares no words is not recalled. Chance gives more among more."""
    return min(0.24, 0.15 + 0.015 * math.log(size or 1))


def matches(ranking: Ranking, place: int) -> bool:
    """Return whether a candidate has enough to do with the query by itself, and so is no noise."""
    recall, match = ranking.recall, ranking.match
    if ranking.coverage.item(place) >= _SOME_WORDS or match.similarity.item(place) >= noise_level(recall.index.size):
        return True
    if ranking.bearing.item(place) >= _BEARS:
        return True
    if 3 * match.held[:, place].sum() >= max(len(recall.query.terms), 1):
        return True
    if match.lexical.item(place) > 0 and (recall.vector is None or ranking.signal(L3, "part", place) > 0.3):
        return True
    # Asked about someone, with little else to go on, what they said is no noise.
    return ranking.signal(L1, "speaker", place) > 0.5


class Guard:
    """`choose` walks down a ranking, and fills `served`, `withheld` and `of_self`. `places` are those of the served."""

    def __init__(self, ranking: Ranking, *, guarded: bool, with_self: bool, with_noise: bool) -> None:
        self.served: dict[int, Candidate] = {}
        self.withheld: list[Candidate] = []
        self.of_self: list[int] = []
        self.places: list[int] = []
        self.set_aside = 0
        self._replaced: set[int] = set()
        """What the leading results have replaced, which is worth knowing of however far down it ranks."""
        self._ranking, self._view = ranking, ranking.recall.view
        self._guarded, self._with_self, self._with_noise = guarded, with_self, with_noise
        self._index = ranking.recall.index
        self._atoms: list[int] = self._index.atom.at(ranking.rows).tolist()
        self._scores: list[float] = ranking.scores.tolist()
        self._means = {layer: float(share.sum()) / len(share) for layer, share in ranking.shares.items()}

    def choose(self, wanted: int) -> None:
        order = iter(self._ranking.order().tolist())
        while len(self.served) < wanted and (place := next(order, None)) is not None:
            self._consider(place)
        for number, place in enumerate(order if self._replaced else islice(order, WITHHELD)):
            if self._atoms[place] in self._replaced or (number < WITHHELD and self._is_in_the_running(place)):
                self._look_past(self._atoms[place], place)
        self._withhold_predecessor()

    def _withhold_predecessor(self) -> None:
        """Of a fact with many versions, the best matches are any of them. "Before" means the one just before."""
        view, withheld = self._view, [each.atom for each in self.withheld]
        if len(withheld) == WITHHELD and (head := view.head(withheld[-1])) in self.served and head is not None:
            for atom in view.status(head).replaces[-1:]:
                if atom not in withheld:
                    self.withheld = [Candidate(atom, int(self._index.first[atom])), *self.withheld[:-1]]

    def _look_past(self, atom: int, place: int) -> None:
        if self._is_self(atom):
            self._consider(place)
        elif self._guarded and len(self.withheld) < WITHHELD and not self._view.is_plain(atom):
            status = self._view.status(atom)
            if status.outdated and not status.retracted:
                self.withheld += filter(None, [self._candidate(atom, place)])

    def _consider(self, place: int) -> None:
        atom = self._atoms[place]
        if atom in self.served or (candidate := self._candidate(atom, place)) is None:
            return
        status = self._view.status(atom)
        self.set_aside += not status.current or self._is_self(atom)
        if status.retracted or status.latest is None or (not status.plain and self._quotes_a_match(atom)):
            return
        if self._is_self(atom):
            if status.current and len(self.of_self) < _SELF and self._matches(place) and self._is_in_the_running(place):
                self.of_self.append(atom)
        elif not self._guarded:
            self._serve(candidate, place)
        elif not (candidate.fault or atom in self._replaced or self._is_in_the_running(place)):
            if not status.outdated:
                self._serve(candidate, place)
        elif status.outdated or candidate.fault:
            if len(self.withheld) < WITHHELD:
                self.withheld.append(candidate)
            if status.replaced:
                self._bring(self._view.head(atom), candidate, place, "replaces")
        else:
            self._bring(status.superseded_by, candidate, place, "supersedes")
            newer = [other for other in status.conflicts if self._is_later(other, atom)]
            if newer:
                # A doubt about a turn or a lesser result is too often idle to be worth a place among the results.
                is_minor = len(self.served) >= _MAJOR or bool(self._ranking.in_dialogue[place])
                latest = max(newer, key=lambda other: self._view.takes_effect(other) or self._view.latest(other).moment)
                self._bring(latest, candidate, place, "contradicts", close=is_minor)
            self._serve(candidate, place)

    def _candidate(self, atom: int, place: int) -> Candidate | None:
        """Return None for noise: what neither matches the query nor is reached from something that does."""
        ranking = self._ranking
        reach = ranking.spread.via(place) if ranking.spread else None
        if reach and not self._may_lead_to_others(reach.source):
            reach = None
        if not ((is_match := self._matches(place)) or reach):
            return None
        shares = {layer: ranking.shares[layer].item(place) - mean for layer, mean in self._means.items()}
        supports = {
            "L1": is_match,
            "L2": reach or shares.get(L2, 0) > _SLIGHT or (ranking.spread and ranking.spread.is_linked(atom)),
            "L3": L3 in shares and ranking.recall.vector is not None and shares[L3] > -_SLIGHT,
        }
        via = reach and Via(self._view.id(reach.source), reach.edge)
        sources = tuple(layer for layer, supported in supports.items() if supported)
        candidate = Candidate(atom, ranking.rows.item(place), self._scores[place], shares, sources, via)
        if ranking.recall.query.window and self._guarded and ranking.in_time(place) < 0.05:
            self._check_time(candidate)
        return candidate

    def _check_time(self, candidate: Candidate) -> None:
        """A mismatch is an error only if the memory dates itself far from the window, and a better one lies within."""
        window = self._ranking.recall.query.window
        assert window is not None
        since, until = self._index.event[candidate.passage]
        is_far = since > window[1] + _CLEARLY_OUTSIDE or until < window[0] - _CLEARLY_OUTSIDE
        said_later = self._index.days(np.array([candidate.passage])).item() > window[1]
        # The date of one sentence says nothing of the others in a text.
        is_clear = (
            is_far and until - since < _CLEARLY_OUTSIDE and len(sentences(self._index.text(candidate.passage))) == 1
        )
        if is_clear and any(self._ranking.in_time(place) > 0.5 for place in self.places):
            candidate.fault = "it is about another time than the one asked about"
        elif is_far or said_later or self._view.kind(candidate.atom) is Kind.EPISODE:
            candidate.doubts.append("not from the time asked about")

    def _bring(self, atom: int | None, old: Candidate, place: int, edge: str, *, close: bool = False) -> None:
        """Serve an atom in the place of one that it succeeds; with `close`, only if it matches nearly as well."""
        if atom is None or atom in self.served or not self._view.status(atom).current or self._is_self(atom):
            return
        scores = self._scores
        best = max(self._places_of(atom), key=scores.__getitem__, default=None)
        if close and (best is None or scores[best] < scores[place] - _CLOSE):
            return
        allowed, first = self._ranking.recall.allowed, int(self._index.first[atom])
        if allowed is not None and not allowed[first : first + 1].any():
            return
        found = self._candidate(atom, best) if best is not None and self._matches(best) else None
        if found is None:
            via = Via(self._view.id(old.atom), edge)
            found = Candidate(atom, first, sources=("L2",), via=via)
        self._serve(replace(found, score=old.score, fault=None), place)

    def _serve(self, candidate: Candidate, place: int) -> None:
        self.served[candidate.atom] = candidate
        self.places.append(place)
        if self._is_in_the_running(place):
            self._replaced.update(self._view.status(candidate.atom).replaces)

    def _places_of(self, atom: int) -> range:
        # Candidates are in the order of their rows, and so of their atoms.
        return range(bisect_left(self._atoms, atom), bisect_right(self._atoms, atom))

    def _matches(self, place: int) -> bool:
        return self._with_noise or matches(self._ranking, place)

    def _is_matched(self, atom: int | None) -> bool:
        return atom is not None and any(map(self._matches, self._places_of(atom)))

    def _may_lead_to_others(self, atom: int) -> bool:
        return atom in self.served or (self._is_matched(atom) and not self._view.is_retracted(atom))

    def _is_in_the_running(self, place: int) -> bool:
        return not self.places or self._scores[place] >= self._scores[self.places[0]] - _IN_THE_RUNNING

    def _is_self(self, atom: int) -> bool:
        return not self._with_self and self._view.kind(atom) is Kind.SELF

    def _is_later(self, one: int, other: int) -> bool:
        return self._view.status(one).mention.order > self._view.status(other).mention.order

    def _quotes_a_match(self, atom: int) -> bool:
        """Return whether the atom was derived from the words of an episode that is a candidate itself."""
        return self._is_matched(self._view.source_of(atom))
