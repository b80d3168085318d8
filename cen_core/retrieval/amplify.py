"""L2, amplitude amplification: the best matches pass their amplitude along edges, to what L1 could not see.

There are three kinds of edge: `follows` between turns, the links of the graph, and a rare name that two memories share.
"""

from typing import NamedTuple

import numpy as np

from cen_core.columns import NONE, Floats, Rows
from cen_core.language.cues import Cue
from cen_core.language.tokens import name_terms
from cen_core.records import CAUSES, DERIVED_FROM, QUOTES
from cen_core.retrieval.hybrid import Recall, Signals, best
from cen_core.retrieval.index import Trait
from cen_core.retrieval.lexical import saturate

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


def grover(amplitudes: Floats, marked: int, rounds: int = 2) -> Floats:
    """Return the unit vector after rounds of flipping the `marked` largest amplitudes and reflecting about the mean.

    A round that would overshoot, as it does once the marked ones hold most of the norm, is not taken.
    """
    state: Floats = amplitudes / (np.linalg.norm(amplitudes) or 1)
    top = np.argsort(-state, kind="stable")[:marked]
    for _ in range(rounds):
        flipped = state.copy()
        flipped[top] *= -1
        reflected = 2 * flipped.mean() - flipped
        if reflected[top].sum() <= state[top].sum():
            break
        state = reflected
    return state


class Spread:
    """Where the seeds' amplitude went. `rows` are the passages that it reached."""

    def __init__(self, recall: Recall) -> None:
        self._recall, self._index = recall, recall.index
        index, seeds = recall.index, recall.seeds[:_SEEDS]
        self._amplitudes = recall.fused(seeds)
        self._links = self._along_links(seeds)
        self._names = self._shared_names(seeds[:_NAME_SEEDS])
        after = index.after(seeds)
        reached = [index.before(seeds), after, index.after(after), index.first[list(self._links)]]
        reached += [best(rows, weights, 16) for rows, weights, _ in self._names]
        rows = np.concatenate(reached)
        self.rows: Rows = rows[rows != NONE]

    def signals(self, rows: Rows, counts: Floats) -> Signals:
        """Return L2's signals for some rows, whose counts of the query's terms are given."""
        return self._follows(rows, counts) | self._sessions(rows) | self._hops(rows, counts) | self._linked(rows)

    def via(self, row: int) -> Reach | None:
        """Return the edge that brought a passage most, if that is more than its own match gave it."""
        index, rows = self._index, np.array([row])
        ways = [self._links[atom]] if (atom := int(index.atom[row])) in self._links else []
        turns = np.concatenate([index.before(rows), index.after(rows)])
        for turn, amplitude in zip(turns, self._recall.fused(turns), strict=True):
            ways.append(Reach(DECAY * amplitude, int(index.atom[turn]), "follows"))
        for seed, amplitude, (reached, weights, _) in zip(
            self._recall.seeds, self._amplitudes, self._names, strict=False
        ):
            ways.append(Reach(amplitude * weights[reached == row].sum(), int(index.atom[seed]), "shares a name"))
        way = max(ways)
        return way if way.amplitude > self._recall.fused(rows)[0] else None

    def _follows(self, rows: Rows, counts: Floats) -> Signals:
        recall, index = self._recall, self._index
        before, after = index.before(rows), index.after(rows)
        around = np.stack([before, after, index.before(before), index.after(after)])
        fused = recall.fused(around.ravel()).reshape(around.shape)
        nearby = recall.postings.table(around.ravel()).reshape(*around.shape, counts.shape[1])
        asked = index.has(before, Trait.QUESTION)
        pair = np.where(before == NONE, rows, before)
        return {
            "before": fused[0],
            "answers": fused[0] * asked,
            "after": fused[1],
            "two_before": fused[2],
            "two_after": fused[3],
            "asked": asked,
            "opens": (before == NONE) & (after != NONE),
            "pair_coverage": recall.coverage(counts + nearby[0]),
            "pair_similarity": np.maximum(recall.similarity(pair), recall.similarity(rows)) - recall.peak_similarity,
            "window_coverage": recall.coverage(counts + nearby.sum(0)),
            "window_bm25": _share(saturate(counts + nearby.sum(0), 1.0) @ recall.postings.idf),
        }

    def _sessions(self, rows: Rows) -> Signals:
        recall, index = self._recall, self._index
        sessions = index.session[rows]
        inside = sessions != NONE
        bm25, similarity = recall.lexical(rows), recall.similarity(rows)
        if inside.any():
            counts = recall.postings.table(sessions[inside], index.session.values)
            lengths = index.session_length[sessions[inside]] / (index.session_length.values.mean() or 1)
            bm25[inside] = _share(saturate(counts, lengths[:, None]) @ recall.postings.idf) * bm25[inside].max()
            _, groups = np.unique(sessions[inside], return_inverse=True)
            peaks = np.full(len(rows), -1, np.float32)
            np.maximum.at(peaks, groups, similarity[inside])
            similarity[inside] = peaks[groups]
        return {"session_bm25": bm25, "session_similarity": similarity - recall.peak_similarity}

    def _shared_names(self, seeds: Rows) -> list[tuple[Rows, Floats, Floats]]:
        """Return, for each seed, the rows that share a rare name with it, the edges' weights, and those of heads."""
        index, edges = self._index, []
        for seed in seeds.tolist():
            names = sorted(
                name_terms(index.text(seed)).difference(self._recall.query.terms, self._recall.query.speaker_terms)
            )
            found, heads = index.words.find(names, _RARE), index.heads.find(names, _RARE)
            rows = np.unique(found.rows[index.atom[found.rows] != index.atom[seed]])
            # A name that n other memories hold leads to each with 1 / n.
            rarity = 1 / (found.holding - 1).clip(min=1)
            edges.append(
                (rows, np.tanh((found.table(rows) > 0) @ rarity), np.tanh((heads.table(rows) > 0) @ rarity**0.5))
            )
        return edges

    def _hops(self, rows: Rows, counts: Floats) -> Signals:
        recall = self._recall
        name, head, onward = np.zeros((3, len(rows)))
        seed_counts = recall.postings.table(recall.seeds[: len(self._names)])
        for amplitude, held, (reached, weights, heads) in zip(self._amplitudes, seed_counts, self._names, strict=False):
            _, places, edges = np.intersect1d(rows, reached, assume_unique=True, return_indices=True)
            amplitude = (amplitude / (self._amplitudes[0] or 1)) ** 2
            name[places] = np.maximum(name[places], amplitude * weights[edges])
            head[places] = np.maximum(head[places], amplitude * heads[edges])
            rest = recall.coverage(counts[places] * (held == 0))
            onward[places] = np.maximum(onward[places], amplitude * weights[edges] ** 0.5 * rest**0.5)
        return {"shared_name": name, "named_head": head, "onward": onward}

    def _linked(self, rows: Rows) -> Signals:
        atoms = self._index.atom[rows].tolist()
        linked = np.array([self._links[atom].amplitude if atom in self._links else 0.0 for atom in atoms])
        own = self._recall.fused(rows)
        return {
            "linked": (linked - own).clip(min=0),
            "amplified": _share(grover(np.maximum(own, linked), 5).clip(min=0)),
        }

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
                    if other is None or other == came_from.get(atom) or edge.relation in _PROVENANCE:
                        continue
                    passed = amplitude * (edge.confidence**0.25 * _CAUSE_DECAY if to_cause else edge.confidence * DECAY)
                    if (to_cause or depth < DEPTH) and (other not in reached or passed > reached[other].amplitude):
                        reached[other], came_from[other] = Reach(passed, atom, edge.relation), atom
                        following.append(Reach(passed, other, ""))
            front = following
        return reached


def _share(values: Floats) -> Floats:
    shares: Floats = values / (values.max(initial=0) or 1)
    return shares
