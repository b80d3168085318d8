"""Conflict detection: compares a mention with its neighbours, by the exact rules and then by the models."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from cen_core.domain.arrays import Floats
from cen_core.domain.atom import Kind, Mention, Origin
from cen_core.domain.claims import Sort, Span, overlap
from cen_core.domain.errors import ModelError
from cen_core.domain.pacing import paced
from cen_core.domain.records import Author, Clash
from cen_core.domain.settings import Role
from cen_core.language.tokens import bare, terms
from cen_core.models.judging import AGREES, ARBITER_SURE, SURE, UNSURE, UNSURE_OF_TURNS
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import Ruling, View
from cen_core.truth.citations import cites
from cen_core.truth.claims import AGENDA, validity_of
from cen_core.truth.occasions import share_an_occasion, share_no_word
from cen_core.truth.rules import clash_of, corrects, may_correct
from cen_core.truth.statements import Statement, nearest_in, neighbours, news, sentences_of
from cen_core.truth.timing import is_said_behind, overrules_from

BEFORE_REPLY = 3
"""How many pairs are judged while a caller waits, and for an import, which comes in floods."""

_WHILE_WAITING = 8
"""How many statements of a long text are compared while a caller waits."""
_MOST_PAIRS = {Origin.STORE: 24, Origin.TURN: 16}
_PASSAGES = 24
_FOR_EACH_STATEMENT = 3
_NEAR = 0.15
_NEARLY_AS_NEAR = 0.22
_FEW, _CROWD = 8, 128
_CLOSES = 0.15
"""What a task gains in nearness to a claim that something is done or dropped."""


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
        newer = own if is_newer else other
        begins = validity_of(newer.mention, newer.text, newer.sort).since
        return cls(own, other, is_newer, max(mine.moment, theirs.moment, begins))

    @property
    def in_order(self) -> tuple[Statement, Statement]:
        """The newer and the older."""
        return (self.own, self.other) if self.own_is_newer else (self.other, self.own)

    @property
    def is_for_the_judge(self) -> bool:
        """The judge knows stored one-line facts best, and the arbiter conversation, parts of texts and tasks."""
        new, old = self.in_order
        is_plain = new.mention.atom.kind is not Kind.EPISODE or (new.whole and not new.mention.atom.is_assistant_turn)
        is_a_fact = old.mention.atom.kind is not Kind.EPISODE and old.sort not in AGENDA
        return is_plain and is_a_fact and (old.whole or old.sort is None)

    def ruling(self, view: View) -> Ruling | None:
        """Return what counts between the older statement and the newer memory."""
        new, old = self.in_order
        new_row, old_row = (view.find(each.mention.atom.id) for each in (new, old))
        return None if new_row is None or old_row is None else view.ruling(old_row, new_row, old.span)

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
        return self.probability >= (SURE if self.is_for_the_judge else ARBITER_SURE)

    def repeats_a_ruling(self, view: View) -> bool:
        """Return whether the two memories have a ruling of the same or a higher authority."""
        ruling = self.ruling(view)
        return (
            ruling is not None
            and ruling.author.rank >= self.author.rank
            and self.since <= self.in_order[0].mention.moment
        )


@dataclass(slots=True)
class Comparison:
    """At most one finding for each other memory and older statement, and what kept them from being complete."""

    _findings: dict[tuple[str, Span | None], Finding] = field(default_factory=dict)
    degraded: str | None = None

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def add(self, finding: Finding) -> None:
        key = finding.other.mention.atom.id, finding.in_order[1].span
        self._findings[key] = max(self._findings.get(key, finding), finding, key=_weight)

    def covers(self, pair: Pairing) -> bool:
        other, span = pair.other.mention.atom.id, pair.in_order[1].span
        return any(atom == other and overlap(span, known) for atom, known in self._findings)


@dataclass(frozen=True, slots=True)
class _Candidate:
    pair: Pairing
    similarity: float


def by_rules(view: View, mention: Mention) -> Comparison:
    """Compare with the memories that share its words. It needs no model."""
    found = Comparison()
    for own in [each for each in sentences_of(mention) if may_correct(each.text)][:_WHILE_WAITING]:
        _apply_rules(found, _pairs(view, own, neighbours(view, own, None), by_claims=False), as_claim=False)
    return found


def claim_by_rules(view: View, claim: Statement) -> Comparison:
    """Compare a claim with the memories that share its words, outdated ones too. It needs no model."""
    found = Comparison()
    _apply_rules(
        found, _pairs(view, claim, neighbours(view, claim, None, for_a_claim=True), by_claims=False), as_claim=True
    )
    return found


async def compare(view: View, models: VaultModels, mention: Mention, *, waiting: bool) -> Comparison:
    """Compare by rules, and by a model on the nearest pairs: a few if a caller is `waiting`, and else all of them.

    Where a model is not there, a waiting caller gets the rules' findings and the cause; otherwise ModelError is raised.
    """
    tags = not waiting and models.tagger.is_usable
    if tags and (row := view.find(mention.atom.id)) is not None:
        await models.tagger.tag(np.array([row]), background=True)
    found, owns = Comparison(), news(view, mention)[: _WHILE_WAITING if waiting else None]
    if not owns:
        return found
    vectors: Sequence[Floats | None] = [None] * len(owns)
    with _degrading(found, waiting):
        vectors = await _vectors(view, models, owns)
    groups = []
    async for own, vector in paced(zip(owns, vectors, strict=True)):
        near = neighbours(view, own, vector)
        if tags:
            await models.tagger.tag(np.unique(view.passages.atom[near]), background=True)
        if not mention.atom.is_assistant_turn:
            _apply_rules(found, _pairs(view, own, near, by_claims=False), as_claim=False)
        groups.append([pair for pair in _pairs(view, own, near, by_claims=True) if not pair.ruling(view)])
    if not found.degraded:
        with _degrading(found, waiting):
            most = BEFORE_REPLY if waiting else _MOST_PAIRS.get(mention.origin, BEFORE_REPLY)
            await _judge(view, models, (await _nearest(view, models, groups, found))[:most], found, waiting=waiting)
    return found


async def compare_again(view: View, models: VaultModels, mention: Mention, row: int) -> Finding | None:
    """Return what the models find between a mention and one atom. May raise ModelError."""
    found, passages = Comparison(), view.passages.passages_of(row)[:_PASSAGES].tolist()
    groups = [_pairs(view, own, passages, by_claims=True) for own in news(view, mention)[:_WHILE_WAITING]]
    await _judge(view, models, (await _nearest(view, models, groups, found))[:BEFORE_REPLY], found, waiting=False)
    return max(found.findings, key=_weight, default=None)


def _pairs(view: View, own: Statement, passages: Sequence[int], *, by_claims: bool) -> list[Pairing]:
    held = (
        each for each in passages if view.status(int(view.passages.atom[each])).latest
    )  # None was erased meanwhile.
    return [Pairing.of(view, own, other) for each in held for other in nearest_in(view, each, own, by_claims=by_claims)]


@contextmanager
def _degrading(found: Comparison, waiting: bool) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        if not waiting:
            raise
        found.degraded = f"compared by the exact rules alone: {error}"


def _apply_rules(found: Comparison, pairs: Sequence[Pairing], *, as_claim: bool) -> None:
    for pair in pairs:
        new, old = pair.in_order
        clash = corrects(new.text, old.text) or (corrects(old.text, new.text) if as_claim else None)
        if not (clash or new.whole):  # A correction may span two sentences.
            clash = corrects(new.mention.atom.content, old.text)
        if clash and new.is_personal == old.is_personal:
            found.add(pair.found(Author.RULE, clash))
        elif bare(new.reading) == bare(old.reading):
            found.add(pair.found(Author.RULE, None))


async def _nearest(view: View, models: VaultModels, groups: list[list[Pairing]], found: Comparison) -> list[Pairing]:
    """Return the pairs that are worth a model's time, the nearest first. A group has those of one statement."""
    chosen: list[_Candidate] = []
    for group in groups:
        if pairs := [pair for pair in group if not found.covers(pair)]:
            own = pairs[0].own
            vector, *theirs = await _vectors(view, models, [own, *(pair.other for pair in pairs)])
            assert models.shared.space
            similarities = models.shared.space.similarity(np.array(theirs) @ vector).tolist()
            closes = _CLOSES * (own.sort in (Sort.DONE, Sort.DROPPED))
            scored = [
                _Candidate(pair, similarity + closes * (pair.other.sort in AGENDA))
                for pair, similarity in zip(pairs, similarities, strict=True)
            ]
            # A note's own turn is the nearest of all, and must not crowd out what it changes.
            copies = [each for each in scored if share_an_occasion(own.mention, each.pair.other.mention)]
            chosen += _leading(copies, 1, _NEARLY_AS_NEAR)
            # One that tells of a change has probably made something outdated, so more is looked at.
            reach = 2 if own.tells_of_change else 1
            others = [each for each in scored if each not in copies]
            chosen += _leading(others, reach * _FOR_EACH_STATEMENT, reach * _NEARLY_AS_NEAR)
    return [each.pair for each in sorted(chosen, key=lambda each: -each.similarity)]


def _leading(candidates: list[_Candidate], count: int, gap: float) -> list[_Candidate]:
    best = sorted(candidates, key=lambda each: -each.similarity)[:count]
    return [each for each in best if each.similarity >= max(_NEAR, best[0].similarity - gap)]


async def _judge(view: View, models: VaultModels, chosen: list[Pairing], found: Comparison, *, waiting: bool) -> None:
    plain = [pair for pair in chosen if pair.is_for_the_judge]
    judged = dict(zip(plain, await models.judge(_readings(plain), background=not waiting), strict=True))
    # The arbiter also sees changes that the judge does not. A caller does not wait for that.
    rest = [pair for pair in chosen if pair not in judged or judged[pair].is_finding or not waiting]
    arbitrated = dict(zip(rest, await models.arbitrate(_readings(rest), background=not waiting), strict=True))
    for pair in chosen:
        (new, old), odds, least = pair.in_order, judged.get(pair) or arbitrated[pair], UNSURE_OF_TURNS
        if pair in judged:
            odds = odds.raised_by(arbitrated[pair]) if pair in arbitrated else odds
            least = _least_doubt(new, old, view.passages.size)
        elif share_no_word(new.text, old.text):
            odds = odds.with_no_word_in_common()
        if odds.replaces >= (SURE if _is_citation(pair) else least):
            found.add(pair.found(Author.JUDGE, clash_of(new.text, old.text), round(odds.replaces, 3)))
        elif odds.restates >= AGREES:
            found.add(pair.found(Author.JUDGE, None, round(odds.restates, 3)))


def _readings(pairs: list[Pairing]) -> list[tuple[str, str]]:
    return [(new.reading, old.reading) for new, old in (pair.in_order for pair in pairs)]


def _is_citation(pair: Pairing) -> bool:
    one, other = pair.own.mention.atom, pair.other.mention.atom
    return cites(one, other) or cites(other, one)


def _least_doubt(new: Statement, old: Statement, size: int) -> float:
    """Return the judge's probability from which a clash counts.

    The more a vault holds, the likelier it is that the nearest memory is near by chance, so the odds that are asked for
    grow with its size, and further without a shared word or a cue of change.
    """
    is_hinted = new.tells_of_change or any(len(term) > 1 for term in {*terms(new.text)} & {*terms(old.text)})
    odds = UNSURE / (1 - UNSURE) * max(1, min(size, _CROWD if is_hinted else 4 * _CROWD) / _FEW)
    return max(odds / (1 + odds), UNSURE_OF_TURNS if new.mention.atom.kind is Kind.EPISODE else 0)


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
