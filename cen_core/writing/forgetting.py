"""Retracting, restoring and erasing. Erasure is the one exception to a log that only grows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from cen_core.domain.atom import Mention, Origin, Tier
from cen_core.domain.errors import InputError
from cen_core.domain.records import (
    DERIVED_FROM,
    QUOTES,
    Judgement,
    Link,
    Record,
    Reflection,
    Relation,
    Retraction,
    Review,
    Strength,
    Tombstone,
)
from cen_core.domain.replies import Forgotten, Memory
from cen_core.language.tokens import terms
from cen_core.state.index import Index
from cen_core.state.ledger import Ledger
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing

_SHOWN = 10
_SAME_WORDS = 0.6
_RARE = 3


async def retract(replica: Replica, ids: Sequence[str], *, restore: bool) -> Forgotten:
    """Withdraw atoms or, with `restore`, make retracted or replaced ones current again."""
    async with replica.writing:
        ledger = (await replica.current()).ledger
        rows = list(dict.fromkeys(ledger.require(each, "ids") for each in ids))
        standing = Standing(ledger)
        losers = [ledger.atoms.ids[loser] for row in rows for loser in standing.status(row).replaces]
        named = [ledger.atoms.ids[row] for row in rows]
        ledger = (await replica.append([Retraction(atom=each, restore=restore) for each in named])).ledger
    standing = Standing(ledger)
    current = [
        each for each in (*named, *losers) if (row := ledger.find(each)) is not None and standing.status(row).current
    ]
    if not restore:
        return Forgotten(retracted=named, revived=list(dict.fromkeys(current)))
    notes = [
        f"{each} has expired: store it again, with a later `expires` or none" for each in named if each not in current
    ]
    return Forgotten(restored=[each for each in named if each in current], notes=notes)


async def erase(replica: Replica, ids: Sequence[str], *, protect: bool) -> Forgotten:
    """Drop these atoms' texts, under any kind or speaker, and all that derives from them.

    With `protect`, raise InputError if one is a self memory or a rule.
    """
    async with replica.writing:
        while True:
            ledger = (await replica.current()).ledger
            texts = {ledger.atom(ledger.require(each, "ids")).content for each in ids}
            if doomed := await _purge(replica, texts, (), protect=protect):
                break
        index = await replica.current()
    notes = ["backups and exports that were made before still hold it"]
    erased = [atom for atom in doomed.atoms if ledger.find(atom) is not None]
    return Forgotten(erased=erased, still_mentioned_in=_holding(index, texts), notes=notes)


async def honour_tombstones(replica: Replica) -> None:
    """Erase here what was erased elsewhere: the mentions that are both in this log and named by a tombstone."""
    async with replica.writing:
        while not await _purge(replica, (), (await replica.current()).ledger.tombstones, protect=False):
            pass
        await replica.current()


@dataclass(slots=True)
class _Doomed:
    positions: list[int] = field(default_factory=list)
    mentions: dict[str, None] = field(default_factory=dict)
    atoms: dict[str, None] = field(default_factory=dict)


async def _purge(
    replica: Replica, texts: Collection[str], mentions: Collection[str], *, protect: bool
) -> _Doomed | None:
    """Return what was erased, or None if the log grew meanwhile and nothing was."""
    seam, state = await replica.created(), replica.state
    seen, ledger = state.position, state.index.ledger
    doomed, spared = _Doomed(), set()
    # The log itself is read, since it also holds what an undo has taken out of the ledger.
    sources: list[tuple[str, str]] = []
    made: list[tuple[int, str, str]] = []
    others: list[tuple[int, Record]] = []
    async for position, _, record in seam.scan():
        if not isinstance(record, Mention):
            others.append((position, record))
        if isinstance(record, Link) and record.relation in (DERIVED_FROM, QUOTES):
            sources.append((record.source, record.target))
        elif isinstance(record, Mention) and (record.atom.content in texts or record.id in mentions):
            if protect and record.atom.kind.tier is Tier.SELF:
                raise InputError(
                    f"`ids`: {record.atom.id} is a self memory or a rule, which only the user may erase, with"
                    " `cen-memory forget --erase` or on the page. It can be retracted."
                )
            _doom(doomed, position, record.id, record.atom.id)
        elif isinstance(record, Mention) and record.origin is Origin.SLEEP:
            made.append((position, record.id, record.atom.id))
        elif isinstance(record, Mention) and mentions:
            spared.add(record.atom.id)
    while derived := {source for source, target in sources if target in doomed.atoms} & {each[2] for each in made}:
        for each in made:
            if each[2] in derived:
                _doom(doomed, *each)
        made = [each for each in made if each[2] not in derived]
    if not doomed.positions:
        return doomed
    gone = doomed.atoms.keys() - spared  # An atom that was stored again after its erasure stays.
    # What a retracted memory had replaced is current again, and must stay so.
    standing = Standing(ledger)
    rows = [row for row in map(ledger.find, gone) if row is not None and standing.status(row).retracted]
    void = {mention.id for row in rows for mention in ledger.mentions_of(row)}
    for position, record in others:
        if _names(record, gone, doomed.mentions) or (isinstance(record, Judgement) and record.new in void):
            doomed.positions.append(position)
    add: list[Record] = [*_lasting(ledger, gone)]
    if unblocked := tuple(each for each in doomed.mentions if each not in ledger.tombstones):
        add.append(Tombstone(mentions=unblocked, passed_on=not texts))
    if not await seam.erase(doomed.positions, list(gone), add, seen):
        return None
    for atom in gone:
        replica.activity.retrieved.pop(atom, None)
    return doomed


def _doom(doomed: _Doomed, position: int, mention: str, atom: str) -> None:
    doomed.positions.append(position)
    doomed.mentions[mention] = doomed.atoms[atom] = None


def _names(record: Record, atoms: Collection[str], mentions: Collection[str]) -> bool:
    """Return whether a record holds the id of an erased atom, which would confirm a guess at its text."""
    match record:
        case Link():
            return record.source in atoms or record.target in atoms
        case Retraction() | Strength():
            return record.atom in atoms
        case Reflection():
            return any(each in atoms for each in (record.refused, *record.against))
        case Review():
            return record.mention in mentions
    return False


def _lasting(ledger: Ledger, atoms: Collection[str]) -> list[Judgement]:
    """Return what keeps replaced memories outdated once their replacement, and its `about` key, is gone."""
    standing, found = Standing(ledger), []
    for row in map(ledger.find, atoms):
        if row is not None and not standing.status(row).retracted:
            for loser in standing.status(row).replaces:
                ruling = standing.rulings(row)[loser]
                new, old, time = ledger.latest(row).id, ledger.latest(loser).id, standing.takes_effect(row)
                found.append(Judgement(new=new, old=old, relation=Relation.REPLACES, author=ruling.author, time=time))
    return found


def _holding(index: Index, texts: Collection[str]) -> list[Memory]:
    """Return the memories that hold most of an erased text's words, or one of its rarest."""
    rows: dict[int, None] = {}
    for text in texts:
        own = list(dict.fromkeys(terms(text)))
        postings = index.words.find(own, commonest=0)
        weights = dict(zip(own, postings.idf.tolist(), strict=True))
        rare = {term for term, holding in zip(own, postings.holding, strict=True) if holding <= _RARE and len(term) > 1}
        for row in index.words.best(own, 4 * _SHOWN):
            held = weights.keys() & terms(index.text(row))
            if held & rare or sum(weights[term] for term in held) >= _SAME_WORDS * postings.idf.sum():
                rows[int(index.atom[row])] = None
    return [Memory.of(index.ledger.latest(row), index.zone) for row in list(rows)[:_SHOWN]]
