"""Conflict detection: compares a mention with its neighbours, by the exact rules and then by the judge."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from cen_core.domain.arrays import Floats
from cen_core.domain.atom import Kind, Mention, Origin
from cen_core.domain.errors import ModelError
from cen_core.domain.pacing import paced
from cen_core.domain.records import Author, Clash
from cen_core.domain.settings import Role
from cen_core.language.tokens import bare, terms
from cen_core.models.judging import AGREES, SURE, UNSURE, UNSURE_OF_TURNS
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import Ruling, View
from cen_core.truth.citations import cites
from cen_core.truth.rules import clash_of, corrects, may_correct
from cen_core.truth.statements import Statement, nearest_in, neighbours, statements
from cen_core.truth.timing import is_said_behind, overrules_from

BEFORE_REPLY = 3
"""How many pairs of sentences are judged while a caller waits, and for a turn or an import, which come in floods."""

_WHILE_WAITING = 8
"""How many statements of a long text are compared while a caller waits."""
_MOST_PAIRS = 24
_FOR_EACH_STATEMENT = 3
_NEAR = 0.15
_NEARLY_AS_NEAR = 0.22
_FEW, _CROWD = 8, 128


@dataclass(frozen=True, slots=True)
class Pairing:
    """A statement that is being compared, and one that the vault knew."""

    own: Statement
    other: Statement
    own_is_newer: bool
    since: float
    """From when the newer would overrule the older."""

    @classmethod
    def of(cls, view: View, own: Statement, other: Statement) -> "Pairing":
        mine, theirs, row = own.mention, other.mention, view.find(other.mention.atom.id)
        if row is not None and is_said_behind(view, mine, row):
            return cls(own, other, True, overrules_from(view, mine.moment, row))
        # One that is not yet in the log has no clock, and comes after all that are.
        is_newer = mine.order > theirs.order if mine.clock else mine.moment >= theirs.moment
        return cls(own, other, is_newer, max(mine.moment, theirs.moment))

    @property
    def in_order(self) -> tuple[Statement, Statement]:
        """The newer and the older."""
        return (self.own, self.other) if self.own_is_newer else (self.other, self.own)

    def found(self, author: Author, clash: Clash | None, probability: float = 1.0) -> "Finding":
        return Finding(self.own, self.other, self.own_is_newer, self.since, author, clash, probability)


@dataclass(frozen=True, slots=True)
class Finding(Pairing):
    """Two statements clash or, with no `clash`, agree."""

    author: Author
    clash: Clash | None
    probability: float

    @property
    def is_sure(self) -> bool:
        return self.probability >= SURE

    def repeats_a_ruling(self, view: View) -> bool:
        """Return whether the two memories have a ruling of the same or a higher authority."""
        ruling = _ruling(view, self)
        return (
            ruling is not None
            and ruling.author.rank >= self.author.rank
            and self.since <= self.in_order[0].mention.moment
        )


@dataclass(slots=True)
class Comparison:
    """At most one finding for each other memory, and what kept the comparison from being complete."""

    findings: dict[str, Finding] = field(default_factory=dict)
    degraded: str | None = None

    def add(self, finding: Finding) -> None:
        key = finding.other.mention.atom.id
        self.findings[key] = max(self.findings.get(key, finding), finding, key=_weight)


@dataclass(frozen=True, slots=True)
class _Candidate:
    pair: Pairing
    similarity: float


def by_rules(view: View, mention: Mention) -> Comparison:
    """Compare with the memories that share its words. It needs no model."""
    found = Comparison()
    for own in [each for each in statements(mention) if may_correct(each.text)][:_WHILE_WAITING]:
        for other in neighbours(view, own, None):
            _apply_rules(found, Pairing.of(view, own, other), as_claim=False)
    return found


def claim_by_rules(view: View, claim: Statement) -> Comparison:
    """Compare a claim with the memories that share its words, outdated ones too. It needs no model."""
    found = Comparison()
    for other in neighbours(view, claim, None, outdated=True):
        _apply_rules(found, Pairing.of(view, claim, other), as_claim=True)
    return found


async def compare(view: View, models: VaultModels, mention: Mention, *, waiting: bool) -> Comparison:
    """Compare by rules, and by the judge on the nearest pairs: a few if a caller is `waiting`, and else all of them.

    Where a model is not there, a waiting caller gets the rules' findings and the cause; otherwise ModelError is raised.
    """
    found, owns = Comparison(), statements(mention)[: _WHILE_WAITING if waiting else None]
    if not owns:
        return found
    vectors: Sequence[Floats | None] = [None] * len(owns)
    with _degrading(found, waiting):
        vectors = await _vectors(view, models, owns)
    groups = []
    async for own, vector in paced(zip(owns, vectors, strict=True)):
        pairs = [Pairing.of(view, own, other) for other in neighbours(view, own, vector)]
        for pair in pairs:
            _apply_rules(found, pair, as_claim=False)
        groups.append([pair for pair in pairs if not _ruling(view, pair)])
    if not found.degraded:
        with _degrading(found, waiting):
            most = BEFORE_REPLY if waiting or mention.origin is not Origin.STORE else _MOST_PAIRS
            await _judge(view, models, (await _nearest(view, models, groups, found))[:most], found, waiting=waiting)
    return found


async def compare_again(view: View, models: VaultModels, mention: Mention, row: int) -> Finding | None:
    """Return what the judge finds between a mention and one atom. May raise ModelError."""
    found, passages = Comparison(), view.passages.passages_of(row)[:_MOST_PAIRS].tolist()
    groups = [
        [Pairing.of(view, own, other) for passage in passages for other in nearest_in(view, passage, own)]
        for own in statements(mention)[:_WHILE_WAITING]
    ]
    await _judge(view, models, (await _nearest(view, models, groups, found))[:BEFORE_REPLY], found, waiting=False)
    return next(iter(found.findings.values()), None)


@contextmanager
def _degrading(found: Comparison, waiting: bool) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        if not waiting:
            raise
        found.degraded = f"compared by the exact rules alone: {error}"


def _ruling(view: View, pair: Pairing) -> Ruling | None:
    own, other = (view.find(each.mention.atom.id) for each in (pair.own, pair.other))
    return None if own is None or other is None else view.ruling(own, other)


def _apply_rules(found: Comparison, pair: Pairing, *, as_claim: bool) -> None:
    new, old = pair.in_order
    clash = corrects(new.text, old.text) or (corrects(old.text, new.text) if as_claim else None)
    if not (clash or new.whole):  # A correction may span two sentences.
        clash = corrects(new.mention.atom.content, old.text)
    if clash and new.is_personal == old.is_personal:
        found.add(pair.found(Author.RULE, clash))
    elif bare(new.reading) == bare(old.reading):
        found.add(pair.found(Author.RULE, None))


async def _nearest(view: View, models: VaultModels, groups: list[list[Pairing]], found: Comparison) -> list[_Candidate]:
    """Return the pairs that are worth the judge's time, the nearest first. A group has those of one statement."""
    chosen: list[_Candidate] = []
    for group in groups:
        if pairs := [pair for pair in group if pair.other.mention.atom.id not in found.findings]:
            vector, *theirs = await _vectors(view, models, [pairs[0].own, *(pair.other for pair in pairs)])
            assert models.shared.space
            similarities = models.shared.space.similarity(np.array(theirs) @ vector)
            # One that tells of a change has probably made something outdated, so more is looked at.
            reach = 2 if pairs[0].own.tells_of_change else 1
            floor = max(_NEAR, similarities.max() - reach * _NEARLY_AS_NEAR)
            nearest = np.argsort(-similarities, kind="stable")[: reach * _FOR_EACH_STATEMENT].tolist()
            near = [each for each in nearest if similarities[each] >= floor]
            chosen += (_Candidate(pairs[each], float(similarities[each])) for each in near)
    return sorted(chosen, key=lambda each: -each.similarity)


async def _judge(
    view: View, models: VaultModels, chosen: list[_Candidate], found: Comparison, *, waiting: bool
) -> None:
    readings = [(new.reading, old.reading) for new, old in (each.pair.in_order for each in chosen)]
    for each, odds in zip(chosen, await models.judge(readings, background=not waiting), strict=True):
        new, old = each.pair.in_order
        if odds.replaces >= _least_doubt(new, old, view.passages.size):
            found.add(each.pair.found(Author.JUDGE, clash_of(new.text, old.text), round(odds.replaces, 3)))
        elif odds.restates >= AGREES:
            found.add(each.pair.found(Author.JUDGE, None, round(odds.restates, 3)))


def _least_doubt(new: Statement, old: Statement, size: int) -> float:
    """Return the probability from which a clash counts.

    The more a vault holds, the likelier it is that the nearest memory is near by chance, so the odds that are asked for
    grow with its size, and further without a shared word or a cue of change. Talk is full of remarks that half sound
    like a clash.
    """
    one, other = new.mention.atom, old.mention.atom
    if cites(one, other) or cites(other, one):
        return SURE
    is_hinted = new.tells_of_change or any(len(term) > 1 for term in {*terms(new.text)} & {*terms(old.text)})
    odds = UNSURE / (1 - UNSURE) * max(1, min(size, _CROWD if is_hinted else 4 * _CROWD) / _FEW)
    return max(odds / (1 + odds), UNSURE_OF_TURNS if Kind.EPISODE in (one.kind, other.kind) else 0)


async def _vectors(view: View, models: VaultModels, some: Sequence[Statement]) -> list[Floats]:
    await models.shared.require(Role.EMBEDDER)
    await models.attach()
    index, known = view.passages, {}
    for each in some:
        # A memory of one sentence has its vector in the index.
        row = view.find(each.mention.atom.id) if each.reading == each.mention.atom.content else None
        if row is not None and index.vectors is not None and (vector := index.vectors.get(index.first[[row]])[0]).any():
            known[each.reading] = vector
    return await models.documents([each.reading for each in some], known)


def _weight(finding: Finding) -> tuple[bool, int, float]:
    return finding.clash is not None, finding.author.rank, finding.probability
