"""Crossings: memories from another domain that are built alike. Two paths add up: structure and surface meaning."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from cen_core.cognition.alignment import Alignment, align
from cen_core.domain.arrays import Floats, best
from cen_core.domain.atom import Atom, Kind, is_id
from cen_core.domain.errors import ModelError
from cen_core.domain.records import CITES, PROVENANCE
from cen_core.domain.replies import Memory
from cen_core.domain.text import clip
from cen_core.language.orders import gives_orders
from cen_core.language.relations import Part, Triple, relation_of, triples, verb_terms
from cen_core.language.tokens import terms
from cen_core.language.topics import topic_terms
from cen_core.state.index import documents
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View

SAME_TOPIC = 0.6
"""Past this cosine, about the candidates' mean, a memory is on the same topic and its surface counts for less."""

_BY_MEANING = 200
_BY_VERBS = 100
_BY_EDGES = 50
_ON_TOPIC = 0.3
_SHRINKAGE = 4.0
_PRIOR = 10
_READ = 3000
_MOST_TRIPLES = 24
_LATEST = 50
_SEEDS = 5
_SHOWN = 6
_NAME_BYTES = 60

_NO_RELATION = "no relation was found in the query: say what acts on what, as in 'A limits B'"
_ONLY_NEAR = "none of these is built like the query: they are only near it in meaning"
_NONE_ALIKE = "nothing is built like one of the latest memories: give a `query`"

_Reading = tuple[list[Triple], set[str]]


@dataclass(frozen=True)
class Correspondence:
    source: str
    target: str


@dataclass(frozen=True, kw_only=True)
class Crossing(Memory):
    like: str | None = None
    """The memory that it is like, where the query was none or only a topic."""
    score: float
    structure: float
    surface: float
    mapping: list[Correspondence] = field(default_factory=list)
    """From each part of the query to its counterpart here."""
    relations: list[str] = field(default_factory=list)
    """The relations that correspond, as they hold here."""
    gives_orders: bool = False


@dataclass(frozen=True, kw_only=True)
class Crossings:
    results: list[Crossing] = field(default_factory=list, metadata={"always": True})
    notes: list[str] = field(default_factory=list)
    degraded: str | None = None


async def crossings(view: View, models: VaultModels, query: str, top_k: int) -> Crossings:
    """Return what is built like a text or the memory with an id or, with no query, like one of the latest memories."""
    text, vector, degraded = query.strip()[:_READ], None, None
    is_text = bool(text) and not is_id(text)
    try:
        if view:
            pairs = [("document", each) for each in documents(Atom(Kind.FACT, None, text))] if is_text else []
            vectors = await models.embed(pairs)
            vector = vectors.mean(0) if pairs else None
    except ModelError as error:
        degraded = f"found by structure alone: {error}"
    search = _Search(view, has_vectors=not degraded)
    if not degraded and (missing := len(view.passages.unembedded())):
        degraded = f"{missing} memories still lack their vector, and are found by structure alone"
    if not text:
        results = search.among_latest(top_k)
        return Crossings(results=results, notes=[] if results else [_NONE_ALIKE], degraded=degraded)
    row = view.find(Atom(Kind.FACT, None, query).id) if is_text else view.require(text, "query")
    own, vector = search.of(row) if row is not None else (_read(text), vector)
    start = search.best_match(text, vector) if is_text and not own[0] else None
    if start is not None:
        row, (own, vector) = start, search.of(start)
    results = search.like(own, vector, row, like=None if start is None else view.id(start))[:top_k]
    notes = [_ONLY_NEAR] if results and not any(each.structure for each in results) else []
    return Crossings(results=results, notes=notes if own[0] else [_NO_RELATION], degraded=degraded)


def _read(text: str) -> _Reading:
    return triples(text[:_READ])[:_MOST_TRIPLES], topic_terms(text[:_READ])


class _Search:
    def __init__(self, view: View, *, has_vectors: bool) -> None:
        self._view, self._read = view, view.memo("relations")
        self._vectors = view.passages.vectors if has_vectors else None

    def of(self, row: int) -> tuple[_Reading, Floats | None]:
        """Return an atom's relations, from its text and from its edges, its words, and its vector."""
        if row not in self._read:
            self._read[row] = _read(self._view.atom(row).content)
        stated, words = self._read[row]
        vector = self._vectors.get(self._view.passages.passages_of(row)[:4]).mean(0) if self._vectors else None
        return ([*stated, *self._edges(row)][:_MOST_TRIPLES], words), vector

    def best_match(self, topic: str, vector: Floats | None) -> int | None:
        """Return the memory that is most on a topic, of those that say what acts on what."""
        index, words = self._view.passages, topic_terms(topic)
        passages = index.words.best(terms(topic), _LATEST)
        if vector is not None and self._vectors is not None:
            rows, cosines = self._vectors.search(vector)
            near = self._vectors.space.similarity(cosines) >= _ON_TOPIC
            passages = [*self._view.ranked(rows[near], cosines[near], _SEEDS), *passages]
        found = [row for row in index.atom[passages].tolist() if self._is_candidate(row) and self.of(row)[0][0]]
        return max(found, key=lambda row: len(words & self.of(row)[0][1]), default=None)

    def among_latest(self, count: int) -> list[Crossing]:
        rows = [row for row in self._view.history.latest_arrivals(_LATEST) if self._is_candidate(row)]
        seeds = [row for row in rows if len(self.of(row)[0][0]) > 1][:_SEEDS]
        found = {
            frozenset((each.id, each.like)): each
            for row in reversed(seeds)
            for each in self.like(*self.of(row), row, like=self._view.id(row))
            if len(each.relations) > 1 and each.structure
        }
        return sorted(found.values(), key=lambda each: -each.score)[:count]

    def like(self, own: _Reading, vector: Floats | None, row: int | None, like: str | None = None) -> list[Crossing]:
        """Return the candidates by structure^2 + surface, less what they owe to having the same parts and words."""
        relations, words = own
        rows = [each for each in self._candidates(relations, vector) if each != row and self._is_candidate(each)]
        others = [self.of(each) for each in rows]
        holding = Counter(name for (theirs, _), _ in others for name in {each.relation for each in theirs})
        weights = {name: math.log(1 + (len(rows) + _PRIOR) / (count + 1)) for name, count in holding.items()}
        weights = {each.relation: math.log(1 + len(rows) + _PRIOR) for each in relations} | weights
        surfaces = self._surfaces(vector, [each for _, each in others]) if rows else []
        found = []
        for other, ((theirs, their_words), _), surface in zip(rows, others, surfaces, strict=True):
            aligned = align(relations, theirs, weights)
            structure = aligned.score * _otherness(aligned)
            surface = max(0, surface) * (1 - len(words & their_words) / max(len(words), 1))
            if structure or surface:
                found.append((structure**2 + surface, structure, surface, other, aligned))
        found.sort(key=lambda each: -each[0])
        return [self._crossing(*each, like) for each in found[:_BY_VERBS]]

    def _crossing(
        self, score: float, structure: float, surface: float, row: int, aligned: Alignment, like: str | None
    ) -> Crossing:
        shown = Alignment(aligned.score, aligned.matches[:_SHOWN])
        return Crossing.of(
            self._view.latest(row),
            like=like,
            score=round(score, 3),
            structure=round(structure, 3),
            surface=round(surface, 3),
            mapping=[Correspondence(own.name, other.name) for own, other in shown.mapping.items()],
            relations=[f"{each.source.name} {each.relation} {each.target.name}" for _, each in shown.matches],
            gives_orders=gives_orders(self._view.atom(row).content[:_READ]),
        )

    def _candidates(self, relations: list[Triple], vector: Floats | None) -> list[int]:
        view, names = self._view, {each.relation for each in relations}
        stating = np.zeros(len(view.passages))
        for name in names:
            stating[np.unique(view.passages.words.find(sorted(verb_terms({name}) or {name})).rows)] += 1
        rows = np.flatnonzero(stating)
        passages = [best(rows, stating[rows] / np.sqrt(view.passages.words.lengths[rows]), _BY_VERBS)]
        if self._vectors and vector is not None:
            passages.append(best(*self._vectors.search(_unit(vector)), _BY_MEANING))
        labels = {label for label in {edge.relation for edge in self._view.graph} if relation_of(label)[0] in names}
        edges = [edge for edge in self._view.graph if edge.relation in labels][-_BY_EDGES:]
        linked = (self._view.find(end) for edge in edges for end in (edge.source, edge.target))
        return sorted(
            {*view.passages.atom[np.concatenate(passages)].tolist(), *(row for row in linked if row is not None)}
        )

    def _surfaces(self, vector: Floats | None, others: list[Floats | None]) -> list[float]:
        """Return the cosines once the directions in which the candidates vary most, their domains, are played down."""
        if self._vectors is None or vector is None:
            return [0.0] * len(others)
        states = _unit(np.array([vector, *others]))
        present = np.any(states, axis=1, keepdims=True)
        mean = (states.sum(0) + _PRIOR * self._vectors.space.centre) / (present.sum() + _PRIOR)
        states = _unit(states - mean) * present
        # The Gram matrix of the states whitened by (scatter + shrinkage)^(-1/2) is G (G + shrinkage)^(-1).
        gram = states @ states.T
        whitened = np.linalg.solve(gram + _SHRINKAGE * np.eye(len(gram)), gram)
        lengths = np.sqrt(whitened.diagonal().clip(min=1e-9))
        cosines: list[float] = (whitened[0] / lengths / lengths[0] - 2 * (gram[0] - SAME_TOPIC).clip(min=0)).tolist()
        return cosines[1:]

    def _edges(self, row: int) -> list[Triple]:
        """Return the edges within two steps of an atom as relations, whose parts are memories."""
        graph, own = self._view.graph, self._view.id(row)
        near = [own, *(edge.other(own) for edge in graph.touching(own)[-_SHOWN:])]
        found = []
        for edge in (edge for atom in near for edge in graph.touching(atom)[-_SHOWN:]):
            source, target = map(self._part, (edge.source, edge.target))
            if source and target and edge.relation not in (CITES, *PROVENANCE):
                relation, is_reversed = relation_of(edge.relation)
                found.append(Triple(target, relation, source) if is_reversed else Triple(source, relation, target))
        return list(dict.fromkeys(found))

    def _part(self, atom: str) -> Part | None:
        row = self._view.find(atom)
        if row is None or self._view.status(row).retracted:
            return None
        return Part(atom, clip(self._view.atom(row).content, _NAME_BYTES))

    def _is_candidate(self, row: int) -> bool:
        status = self._view.status(row)
        is_knowledge = self._view.atom(row).kind not in (Kind.SELF, Kind.WORKING)
        return is_knowledge and status.current and status.mention.derived is None


def _otherness(aligned: Alignment) -> float:
    """Return the share of the mapped parts that are not simply the same on both sides, as they are in one domain."""
    theirs = {part.key for part in aligned.mapping.values()}
    return sum(part.key not in theirs for part in aligned.mapping) / max(len(theirs), 1)


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
    return units
