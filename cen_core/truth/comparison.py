"""Conflict detection: compares a mention with its neighbours, by the exact rules and then by the judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cen_core.domain.atom import Kind, Mention, Origin
from cen_core.domain.errors import ModelError
from cen_core.domain.records import Author, Clash
from cen_core.language.tokens import HAN, bare, pattern, terms
from cen_core.models.jobs import Pair, Role
from cen_core.state import embedding
from cen_core.state.columns import Floats
from cen_core.state.index import Index
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing
from cen_core.truth.citations import cites
from cen_core.truth.rules import clash_of, corrects, may_correct
from cen_core.truth.statements import Statement, neighbours, statements

# On the judge's probabilities; its model card says how they were chosen.
SURE = 0.97
UNSURE = 0.2
UNSURE_OF_TURNS = 0.5
AGREES = 0.5

BEFORE_REPLY = 3
"""How many pairs of sentences are judged while a caller waits, and for a turn or an import, which come in floods."""

_WHILE_WAITING = 8
"""How many statements of a long text are compared while a caller waits."""
_MOST_PAIRS = 24
_FOR_EACH_STATEMENT = 3
_NEAR = 0.15
_NEARLY_AS_NEAR = 0.22
_FEW, _CROWD = 8, 128
_RECENT = 4096


@dataclass(frozen=True, slots=True)
class Finding:
    """Two statements clash or, with no `clash`, agree."""

    own: Statement
    other: Statement
    author: Author
    clash: Clash | None
    probability: float = 1.0

    @property
    def is_sure(self) -> bool:
        return self.probability >= SURE

    @property
    def in_order(self) -> tuple[Statement, Statement]:
        """The newer and the older."""
        return _in_order(self.own, self.other)


@dataclass(slots=True)
class Comparison:
    """At most one finding for each other memory, and what kept the comparison from being complete."""

    findings: dict[str, Finding] = field(default_factory=dict)
    degraded: str | None = None

    def add(self, finding: Finding) -> None:
        key = finding.other.mention.atom.id
        self.findings[key] = max(self.findings.get(key, finding), finding, key=_weight)


@dataclass(frozen=True, slots=True)
class _Pair:
    own: Statement
    other: Statement
    similarity: float
    is_nearest: bool

    @property
    def caution(self) -> int:
        """How many times the judge's doubt counts.

        It takes some translations for changes. And a large vault offers it many lesser neighbours to be wrong about.
        """
        mine, theirs = (pattern(f"[{HAN}]").search(each.text) is None for each in (self.own, self.other))
        return 1 + (mine != theirs) + 2 * (not self.is_nearest)


def by_rules(index: Index, mention: Mention) -> Comparison:
    """Compare with the memories that share its words. It needs no model."""
    standing, found = Standing(index.ledger), Comparison()
    for own in [each for each in statements(mention) if may_correct(each.text)][:_WHILE_WAITING]:
        _apply_rules(found, own, neighbours(index, standing, own, None), as_claim=False)
    return found


async def compare(replica: Replica, mention: Mention, *, waiting: bool, as_claim: bool = False) -> Comparison:
    """Compare by rules, and by the judge on the nearest pairs: a few if a caller is `waiting`, and else all of them.

    A claim is compared with what held at its time, and with what was outdated by then. Where a model is not there, a
    waiting caller gets the rules' findings and the cause; otherwise ModelError is raised.
    """
    index, found, owns = replica.state.index, Comparison(), statements(mention)[: _WHILE_WAITING if waiting else None]
    if not owns or (as_claim and not len(index)):
        return found
    vectors: Sequence[Floats | None] = [None] * len(owns)
    try:
        vectors = list(await _vectors(replica, owns))
    except ModelError as error:
        if not waiting:
            raise
        found.degraded = f"compared by the exact rules alone: {error}"
    standing = Standing(index.ledger, mention.time if as_claim else None)
    row = None if as_claim else index.ledger.find(mention.atom.id)
    ruled = {index.ledger.atoms.ids[other] for other in standing.rulings(row)} if row is not None else set()
    groups = []
    for own, vector in zip(owns, vectors, strict=True):
        others = neighbours(index, standing, own, vector, outdated=as_claim)
        _apply_rules(found, own, others, as_claim=as_claim)
        groups.append((own, [other for other in others if other.mention.atom.id not in ruled]))
    try:
        if not found.degraded:
            pairs = await _nearest_pairs(replica, groups, found)
            most = BEFORE_REPLY if waiting or mention.origin is not Origin.STORE else _MOST_PAIRS
            await _judge(replica, pairs[:most], found, waiting=waiting)
    except ModelError as error:
        if not waiting:
            raise
        found.degraded = f"compared by the exact rules alone: {error}"
    return found


def _apply_rules(found: Comparison, own: Statement, others: list[Statement], *, as_claim: bool) -> None:
    for other in others:
        new, old = _in_order(own, other)
        clash = corrects(new.text, old.text) or (corrects(old.text, new.text) if as_claim else None)
        if not (clash or new.whole):  # A correction may span two sentences.
            clash = corrects(new.mention.atom.content, old.text)
        if clash and own.is_personal == other.is_personal:
            found.add(Finding(own, other, Author.RULE, clash))
        elif bare(own.reading) == bare(other.reading):
            found.add(Finding(own, other, Author.RULE, None))


async def _nearest_pairs(
    replica: Replica, groups: list[tuple[Statement, list[Statement]]], found: Comparison
) -> list[_Pair]:
    """Return the pairs that are worth the judge's time, the nearest first."""
    pairs: list[_Pair] = []
    for own, others in groups:
        others = [other for other in others if other.mention.atom.id not in found.findings]
        if others and replica.models.space:
            vector, *theirs = await _vectors(replica, [own, *others])
            similarities = replica.models.space.similarity(np.array(theirs) @ vector)
            # One that tells of a change has probably made something outdated, so more is looked at.
            reach = 2 if own.tells_of_change else 1
            floor = max(_NEAR, similarities.max() - reach * _NEARLY_AS_NEAR)
            nearest = np.argsort(-similarities, kind="stable")[: reach * _FOR_EACH_STATEMENT].tolist()
            near = [each for each in nearest if similarities[each] >= floor]
            pairs += (_Pair(own, others[each], float(similarities[each]), each == near[0]) for each in near)
    return sorted(pairs, key=lambda pair: -pair.similarity)


async def _judge(replica: Replica, pairs: list[_Pair], found: Comparison, *, waiting: bool) -> None:
    ordered = [_in_order(pair.own, pair.other) for pair in pairs]
    readings = [(new.reading, old.reading) for new, old in ordered]
    known = _recent(replica, Role.JUDGE, readings)
    if missing := [pair for pair in dict.fromkeys(readings) if pair not in known]:
        known |= _remember(
            replica, Role.JUDGE, missing, await replica.models.run(Role.JUDGE, missing, background=not waiting)
        )
    for pair, (new, old), reading in zip(pairs, ordered, readings, strict=True):
        own, other = pair.own, pair.other
        restates, _, replaces = known[reading].tolist()
        replaces **= pair.caution
        if replaces >= _least_doubt(new, old, len(replica.state.index)):
            found.add(Finding(own, other, Author.JUDGE, clash_of(new.text, old.text), round(replaces, 3)))
        elif restates >= AGREES:
            found.add(Finding(own, other, Author.JUDGE, None, round(restates, 3)))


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


async def _vectors(replica: Replica, some: Sequence[Statement]) -> list[Floats]:
    pairs = [("document", each.reading) for each in some]
    await replica.models.require(Role.EMBEDDER)
    await embedding.attach(replica, replica.state)
    known, index = _recent(replica, Role.EMBEDDER, pairs), replica.state.index
    for statement, pair in zip(some, pairs, strict=True):
        # A memory of one sentence has its vector in the index.
        row = index.ledger.find(statement.mention.atom.id) if pair[1] == statement.mention.atom.content else None
        if row is not None and index.vectors is not None and (vector := index.vectors.get(index.first[[row]])[0]).any():
            known.setdefault(pair, vector)
    if missing := [pair for pair in dict.fromkeys(pairs) if pair not in known]:
        known |= _remember(replica, Role.EMBEDDER, missing, await embedding.embed(replica, missing))
    return [known[pair] for pair in pairs]


def _recent(replica: Replica, role: Role, pairs: Sequence[Pair]) -> dict[Pair, Floats]:
    return {pair: replica.recent[role, pair] for pair in pairs if (role, pair) in replica.recent}


def _remember(replica: Replica, role: Role, pairs: Sequence[Pair], rows: Floats) -> dict[Pair, Floats]:
    if len(replica.recent) > _RECENT:
        replica.recent.clear()
    replica.recent.update(((role, pair), row) for pair, row in zip(pairs, rows, strict=True))
    return dict(zip(pairs, rows, strict=True))


def _in_order(own: Statement, other: Statement) -> tuple[Statement, Statement]:
    # One that is not yet in the log has no clock, and comes after all that are.
    mine, theirs = own.mention, other.mention
    is_newer = mine.order > theirs.order if mine.clock else mine.moment >= theirs.moment
    return (own, other) if is_newer else (other, own)


def _weight(finding: Finding) -> tuple[bool, int, float]:
    return finding.clash is not None, finding.author.rank, finding.probability
