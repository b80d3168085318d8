"""The one way in for text, whether from a store, a turn or an import: what of it may be kept, and for how long."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from typing import Any

from cen_core.domain.atom import CLOSING, OPENING, Atom, Kind, Mention, Origin, digest
from cen_core.domain.clock import DAY, to_datetime, to_moment, to_seconds, utc_offset
from cen_core.domain.inputs import MAX_CONTENT, MAX_LIST, MAX_NAME, When
from cen_core.domain.pacing import paced
from cen_core.domain.settings import Settings
from cen_core.language.chatter import is_chatter
from cen_core.language.discretion import is_off_the_record, without_private, without_request
from cen_core.language.secrets import mask_secrets
from cen_core.language.tokens import terms

_AROUND_A_CUT = 2000
"""More characters than any secret has with the words that give it away, but for a private key."""
_SHORTEST_SECRET = 10
"""With the name that gives it away."""
OFF_THE_RECORD = "it is off the record"
REPEATS = "it repeats what was just erased or kept off the record"


@dataclass(frozen=True, slots=True)
class Admission:
    """The text as it may be stored, or why it may not, and the kinds of secret that were masked in it."""

    text: str = ""
    refusal: str | None = None
    masked: tuple[str, ...] = ()
    private: tuple[str, ...] = field(default=(), repr=False)
    """The words that were kept off the record."""

    @property
    def notes(self) -> list[str]:
        masked = [f"masked before storing: {', '.join(self.masked)}"] if self.masked else []
        return masked + ["its private part was left out"] * bool(self.private)


def now_in(zone: tzinfo) -> datetime:
    """Return the present, by the same clock that dates the log's records."""
    return to_datetime(time.time(), zone)


def drafted(
    atom: Atom,
    origin: Origin,
    zone: tzinfo,
    time: When | None,
    expires: When | None = None,
    tags: Sequence[str] = (),
    **labels: Any,
) -> Mention:
    """Return what a caller says as a mention that has yet to be admitted: said now, unless it has a `time`."""
    said = now_in(zone) if time is None else to_moment(time, zone)
    ends = to_seconds(expires, zone, end_of_day=True)
    when: dict[str, Any] = {"time": said.timestamp(), "offset": utc_offset(said), "zone": str(zone), "expires": ends}
    return Mention(id="", atom=atom, origin=origin, tags=tuple(dict.fromkeys(tags)), **when | labels)


def zoned(mention: Mention, zone: tzinfo) -> Mention:
    """Return the mention as said in this zone, unless it has an offset of its own."""
    if mention.offset is not None:
        return mention
    return replace(mention, offset=utc_offset(to_datetime(mention.moment, zone)), zone=str(zone))


def within_limits(mention: Mention) -> Iterator[Mention]:
    """Yield a governed mention with its labels cut to the limit, in parts if its text is past the limit on a memory."""
    atom, labels = mention.atom, (mention.atom.speaker, mention.session, mention.source, *mention.tags)
    if (
        len(atom.content) <= MAX_CONTENT
        and len(mention.tags) <= MAX_LIST
        and all(len(each or "") <= MAX_NAME for each in labels)
    ):
        yield mention
        return
    for number, text in enumerate(_parts(atom.content)):
        yield replace(
            mention,
            id=part_id(mention.id, number),
            atom=Atom(atom.kind, _short(atom.speaker), text),
            session=_short(mention.session),
            source=_short(mention.source),
            tags=tuple(tag[:MAX_NAME] for tag in mention.tags[:MAX_LIST]),
        )


def part_id(mention: str, number: int) -> str:
    return digest(mention, number, size=15) if number else mention


def admit(text: str, settings: Settings, *, answers: bool = False, is_spoken: bool = False) -> Admission:
    """Return what may be kept of a text. If it `answers` a question, a bare yes or no is no chatter.

    One that `is_spoken` by a person may say that it is off the record.
    """
    own = _own_words(text, answers=answers, is_spoken=is_spoken)
    if own.refusal or (refusal := forbidden(own.text, settings)):
        return replace(own, text="", refusal=own.refusal or refusal)
    masked, kinds = mask_secrets(own.text) if settings.mask_secrets else (own.text, ())
    return replace(own, text=masked, masked=kinds)


async def admit_paced(text: str, settings: Settings, *, answers: bool = False, is_spoken: bool = False) -> Admission:
    """As `admit`, for a text of any length. One past the limit on a memory is read in pieces, with pauses."""
    if len(text) <= MAX_CONTENT or (own := _own_words(text, answers=answers, is_spoken=is_spoken)).refusal:
        return admit(text, settings, answers=answers, is_spoken=is_spoken)
    held, pieces, kinds = set[str](), [], dict[str, None]()
    async for piece in paced(_pieces(own.text)):
        held.update(terms(piece) if settings.never_store else ())
        masked, found = mask_secrets(piece) if settings.mask_secrets else (piece, ())
        pieces.append(masked)
        kinds |= dict.fromkeys(found)
    if refusal := forbidden(own.text, settings, held):
        return Admission(refusal=refusal)
    return replace(own, text="".join(pieces), masked=tuple(kinds))


def labels_of(mention: Mention) -> dict[str, tuple[str, ...]]:
    """Return the caller's words on a mention, other than its text, by the name of their field."""
    single = {
        "speaker": mention.atom.speaker,
        "session": mention.session,
        "source": mention.source,
        "about": mention.about,
    }
    return {name: (label,) for name, label in single.items() if label} | (
        {"tags": mention.tags} if mention.tags else {}
    )


def forbidden_label(mention: Mention, settings: Settings) -> str | None:
    """Return why the charter forbids one of a mention's labels."""
    labels = labels_of(mention).values() if settings.never_store or settings.never_store_patterns else ()
    return next(filter(None, (forbidden(label, settings) for some in labels for label in some)), None)


def masked_label(label: str) -> str:
    return mask_secrets(without_private(label)[0] or "private")[0] if len(label) >= _SHORTEST_SECRET else label


def with_masked_labels(mention: Mention) -> Mention:
    atom = mention.atom
    speaker, session, source, about = (
        each and masked_label(each) for each in (atom.speaker, mention.session, mention.source, mention.about)
    )
    labels = speaker, session, source, about, tags = (
        speaker,
        session,
        source,
        about,
        tuple(map(masked_label, mention.tags)),
    )
    if labels == (atom.speaker, mention.session, mention.source, mention.about, mention.tags):
        return mention
    return replace(
        mention, atom=Atom(atom.kind, speaker, atom.content), session=session, source=source, about=about, tags=tags
    )


def govern(mention: Mention, settings: Settings) -> Mention:
    """Return the mention with the secrets in its labels masked, and expiring no later than `keep_days` allows."""
    mention = with_masked_labels(mention) if settings.mask_secrets else mention
    days = settings.keep_days.get(mention.atom.kind)
    if days is None or mention.atom.kind is Kind.PREDICTION:
        return mention
    limit = (time.time() if mention.time is None else mention.time) + days * DAY
    return replace(mention, expires=limit if mention.expires is None else min(limit, mention.expires))


def _own_words(text: str, *, answers: bool, is_spoken: bool) -> Admission:
    """Return a text without our injected context and its private spans, or why nothing of it is to be kept."""
    own, private = without_private(uninjected := _without_injected(text))
    if is_spoken and is_off_the_record(own):
        return Admission(refusal=OFF_THE_RECORD, private=(without_request(own), *private))
    if not is_chatter(own, answers=answers):
        return Admission(own, private=tuple(private))
    refusal = "it holds nothing to remember" if uninjected == text else "it is our own injected context"
    return Admission(refusal=OFF_THE_RECORD if private else refusal, private=tuple(private))


def _without_injected(text: str) -> str:
    first, *blocks = text.split(OPENING)
    if not blocks or CLOSING not in text:
        return text
    return (
        first + "".join(block.partition(CLOSING)[2] if CLOSING in block else OPENING + block for block in blocks)
    ).strip()


def forbidden(text: str, settings: Settings, held: set[str] | None = None) -> str | None:
    """Return why the charter forbids a text. `held` are its terms, where the caller has them."""
    held = set(terms(text) if settings.never_store else ()) if held is None else held
    for number, topic in enumerate(settings.never_store, 1):
        if (wanted := terms(topic)) and held.issuperset(wanted):
            return f"the charter forbids its topic (entry {number} of `never_store`)"
    for number, each in enumerate(settings.never_store_patterns, 1):
        if each.search(text):
            return f"the charter forbids it (entry {number} of `never_store_patterns`)"
    return None


def _parts(text: str) -> Iterator[str]:
    """Yield the text in parts that fit the limit on a memory, cut at the end of a line or a word if one is near."""
    start = 0
    while len(text) - start > MAX_CONTENT:
        end = _cut(text, start)
        if part := text[start:end].strip():
            yield part
        start = end
    yield text[start:].strip()


def _pieces(text: str) -> Iterator[str]:
    """Yield all of the text in pieces of about the limit on a memory, never cut within a secret."""
    start = end = 0
    while len(text) - end > MAX_CONTENT:
        end = _cut(text, end)
        before, after = text[end - _AROUND_A_CUT : end], text[end : end + _AROUND_A_CUT]
        is_in_key = text.rfind("-----BEGIN", start, end) > text.rfind("-----END", start, end)
        if not is_in_key and mask_secrets(before)[0] + mask_secrets(after)[0] == mask_secrets(before + after)[0]:
            yield text[start:end]
            start = end
    yield text[start:]


def _cut(text: str, start: int) -> int:
    end = start + MAX_CONTENT
    return next(filter(None, (text.rfind(mark, end - MAX_CONTENT // 10, end) + 1 for mark in "\n。 ")), end)


def _short(label: str | None) -> str | None:
    """Return a label within the limit on names. Two long ones that begin alike stay apart."""
    return label if label is None or len(label) <= MAX_NAME else f"{label[: MAX_NAME - 10]}…{digest(label, size=5)}"
