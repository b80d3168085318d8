"""Finds records that were altered, forged or cut out since their writers signed them."""

from collections.abc import AsyncIterator, Collection, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from cen_core.domain.errors import InputError
from cen_core.storage.chain import Row, Run, is_intact, writer_id
from cen_core.storage.database import Session
from cen_core.storage.seam import Seam


class Fault(StrEnum):
    """What can be wrong with some records. The value finishes the sentence."""

    ALTERED = "altered: the content is not what was signed"
    UNSIGNED = "forged or altered: the signature does not hold"
    STRANGER = "signed by a writer that this device has not accepted"
    MISSING = "cut out"
    ORPHANED = "written after records that are no longer there"
    EMPTIED = "emptied, although no writer erased it"
    REVIVED = "erased, but its content is there"
    REPEATED = "a second copy of earlier records"


class Finding(NamedTuple):
    first: int
    last: int
    fault: Fault
    writer: str = ""

    def __str__(self) -> str:
        records = f"Record {self.first}" if self.first == self.last else f"Records {self.first} to {self.last}"
        return f"{records}: {self.fault}{f' ({self.writer})' if self.writer else ''}."


@dataclass(slots=True)
class Audit:
    records: int = 0
    erased: int = 0
    writers: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


class Checked(NamedTuple):
    """A stored run, unsealed, and what is wrong within it."""

    run: Run
    findings: list[Finding]
    first: int
    last: int


async def audit(seam: Seam) -> Audit:
    """Check every record of the vault as of one moment. Nothing is written."""
    report, seen = Audit(), {b""}
    async with seam.log.database.reading(snapshot=True) as session:
        end, reached = (await seam.log.current(session)).position, 0
        writers, erased = await seam.log.writers(session), await seam.log.erased(session)
        async for run, findings, first, last in checked_runs(seam, session, writers, erased):
            if first > reached + 1:
                report.findings.append(Finding(reached + 1, first - 1, Fault.MISSING))
            elif run.parent not in seen:
                report.findings.append(Finding(first, last, Fault.ORPHANED))
            if run.id in seen:
                report.findings.append(Finding(first, last, Fault.REPEATED))
            report.findings += findings
            report.findings += (
                Finding(position, position, Fault.REVIVED)
                for position, row in enumerate(run.rows, first)
                if row.digest in erased and row.payload is not None
            )
            report.records += len(run.rows)
            report.erased += sum(row.is_emptied for row in run.rows)
            seen.add(run.id)
            reached = last
    if reached < end:
        report.findings.append(Finding(reached + 1, end, Fault.MISSING))
    report.writers = sorted(writer_id(key).hex() for key in writers)
    report.findings = list(_joined(report.findings))
    return report


async def trust(seam: Seam, writer: str) -> None:
    """Accept a writer that an audit named, such as this device before it lost its key, or another server."""
    async with seam.log.locked() as (session, _):
        keys = {writer_id(key).hex(): key for key in await seam.log.writers(session)}
        if writer not in keys:
            raise InputError(f"The vault has no writer {writer!r}.")
        await seam.log.vouch(session, keys[writer])


async def checked_runs(
    seam: Seam, session: Session, writers: dict[bytes, bool], erased: Collection[bytes], *span: int
) -> AsyncIterator[Checked]:
    """Yield the runs of the whole log or, with `span`, those past one position up to another."""
    keys = {writer_id(key): key for key in writers}
    async for stored in _runs(seam.log.rows(session, *span)):
        rows, findings, first, last = [], [], stored[0][0], stored[-1][0]
        for position, row in stored:
            rows.append(_unsealed(row, seam))
            if not is_intact(rows[-1]):
                findings.append(Finding(position, position, Fault.ALTERED))
            elif row.is_emptied and row.digest not in erased:
                findings.append(Finding(position, position, Fault.EMPTIED))
        run = Run(keys.get(rows[-1].writer, b""), rows)
        if not run.is_signed():
            findings.append(Finding(first, last, Fault.UNSIGNED))
        elif not writers[run.public_key]:
            findings.append(Finding(first, last, Fault.STRANGER, rows[-1].writer.hex()))
        yield Checked(run, findings, first, last)


async def _runs(rows: AsyncIterator[tuple[int, Row]]) -> AsyncIterator[list[tuple[int, Row]]]:
    """Split the rows after each signature, and at each gap."""
    run: list[tuple[int, Row]] = []
    async for position, row in rows:
        if run and (run[-1][1].signature is not None or run[-1][0] != position - 1):
            yield run
            run = []
        run.append((position, row))
    if run:
        yield run


def _unsealed(row: Row, seam: Seam) -> Row:
    try:
        return row if row.payload is None else row._replace(payload=seam.cipher.open(row.payload, row.digest))
    except ValueError:
        return row._replace(payload=b"")  # Has no salt, so it matches no digest.


def _joined(findings: list[Finding]) -> Iterator[Finding]:
    """Yield the findings, with neighbours of one kind as one."""
    last = None
    for finding in findings:
        if last and (last.last + 1, last.fault, last.writer) == (finding.first, finding.fault, finding.writer):
            last = last._replace(last=finding.last)
        else:
            if last:
                yield last
            last = finding
    if last:
        yield last
