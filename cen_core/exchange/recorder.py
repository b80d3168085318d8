"""Hands what a reader finds to the `Writer`, a few hundred at a time, and counts what came of it."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from cen_core.domain.atom import Atom, Kind, Mention, Origin, person
from cen_core.domain.inputs import MAX_CONTENT, MAX_NAME
from cen_core.domain.pacing import paced
from cen_core.domain.records import Holding, Link, Record, Tombstone, renamed
from cen_core.domain.reports import Imported, Skipped
from cen_core.domain.text import plain
from cen_core.exchange.dates import OffsetTime
from cen_core.exchange.formats.own import fingerprint
from cen_core.exchange.found import Found, Notice, Saying, Skip, Tie
from cen_core.writing.intake import forbidden, masked_label, part_id
from cen_core.writing.transaction import Transaction
from cen_core.writing.turns import ERASED
from cen_core.writing.writer import Writer

_STEP_ITEMS = 500
_STEP_CHARACTERS = 500_000
_EXAMPLES = 5

_R = TypeVar("_R", bound=Record)


def count_skip(report: Imported, skip: Skip, file: str = "") -> None:
    skipped = report.skipped.setdefault(skip.reason, Skipped(faulty=skip.faulty))
    skipped.count += 1
    if (skip.where or skip.faulty) and len(skipped.places) < _EXAMPLES:
        skipped.places.append(plain(", ".join(filter(None, (file, skip.where)))))


class Recorder:
    """Each step is one transaction, so an import that is interrupted leaves a sound vault and can be run again."""

    def __init__(
        self, writer: Writer, report: Imported, origin: Origin, batch: str | None, speakers: Mapping[str, str]
    ) -> None:
        self._writer, self._report, self._origin, self._batch = writer, report, origin, batch
        self._speakers = {person(old): new for old, new in speakers.items()}
        self._file = ""
        self._unwritten: dict[str, str] = {}
        """The atom of each mention that is decided on and not yet in the vault."""
        self._links: set[tuple[str, str, str]] = set()
        self._held: set[str] | None = None
        """The fingerprint of each record other than a mention, once a record of our own export has come."""
        self._changed: dict[str, str] = {}
        """The atoms of our own export that a mask or a speaker's new name made into others."""
        self._shared: list[str] = []
        self.speakers_seen: set[str] = set()
        self.facts_seen: set[str] = set()
        """The mention of each, new or known."""

    async def record(self, found: Iterable[Found], file: str = "", stepped: Callable[[], None] = lambda: None) -> None:
        """Write all that is found. If reading raises, what came before is written first."""
        self._file = file
        step: list[Found] = []
        size = 0
        try:
            async for each in paced(found):
                step.append(each)
                size += _size(each)
                if len(step) >= _STEP_ITEMS or size >= _STEP_CHARACTERS:
                    full, step, size = step, [], 0
                    await self._step(full)
                    stepped()
        finally:
            await self._step(step)

    async def _step(self, step: list[Found]) -> None:
        if not step:
            return
        async with self._writer.transaction(self._batch, dry_run=self._report.dry_run) as writes:
            if self._held is None and any(isinstance(each, Record) for each in step):
                self._held = {
                    fingerprint(each) async for each in self._writer.records() if not isinstance(each, Mention)
                }
            async for each in paced(step):
                await self._take(writes, each)
            if self._shared:
                writes.add(Holding(mentions=tuple(self._shared)))
                self._shared.clear()
        if not self._report.dry_run:
            self._unwritten.clear()
            self._links.clear()

    async def _take(self, writes: Transaction, found: Found) -> None:
        match found:
            case Skip():
                count_skip(self._report, found, self._file)
            case Notice():
                self._report.notices.append(plain(f"{self._file}: {found.text}"))
            case Saying():
                blocks = [replace(found, content=each) for each in found.blocks]
                for each in blocks if any(writes.view.mention(each.id) for each in blocks) else [found]:
                    await self._say(writes, self._draft(each), restored=False)
            case Tie():
                self._tie(writes, found)
            case Mention():
                atom = Atom(found.atom.kind, self._renamed(found.atom.speaker), found.atom.content)
                if (
                    now := await self._say(writes, replace(_in_the_past(found), atom=atom), restored=True)
                ) and now != found.atom.id:
                    self._changed[found.atom.id] = now
            case Link():
                self._restore(writes, renamed(replace(found, relation=self._label(found.relation)), self._changed))
            case _:
                self._restore(writes, renamed(found, self._changed))

    def _draft(self, saying: Saying) -> Mention:
        draft = Mention(
            id=saying.id,
            atom=Atom(saying.kind, self._renamed(saying.speaker), saying.content),
            origin=self._origin,
            time=saying.time,
            session=saying.session,
            source=saying.source,
            tags=saying.tags,
            expires=saying.expires,
            about=saying.about,
        )
        if isinstance(saying.time, OffsetTime):
            return replace(draft, offset=saying.time.offset, zone=str(self._writer.settings.timezone))
        return draft

    async def _say(self, writes: Transaction, draft: Mention, *, restored: bool) -> str | None:
        """Return the id of the atom that the vault has for it, if any."""
        if self._report.dry_run and draft.id in self._unwritten:
            self._report.known += 1
            return self._unwritten[draft.id]
        heard = await writes.record(draft, restored=restored)
        if heard.atom is None:
            refusal = heard.admission.refusal
            count_skip(self._report, Skip("a memory that was erased here" if refusal == ERASED else str(refusal)))
            return None
        self._unwritten[draft.id] = heard.atom
        if draft.atom.kind is Kind.FACT:
            parts = range(1, 2 * len(draft.atom.content) // MAX_CONTENT + 1)
            self.facts_seen.update((draft.id, *(part_id(draft.id, number) for number in parts)))
        self._report.added += len(heard.mentions)
        self._report.known += not heard.mentions
        if self._batch and (known := writes.view.mention(draft.id)) and self._is_anothers(known):
            self._shared.append(known.id)
        self._report.masked += bool(heard.admission.masked)
        return heard.atom

    def _tie(self, writes: Transaction, tie: Tie) -> None:
        source, target = self._atom_of(writes, tie.source.id), self._atom_of(writes, tie.target.id)
        if source and target and source != target:
            edge = source, target, self._label(plain(tie.relation))
            if edge not in self._links and writes.view.graph.edge(*edge) is None:
                self._links.add(edge)
                self._report.relations += 1
                writes.add(Link(source=source, target=target, relation=edge[2]))

    def _restore(self, writes: Transaction, record: Record) -> None:
        assert self._held is not None
        if isinstance(record, Tombstone) and any(self._atom_of(writes, each) for each in record.mentions):
            count_skip(self._report, Skip("an erasure of a memory that this vault holds: an import erases nothing"))
        elif (mark := fingerprint(record)) not in self._held:
            self._held.add(mark)
            self._report.relations += 1
            writes.add(_in_the_past(record))

    def _atom_of(self, writes: Transaction, mention_id: str) -> str | None:
        row = writes.view.atom_of(mention_id)
        return self._unwritten.get(mention_id) if row is None else writes.view.id(row)

    def _is_anothers(self, known: Mention) -> bool:
        """Return whether a mention came with the import of another path."""
        path = (self._batch or "").rpartition("-")[0]
        return known.origin is Origin.IMPORT and known.batch is not None and not known.batch.startswith(path)

    def _label(self, relation: str) -> str:
        settings = self._writer.settings
        if forbidden(relation, settings):
            return "related to"
        return (masked_label(relation) if settings.mask_secrets else relation)[:MAX_NAME]

    def _renamed(self, speaker: str | None) -> str | None:
        if speaker is None:
            return None
        self.speakers_seen.add(who := person(speaker))
        return self._speakers.get(who, speaker)


def _in_the_past(record: _R) -> _R:
    """A clock from the future would outrank all that is done until then, so this log gives such a record its own."""
    return record if record.clock <= time.time() * 1e6 else replace(record, clock=0, written=record.learned)


def _size(found: Found) -> int:
    said = found.atom if isinstance(found, Mention) else found
    return len(said.content) if isinstance(said, Atom | Saying) else 0
