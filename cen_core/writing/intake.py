"""The one way in for text, whether from a store, a turn or an import: what of it may be kept, and for how long."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any

from cen_core.domain.atom import CLOSING, OPENING, Atom, Kind, Mention, Origin, digest
from cen_core.domain.clock import DAY, to_datetime, to_moment, to_seconds, utc_offset
from cen_core.domain.inputs import MAX_CONTENT, MAX_LIST, MAX_NAME, When
from cen_core.domain.pacing import paced
from cen_core.domain.settings import Settings
from cen_core.language.chatter import is_chatter
from cen_core.language.secrets import mask_secrets
from cen_core.language.tokens import terms

_AROUND_A_CUT = 2000
"""More characters than any secret has with the words that give it away, but for a private key."""


@dataclass(frozen=True, slots=True)
class Admission:
    """The text as it may be stored, or why it may not, and the kinds of secret that were masked in it."""

    text: str = ""
    refusal: str | None = None
    masked: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        return [f"masked before storing: {', '.join(self.masked)}"] if self.masked else []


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
            id=digest(mention.id, number, size=15) if number else mention.id,
            atom=Atom(atom.kind, _short(atom.speaker), text),
            session=_short(mention.session),
            source=_short(mention.source),
            tags=tuple(tag[:MAX_NAME] for tag in mention.tags[:MAX_LIST]),
        )


def admit(text: str, settings: Settings, *, answers: bool = False) -> Admission:
    """Return what may be kept of a text. If it `answers` a question, a bare yes or no is no chatter."""
    own = _without_injected(text)
    if is_chatter(own, answers=answers):
        return Admission(refusal="it holds nothing to remember" if own == text else "it is our own injected context")
    if refusal := _forbidden(own, set(terms(own) if settings.never_store else ()), settings):
        return Admission(refusal=refusal)
    masked, kinds = mask_secrets(own) if settings.mask_secrets else (own, ())
    return Admission(masked, masked=kinds)


async def admit_paced(text: str, settings: Settings, *, answers: bool = False) -> Admission:
    """As `admit`, for a text of any length. One past the limit on a memory is read in pieces, with pauses."""
    if len(text) <= MAX_CONTENT or is_chatter(own := _without_injected(text), answers=answers):
        return admit(text, settings, answers=answers)
    held, pieces, kinds = set[str](), [], dict[str, None]()
    async for piece in paced(_pieces(own)):
        held.update(terms(piece) if settings.never_store else ())
        masked, found = mask_secrets(piece) if settings.mask_secrets else (piece, ())
        pieces.append(masked)
        kinds |= dict.fromkeys(found)
    if refusal := _forbidden(own, held, settings):
        return Admission(refusal=refusal)
    return Admission("".join(pieces), masked=tuple(kinds))


def govern(mention: Mention, settings: Settings) -> Mention:
    """Return the mention with the secrets in its labels masked, and expiring no later than `keep_days` allows."""
    if settings.mask_secrets and (mention.source or mention.about or mention.tags):
        source, about = (label and mask_secrets(label)[0] for label in (mention.source, mention.about))
        mention = replace(mention, source=source, about=about, tags=tuple(mask_secrets(tag)[0] for tag in mention.tags))
    days = settings.keep_days.get(mention.atom.kind)
    if days is None or mention.atom.kind is Kind.PREDICTION:
        return mention
    limit = (time.time() if mention.time is None else mention.time) + days * DAY
    return replace(mention, expires=limit if mention.expires is None else min(limit, mention.expires))


def _without_injected(text: str) -> str:
    first, *blocks = text.split(OPENING)
    if not blocks or CLOSING not in text:
        return text
    return (
        first + "".join(block.partition(CLOSING)[2] if CLOSING in block else OPENING + block for block in blocks)
    ).strip()


def _forbidden(text: str, held: set[str], settings: Settings) -> str | None:
    """Return why the charter forbids a text, given the terms that it holds."""
    for number, topic in enumerate(settings.never_store, 1):
        if (wanted := terms(topic)) and held.issuperset(wanted):
            return f"the charter forbids its topic (entry {number} of `never_store`)"
    for number, forbidden in enumerate(settings.never_store_patterns, 1):
        if forbidden.search(text):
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
