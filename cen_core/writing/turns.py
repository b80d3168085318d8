"""What was said, as opposed to what is stored on purpose. It is never refused for a conflict: it was said."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from cen_core.domain.atom import Atom, Kind, Mention, mention_id
from cen_core.domain.pacing import paced
from cen_core.domain.records import Record
from cen_core.domain.settings import Settings
from cen_core.language.cues import Cue
from cen_core.language.discretion import takes_back
from cen_core.state.hush import Hush
from cen_core.state.view import LIVE, LIVE_SESSION_IDLE, View
from cen_core.truth import policy
from cen_core.truth.citations import citations
from cen_core.truth.comparison import by_rules
from cen_core.truth.rules import may_correct
from cen_core.writing import causes
from cen_core.writing.intake import (
    OFF_THE_RECORD,
    REPEATS,
    Admission,
    admit_paced,
    forbidden_label,
    govern,
    within_limits,
    zoned,
)

ERASED = "it was erased"

_QUESTION_WITHIN = 200


@dataclass(frozen=True, slots=True)
class Heard:
    """What came of one saying. `atom` is None if it was left out, and `mentions` is empty if it was known."""

    atom: str | None
    admission: Admission = Admission()  # noqa: RUF009 - it is frozen
    mentions: Sequence[Mention] = ()


class Listener:
    """Admits the sayings of one transaction, in order."""

    def __init__(self, view: View, settings: Settings, hush: Hush) -> None:
        self._view, self._settings, self._hush = view, settings, hush
        self._exchanges: dict[str | None, list[str]] = {}
        """By session, the mentions of a person's latest turn and of the replies to it."""
        self.unsaid: set[str] = set()
        """The mentions that their speaker has since taken off the record, and the requests to."""
        self._atoms: dict[str, str] = {}
        self._last_turns: dict[str | None, str] = {}

    async def hear(self, draft: Mention, *, restored: bool) -> Heard:
        """Admit a draft. With no id, it gets that of its text and occasion. One from an export is `restored`."""
        heard = self._known(draft.id) or await self._admit(draft, restored)
        if draft.atom.kind is Kind.EPISODE:
            self._last_turns[draft.session] = draft.atom.content if heard.atom else ""
            self._follow(draft, heard)
        return heard

    def _follow(self, draft: Mention, heard: Heard) -> None:
        """Keep track of each session's latest exchange, and of whether that is off the record."""
        session, ids = draft.session, [each.id for each in heard.mentions] or [draft.id]
        if draft.atom.is_assistant_turn:
            self._exchanges.get(session, []).extend(ids)
            return
        if heard.admission.refusal == OFF_THE_RECORD and takes_back(draft.atom.content):
            # A hook reads the same request again after every turn. Its tombstone says that it has been carried out.
            self.unsaid.update(filter(None, (*self._exchanges.get(session, self._last_exchange(draft)), draft.id)))
        self._exchanges[session] = ids
        self._hush.mute(_conversation(draft), is_muted=heard.admission.refusal in (OFF_THE_RECORD, ERASED))

    def _last_exchange(self, draft: Mention) -> list[str]:
        found = []
        for turn in reversed(self._view.history.last_conversation(draft.moment)):
            if turn.session != draft.session or draft.moment - turn.moment > LIVE_SESSION_IDLE:
                break
            found.append(turn.id)
            if not turn.atom.is_assistant_turn:
                break
        return found

    async def _admit(self, draft: Mention, restored: bool) -> Heard:
        kind, speaker, settings = draft.atom.kind, draft.atom.speaker, self._settings
        if kind is Kind.EPISODE and (speaker or "").casefold() == "system" and not restored:
            return Heard(None, Admission(refusal="it is a system prompt"))
        answers = restored or self._follows_a_question(draft)
        is_spoken = kind is Kind.EPISODE and not (restored or draft.atom.is_assistant_turn)
        admission = await admit_paced(draft.atom.content, settings, answers=answers, is_spoken=is_spoken)
        for words in admission.private:
            self._hush.add(words, is_private=True)
        atom = draft.atom if admission.text == draft.atom.content else Atom(kind, speaker, admission.text)
        is_muted = atom.is_assistant_turn and self._hush.is_muted(_conversation(draft))
        is_echo = is_muted or self._hush.is_repeated_by(atom, is_stored=False)
        if (
            refusal := admission.refusal
            or forbidden_label(draft, settings)
            or (REPEATS if is_echo and not restored else None)
        ):
            return Heard(None, replace(admission, text="", refusal=refusal))
        mention = replace(draft, atom=atom, id=draft.id or mention_id(atom, draft.time, draft.session, None))
        if not draft.id and (known := self._known(mention.id)):
            return known if known.atom is None else replace(known, admission=admission)
        mention = govern(mention, settings)  # Before a label is cut, which could hide its secret.
        parts = (
            [mention] if restored else [each async for each in paced(within_limits(zoned(mention, settings.timezone)))]
        )
        self._atoms[mention.id] = parts[0].atom.id
        return Heard(parts[0].atom.id, admission, [each for each in parts if not self._view.was_erased(each.id)])

    def _known(self, mention: str) -> Heard | None:
        if self._view.was_erased(mention):
            return Heard(None, Admission(refusal=ERASED))
        row = self._view.atom_of(mention)
        atom = self._atoms.get(mention) if row is None else self._view.id(row)
        return Heard(atom) if atom else None

    def _follows_a_question(self, draft: Mention) -> bool:
        if draft.atom.kind is not Kind.EPISODE:
            return False
        if (before := self._last_turns.get(draft.session)) is None:
            row = self._view.history.last_turn(draft.session)
            before = "" if row is None else self._view.atom(row).content
        return Cue.QUESTION.search(before[-_QUESTION_WITHIN:]) is not None


def _conversation(draft: Mention) -> str | None:
    """The live session has a new name at every call, until something is stored in it."""
    return None if (draft.session or LIVE).startswith(LIVE) else draft.session


async def notice(view: View, said: Sequence[Mention]) -> list[Record]:
    """Return what follows from new sayings with no model: citations, stated causes and exact corrections.

    They are in the view, so that each also meets those just before it. The judge reads them later.
    """
    records: list[Record] = []
    async for draft, step in paced(product(said, (_citations, _causes, _corrections))):
        if mention := view.mention(draft.id):
            records += step(view, mention)
    return list(dict.fromkeys(records))


def _citations(view: View, mention: Mention) -> Sequence[Record]:
    return citations(view, mention.atom)


def _causes(view: View, mention: Mention) -> Sequence[Record]:
    return causes.links(view, mention.atom)


def _corrections(view: View, mention: Mention) -> Sequence[Record]:
    if mention.atom.is_assistant_turn or not (mention.is_judged and may_correct(mention.atom.content)):
        return []
    findings = [each for each in by_rules(view, mention).findings if each.clash]
    return list(filter(None, (policy.judgement(each) for each in findings if not each.repeats_a_ruling(view))))


def live_session(view: View) -> str:
    """Return the session that turns without one join: the latest that the engine named, unless it has been idle."""
    latest = view.history.latest_session(LIVE)
    return latest if latest and view.session_is_open(latest) else LIVE + secrets.token_hex(4)
