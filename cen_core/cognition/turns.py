"""Records the turns of a conversation. A turn is never refused for a conflict: it was said."""

import secrets
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from cen_core.cognition.focus import focus
from cen_core.cognition.reflections import OpenReflection, open_reflections
from cen_core.cognition.saliency import SALIENT, Salience, SaliencyMap
from cen_core.domain.atom import Atom, Kind, Mention, Origin, mention_id
from cen_core.domain.clock import to_seconds
from cen_core.domain.inputs import Message
from cen_core.domain.records import Judgement, Link, Record
from cen_core.domain.replies import Conflict
from cen_core.language.cues import Cue
from cen_core.state.columns import NONE
from cen_core.state.index import Index
from cen_core.state.ledger import Ledger, is_judged
from cen_core.state.replica import Replica
from cen_core.state.standing import LIVE, Standing
from cen_core.truth import policy
from cen_core.truth.citations import citations
from cen_core.truth.comparison import by_rules
from cen_core.truth.rules import may_correct
from cen_core.writing import causes
from cen_core.writing.gates import open_conflicts
from cen_core.writing.intake import admit, govern

_SHOWN = 5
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


async def record(replica: Replica, messages: Sequence[Message], session: str | None) -> Turns:
    """Append the turns in one transaction, then the corrections and causes in them. The judge reads them later."""
    async with replica.writing:
        ledger = (await replica.current()).ledger
        mentions, notes = _admit(replica, ledger, messages, session)
        fresh = {each.id: each for each in mentions if each and ledger.mentions.ids.find(each.id) is None}
        where = next((each.session for each in mentions if each and each.session), None)
        earlier_focus = focus(replica.state.index, Standing(ledger), where)
        last_heard = _last_clock(ledger, where)
        await replica.append(list(fresh.values()))
        noticed, links = await follow_up(replica, list(fresh.values()))
        index, atoms = replica.state.index, dict.fromkeys(each.atom.id for each in fresh.values())
    ledger, standing = index.ledger, Standing(index.ledger)
    judgements = [each for each in noticed if isinstance(each, Judgement)]
    olds = dict.fromkeys(row for each in judgements if (row := ledger.atom_of(each.old)) is not None)
    news = dict.fromkeys(row for each in judgements if (row := ledger.atom_of(each.new)) is not None)
    saliency = SaliencyMap(index, standing, earlier_focus)
    scored = [saliency.of(row) for row in map(ledger.find, atoms) if row is not None]
    return Turns(
        ids=[each.atom.id if each else None for each in mentions],
        session=None if session else where,
        replaced=[ledger.atoms.ids[row] for row in olds if standing.status(row).replaced],
        conflicts=[conflict for row in news for conflict in open_conflicts(index, standing, row)],
        salient=sorted((each for each in scored if each.score >= SALIENT), key=lambda each: -each.score)[:_SHOWN],
        causes=[Cause(each.source, each.target) for each in links[:_SHOWN_CAUSES]],
        reflections=[each for each in open_reflections(standing, last_heard) if each.id not in atoms],
        notes=notes,
    )


async def follow_up(replica: Replica, turns: Sequence[Mention]) -> tuple[list[Record], list[Link]]:
    """Append and return what the rules make of new turns, and the causes that they state. The caller is `writing`."""
    index = replica.state.index
    links = causes.links(index, (row for each in turns if (row := index.ledger.find(each.atom.id)) is not None))
    noticed = _notice(index, [each.id for each in turns])
    await replica.append([*noticed, *links])
    return noticed, links


def live_session(ledger: Ledger) -> str:
    """Return the session that turns without one join: the latest that the engine named, unless it has been idle."""
    latest = next((name for name in reversed(ledger.sessions.names.names) if name.startswith(LIVE)), None)
    return latest if latest and Standing(ledger).session_is_open(latest) else LIVE + secrets.token_hex(4)


def _admit(
    replica: Replica, ledger: Ledger, messages: Sequence[Message], session: str | None
) -> tuple[list[Mention | None], list[str]]:
    settings, now = replica.settings, time.time()
    live = session or live_session(ledger)
    previous = _last_turn(ledger, live)
    mentions: list[Mention | None] = []
    notes: Counter[str] = Counter()
    for message in messages:
        admission = admit(message.content, settings, answers=Cue.QUESTION.search(previous[-200:]) is not None)
        refusal = "it is a system prompt" if (message.speaker or "").casefold() == "system" else admission.refusal
        said = to_seconds(message.time, settings.timezone)
        when, where = (now, live) if said is None else (said, session)
        atom = Atom(Kind.EPISODE, message.speaker, admission.text)
        mention = Mention(
            id=mention_id(atom, when, where, None), atom=atom, origin=Origin.TURN, time=when, session=where
        )
        if mention.id in ledger.tombstones:
            refusal = "it was erased"
        mentions.append(None if refusal else govern(mention, settings))
        notes.update([f"skipped, as {refusal}"] if refusal else admission.notes)
        previous = message.content
    return mentions, [note if count == 1 else f"{note} ({count} turns)" for note, count in notes.items()]


def _last_turn(ledger: Ledger, session: str) -> str:
    number = ledger.sessions.names.find(session)
    row = NONE if number is None else int(ledger.sessions.last_turn[number])
    return "" if row == NONE else ledger.atom(row).content


def _last_clock(ledger: Ledger, session: str | None) -> int:
    number = None if session is None else ledger.sessions.names.find(session)
    return 0 if number is None else int(ledger.sessions.last_clock[number])


def _notice(index: Index, mention_ids: list[str]) -> list[Record]:
    records: list[Record] = []
    for row in map(index.ledger.mentions.ids.find, mention_ids):
        if row is not None:
            mention = index.ledger.mention(row)
            records += citations(index, mention.atom)
            if is_judged(mention) and may_correct(mention.atom.content):
                findings = [each for each in by_rules(index, mention).findings.values() if each.clash]
                records += filter(None, map(policy.judgement, findings))
    return list(dict.fromkeys(records))
