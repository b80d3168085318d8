"""What a vault knows that a backup of it does not: what was erased since, and what was written."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cen_core.domain.atom import Mention
from cen_core.domain.clock import to_datetime
from cen_core.domain.records import Judgement, Record, Relation, Tombstone
from cen_core.domain.text import clip
from cen_core.storage.seam import Seam

_SHOWN, _SHOWN_BYTES = 5, 60


@dataclass(slots=True)
class Hindsight:
    erased: set[bytes] = field(default_factory=set)
    """The digests of the backup's records that have been erased."""
    atoms: set[str] = field(default_factory=set)
    """Those of the mentions among them."""
    records: list[Record] = field(default_factory=list)
    """The tombstones that the backup lacks, and what keeps outdated the memories that erased ones had replaced."""
    later: list[Mention] = field(default_factory=list)

    @property
    def dropped(self) -> str:
        """The mentions that the backup lacks, in words for a person. Empty if there are none."""
        latest = (
            f"{to_datetime(each.learned, each.tzinfo):%Y-%m-%d %H:%M} {clip(each.atom.content, _SHOWN_BYTES)!r}"
            for each in self.later[-_SHOWN:]
        )
        return f"{len(self.later)} memories that the backup lacks, the latest being: {'; '.join(latest)}" * bool(
            self.later
        )


async def hindsight(backup: Seam, vaults: Sequence[Seam], replaced: Seam | None) -> Hindsight:
    """Hold a backup against the vaults that may know of later erasures, one of which it may be about to replace."""
    found, erased, held, marks = Hindsight(), set[bytes](), set[bytes](), list[tuple[bytes, Record]]()
    for vault in vaults:
        async with vault.log.database.reading() as session:
            erased |= await vault.log.erased(session)
        marks += [(digest, each) async for _, digest, each in vault.scan() if isinstance(each, Tombstone | Judgement)]
    buried = {mention for _, each in marks if isinstance(each, Tombstone) for mention in each.mentions}
    async for _, digest, record in backup.scan():
        held.add(digest)
        if digest in erased or (isinstance(record, Mention) and record.id in buried):
            found.erased.add(digest)
            found.atoms.update([record.atom.id] if isinstance(record, Mention) else ())
    for digest, each in dict(marks).items():
        is_lasting = isinstance(each, Judgement) and each.relation is Relation.REPLACES and each.new in buried
        found.records += [each] if digest not in held and (is_lasting or isinstance(each, Tombstone)) else []
    if replaced:
        found.later = [
            each async for _, digest, each in replaced.scan() if isinstance(each, Mention) and digest not in held
        ]
    return found
