"""Turns what a reader finds into records, and appends those that the vault lacks, a few hundred at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from cen_core.domain.atom import Atom, Kind, Mention, Origin, digest, person
from cen_core.domain.inputs import MAX_CONTENT, MAX_LIST, MAX_NAME
from cen_core.domain.records import Link, Record, Retraction, Strength, Tombstone
from cen_core.exchange.export import records_of
from cen_core.exchange.formats.own import to_line
from cen_core.exchange.found import Found, Notice, Saying, Skip, Tie, plain
from cen_core.exchange.report import Report
from cen_core.state.ledger import Ledger
from cen_core.state.replica import Replica
from cen_core.writing.intake import Admission, admit, govern

_STEP_ITEMS = 500
_STEP_CHARACTERS = 500_000
_QUESTION_WITHIN = 200


class Recorder:
    """Each step is one transaction, so an import that is interrupted leaves a sound vault and can be run again."""

    def __init__(
        self, replica: Replica, report: Report, origin: Origin, batch: str | None, speakers: Mapping[str, str]
    ) -> None:
        self._replica, self._report, self._origin, self._batch = replica, report, origin, batch
        self._speakers = {person(old): new for old, new in speakers.items()}
        self._ledger = Ledger()
        self._file = ""
        self._previous: Saying | None = None
        self._unwritten: dict[str, str] = {}
        """The atom of each mention that is decided on and not yet in the ledger."""
        self._links: set[tuple[str, str, str]] = set()
        self._lines: set[str] | None = None
        """A digest of each record other than a mention, once a record of our own export has come."""
        self._changed: dict[str, str] = {}
        """The atoms of our own export that a mask or a speaker's new name made into others."""
        self.speakers_seen: set[str] = set()

    async def record(self, found: Iterable[Found], file: str = "", stepped: Callable[[], None] = lambda: None) -> None:
        """Write all that is found. If reading raises, what came before is written first."""
        self._file = file
        step: list[Found] = []
        size = 0
        try:
            for each in found:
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
        async with self._replica.writing:
            self._ledger = (await self._replica.current()).ledger
            if self._lines is None and any(isinstance(each, Record) for each in step):
                others = (each async for each in records_of(self._replica) if not isinstance(each, Mention))
                self._lines = {digest(to_line(each)) async for each in others}
            records = [replace(record, batch=self._batch) for each in step for record in self._records(each)]
            if records and not self._report.dry_run:
                await self._replica.append(records)
                self._unwritten.clear()
                self._links.clear()

    def _records(self, found: Found) -> Iterator[Record]:
        match found:
            case Skip():
                self._report.skip(found, self._file)
            case Notice():
                self._report.notices.append(plain(f"{self._file}: {found.text}"))
            case Saying():
                yield from self._of_saying(found)
            case Tie():
                yield from self._of_tie(found)
            case Mention():
                yield from self._of_mention(found)
            case _:
                yield from self._of_other(found)

    def _of_saying(self, saying: Saying) -> Iterator[Mention]:
        previous, self._previous = self._previous, saying
        answers = previous is not None and _asks(previous, saying) and self._atom_of(previous.id) is not None
        speaker, name = self._renamed(saying.speaker), saying.id
        if not (admission := self._admit(name, saying.content, answers=answers)):
            return
        for number, text in enumerate(_parts(admission.text)):
            mention = Mention(
                id=digest(name, number, size=15) if number else name,
                atom=Atom(saying.kind, _short(speaker), text),
                origin=self._origin,
                time=saying.time,
                session=_short(saying.session),
                source=saying.source,
                tags=saying.tags[:MAX_LIST],
                expires=saying.expires,
            )
            mention = govern(mention, self._replica.settings)  # Before a label is cut, which could hide its secret.
            tags = tuple(tag[:MAX_NAME] for tag in mention.tags)
            if mention.id not in self._ledger.tombstones:
                yield self._added(replace(mention, source=_short(mention.source), tags=tags))

    def _of_mention(self, mention: Mention) -> Iterator[Mention]:
        old = mention.atom
        speaker = self._renamed(old.speaker)
        if admission := self._admit(mention.id, old.content, answers=True):
            atom = Atom(old.kind, speaker, admission.text)
            yield self._added(govern(replace(mention, atom=atom), self._replica.settings))
        if (now := self._atom_of(mention.id)) and now != old.id:
            self._changed[old.id] = now

    def _of_tie(self, tie: Tie) -> Iterator[Link]:
        source, target = self._atom_of(tie.source.id), self._atom_of(tie.target.id)
        if source and target and source != target:
            edge = source, target, plain(tie.relation)[:MAX_NAME]
            if edge not in self._links and self._ledger.graph.edge(*edge) is None:
                self._links.add(edge)
                self._report.relations += 1
                yield Link(source=source, target=target, relation=edge[2])

    def _of_other(self, record: Record) -> Iterator[Record]:
        changed = self._changed.get
        match record:
            case Link():
                record = replace(
                    record, source=changed(record.source, record.source), target=changed(record.target, record.target)
                )
            case Retraction() | Strength():
                record = replace(record, atom=changed(record.atom, record.atom))
            case Tombstone() if any(map(self._atom_of, record.mentions)):
                self._report.skip(Skip("an erasure of a memory that this vault holds: an import erases nothing"))
                return
        assert self._lines is not None
        if (line := digest(to_line(record))) not in self._lines:
            self._lines.add(line)
            self._report.relations += 1
            yield record

    def _admit(self, mention_id: str, text: str, *, answers: bool) -> Admission | None:
        """Return what may be kept of a new mention. Count one that is not new, or that may not be kept."""
        if mention_id in self._ledger.tombstones:
            self._report.skip(Skip("a memory that was erased here"))
        elif self._atom_of(mention_id):
            self._report.known += 1
        elif (admission := admit(text, self._replica.settings, answers=answers)).refusal:
            self._report.skip(Skip(admission.refusal))
        else:
            self._report.masked += bool(admission.masked)
            return admission
        return None

    def _added(self, mention: Mention) -> Mention:
        self._unwritten[mention.id] = mention.atom.id
        self._report.added += 1
        return mention

    def _atom_of(self, mention_id: str) -> str | None:
        row = self._ledger.atom_of(mention_id)
        return self._unwritten.get(mention_id) if row is None else self._ledger.atoms.ids[row]

    def _renamed(self, speaker: str | None) -> str | None:
        if speaker is None:
            return None
        self.speakers_seen.add(who := person(speaker))
        return self._speakers.get(who, speaker)


def _asks(turn: Saying, reply: Saying) -> bool:
    is_dialogue = reply.kind is Kind.EPISODE and turn.session == reply.session and turn.speaker != reply.speaker
    return is_dialogue and any(mark in turn.content[-_QUESTION_WITHIN:] for mark in "?？")


def _size(found: Found) -> int:
    said = found.atom if isinstance(found, Mention) else found
    return len(said.content) if isinstance(said, Atom | Saying) else 0


def _parts(text: str) -> Iterator[str]:
    """Yield the text in parts that fit the limit on a memory, cut at the end of a line or a word if one is near."""
    start = 0
    while len(text) - start > MAX_CONTENT:
        end = start + MAX_CONTENT
        cuts = (text.rfind(mark, end - MAX_CONTENT // 10, end) + 1 for mark in "\n。 ")
        end = next(filter(None, cuts), end)
        if part := text[start:end].strip():
            yield part
        start = end
    yield text[start:].strip()


def _short(label: str | None) -> str | None:
    """Return a label within the limit on names. Two long ones that begin alike stay apart."""
    return label if label is None or len(label) <= MAX_NAME else f"{label[: MAX_NAME - 10]}…{digest(label, size=5)}"
