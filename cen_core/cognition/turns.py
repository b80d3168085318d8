"""The turn loop: records the turns of a conversation, and tells the agent what it should attend to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from cen_core.cognition.reflections import open_reflections
from cen_core.cognition.saliency import Salience, salience
from cen_core.domain.atom import Atom, Kind, Mention, Origin
from cen_core.domain.errors import ModelError
from cen_core.domain.inputs import Message
from cen_core.domain.pacing import paced
from cen_core.domain.records import CAUSES, Judgement, Link
from cen_core.domain.replies import Conflict, OpenReflection
from cen_core.domain.settings import Role
from cen_core.writing.gates import still_served
from cen_core.writing.intake import drafted, now_in
from cen_core.writing.turns import Heard, live_session
from cen_core.writing.writer import Writer

_SHOWN = 5
_TAGGED_AT_ONCE = 8
_SHOWN_CAUSES = 20


@dataclass(frozen=True)
class Cause:
    cause: str
    effect: str


@dataclass(frozen=True, kw_only=True)
class Turns:
    ids: list[str | None] = field(metadata={"always": True})
    session: str | None = None
    replaced: list[str] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    salient: list[Salience] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    reflections: list[OpenReflection] = field(default_factory=list)
    """Those that arose since the session's last turn, so that each is put before the caller once."""
    notes: list[str] = field(default_factory=list)


async def record(writer: Writer, messages: Sequence[Message], session: str | None) -> Turns:
    """Record the turns, all or none. One with no time was said now, and joins the live session unless one is named."""
    async with writer.transaction() as writes:
        live, now = session or live_session(writes.view), now_in(writer.settings.timezone)
        drafts = [_draft(message, now, session if message.time else live) async for message in paced(messages)]
        heard = [await writes.record(draft) async for draft in paced(drafts)]
        where = next(
            (draft.session for draft, each in zip(drafts, heard, strict=True) if each.atom and draft.session), None
        )
        last_heard = writes.view.history.last_clock(where)
    notes = _notes(heard)
    try:
        # A long batch is left to the background, as is all while the tagger loads.
        if len(writes.said) <= _TAGGED_AT_ONCE and Role.TAGGER in writer.models.shared.loaded:
            await writer.models.tagger.tag_latest()
    except ModelError as error:
        notes.append(f"none was read for what is salient: {error}")
    view, atoms = await writer.view(), dict.fromkeys(each.atom.id for each in writes.said)
    scored = [salience(view, row) async for atom in paced(atoms) if (row := view.find(atom)) is not None]
    judgements = [each for each in writes.noticed if isinstance(each, Judgement)]
    links = [each for each in writes.noticed if isinstance(each, Link) and each.relation == CAUSES]
    olds = dict.fromkeys(row for each in judgements if (row := view.atom_of(each.old)) is not None)
    news = dict.fromkeys(row for each in judgements if (row := view.atom_of(each.new)) is not None)
    return Turns(
        ids=[each.atom for each in heard],
        session=None if session else where,
        replaced=[view.id(row) for row in olds if view.status(row).replaced],
        conflicts=[conflict for row in news for conflict in still_served(view, row)],
        salient=sorted(filter(None, scored), key=lambda each: -each.score)[:_SHOWN],
        causes=[Cause(each.source, each.target) for each in links[:_SHOWN_CAUSES]],
        reflections=[each for each in open_reflections(view, last_heard) if each.id not in atoms],
        notes=notes,
    )


def _draft(message: Message, now: datetime, session: str | None) -> Mention:
    assert now.tzinfo
    atom = Atom(Kind.EPISODE, message.speaker, message.content)
    return drafted(atom, Origin.TURN, now.tzinfo, message.time or now, session=session)


def _notes(heard: Sequence[Heard]) -> list[str]:
    admissions = (each.admission for each in heard)
    notes = Counter(
        note for each in admissions for note in ([f"skipped, as {each.refusal}"] if each.refusal else each.notes)
    )
    return [note if count == 1 else f"{note} ({count} turns)" for note, count in notes.items()]
