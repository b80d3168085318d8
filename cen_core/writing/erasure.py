"""What must go with an erased text. Erasure is the one exception to a log that only grows."""

from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import NamedTuple

from cen_core.domain.atom import Mention
from cen_core.domain.pacing import paced
from cen_core.domain.records import PROVENANCE, Judgement, Link, Record, Relation, Tombstone, atoms_named
from cen_core.state.catalogue import Logged
from cen_core.state.view import View


class Step(NamedTuple):
    """The positions to empty, the atoms whose vectors go, and the records that take their place."""

    positions: list[int]
    atoms: list[str]
    records: list[Record]


Find = Callable[[View], Awaitable[list[Logged]]]


class Erasure:
    """`find` gives the mentions to erase. One that is `passed_on` only carries out another.

    The records at the positions in `also` go too, and the mentions that it `blocks` may never come. `instead` gives
    what takes the place of the erased mentions, in the same write.
    """

    def __init__(
        self,
        find: Find,
        *,
        passed_on: bool = False,
        also: Collection[int] = (),
        blocks: Collection[str] = (),
        instead: Callable[[View, list[Mention]], list[Record]] = lambda *_: [],
    ) -> None:
        self._find, self._passed_on, self._also, self._blocks, self._instead = find, passed_on, also, blocks, instead
        self.atoms: dict[str, None] = {}
        """Those that have lost a mention that counted."""
        self._gone: set[str] = set()

    async def plan(self, view: View, end: int | None, fingerprint: Callable[[str], str]) -> Step:
        """Return what is left to do, of the mentions up to position `end` or of all."""
        doomed = {each.position: each.mention for each in await self._find(view) if end is None or each.position <= end}
        successors = self._instead(view, list(doomed.values()))
        while derived := await _derived(view, doomed, self._gone):
            doomed |= derived
        mentions, atoms = {each.id for each in doomed.values()}, {each.atom.id: None for each in doomed.values()}
        self.atoms |= {atom: None for atom in atoms if view.find(atom) is not None}
        # An atom that was stored again after its erasure on another device stays.
        rows = {atom: view.find(atom) for atom in (*atoms, *self._gone)}
        self._gone = {
            atom for atom, row in rows.items() if row is None or mentions >= {each.id for each in view.mentions(row)}
        }
        leaving = [row for atom in self._gone if (row := rows[atom]) is not None]
        positions = {*doomed, *(self._also if end is None else ())}
        async for atom in paced(self._gone):
            positions.update(at for at, record in view.catalogue.naming(atom) if atom in atoms_named(record))
        # What a retracted memory had replaced is current again, and must stay so.
        async for mention in paced(
            [each.id for row in leaving if view.is_retracted(row) for each in view.mentions(row)]
        ):
            named = view.catalogue.naming(mention)
            positions.update(at for at, record in named if isinstance(record, Judgement) and record.new == mention)
        records: list[Record] = [*_lasting(view, leaving)]
        if unblocked := tuple(sorted(each for each in {*mentions, *self._blocks} if not view.was_erased(each))):
            texts = set() if self._passed_on else {fingerprint(each.atom.content) for each in doomed.values()}
            records.append(Tombstone(mentions=unblocked, passed_on=self._passed_on, texts=tuple(sorted(texts))))
        return Step(sorted(positions), sorted(self._gone), [*records, *successors])


async def by_ids(mentions: Collection[str], view: View) -> list[Logged]:
    return view.catalogue.with_ids(mentions)


async def _derived(view: View, doomed: dict[int, Mention], gone: Collection[str]) -> dict[int, Mention]:
    """Return the further mentions that were made from these, or from the atoms that an earlier pass took."""
    if not (doomed or gone):
        return {}
    if not (candidates := [each for each in view.catalogue.derived() if each.position not in doomed]):
        return {}
    mentions, made = {each.id for each in doomed.values()}, set[str]()
    async for atom in paced({*gone, *(each.atom.id for each in doomed.values())}):
        links = (record for _, record in view.catalogue.naming(atom) if isinstance(record, Link))
        made.update(link.source for link in links if link.relation in PROVENANCE and link.target == atom)
    return {
        position: mention
        for position, mention in candidates
        if mention.atom.id in made
        or ((source := mention.derived and mention.derived.mention) and (source in mentions or view.was_erased(source)))
    }


def _lasting(view: View, rows: Collection[int]) -> Iterable[Judgement]:
    """Yield what keeps replaced memories outdated once their replacement, and its `about` key, is gone."""
    for row in rows:
        if (since := view.takes_effect(row)) is None or view.is_retracted(row):
            continue
        for loser in view.replaced_by_it(row):
            if loser not in rows and (ruling := view.ruling(row, loser)):
                new, old, author = view.latest(row).id, view.latest(loser).id, ruling.author
                model = ruling.judgement.model if ruling.judgement else None
                yield Judgement(new=new, old=old, relation=Relation.REPLACES, author=author, time=since, model=model)
