"""Finds the time phrases of a text by the tables of both languages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, tzinfo

from cen_core.language.times.chinese import CHINESE, SIMPLIFIED
from cen_core.language.times.english.table import ENGLISH
from cen_core.language.times.grammar import LEFT, RIGHT, Affix, Core, Grammar, Match, Needs, compiled
from cen_core.language.times.periods import DAY, Clock, Period

_AFFIX_REACH = 48
_TENSE_REACH = 120
_MOST_INNER_AFFIXES = 3
_NEARLY_A_YEAR = 275
"""Days. A date that was last so long ago is, in a sentence with no tense, the one that is coming."""
_SENTENCE_END = r"[.!?;](?: |\Z)|[。!?;\n]"
_CLAUSE_END = rf"{_SENTENCE_END}|,|\b(?:and|but|because|so|that|which)\b"

# One character for one, so that offsets hold in the caller's text.
_FOLDED = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **str.maketrans("\u3000\u00a0\u202f\u2019\u2013\u2014\u301c", "   '--~"),
    **SIMPLIFIED,
}
_SOUTHERN_ZONES = (
    *("Australia/", "Antarctica/", "Pacific/Auckland", "Africa/Johannesburg", "America/Argentina/"),
    *("America/Buenos_Aires", "America/Sao_Paulo", "America/Santiago", "America/Montevideo", "America/Asuncion"),
)
_DAY_FIRST_ZONES = ("Europe/", "Africa/", "Asia/Kolkata", "Asia/Singapore", "Asia/Dubai", *_SOUTHERN_ZONES)


@dataclass(frozen=True, slots=True)
class TimePhrase:
    """The characters [start, end) of a text, and the time [since, until) that they name; None is an open end."""

    start: int
    end: int
    since: datetime | None
    until: datetime | None
    relative: bool
    """Whether the time depends on when the words were said."""


@dataclass(frozen=True, slots=True)
class _Reading:
    """A phrase in the making. It keeps its rules, since a range resolves one end again from the other."""

    start: int
    end: int
    period: Period
    needs: Needs
    resolve: Callable[[Clock], Period | None]
    clock: Clock
    linked: bool = False


def find_times(text: str, now: datetime, *, past: bool = True, ahead: bool = False) -> list[TimePhrase]:
    """The time phrases of a text, in order and without overlaps, as whole days in the zone of `now`.

    With `past`, as for a query, "on Friday" is the latest Friday that is not after `now`. Without it, as for a
    memory's own text, it is the coming one if the sentence speaks of the future, and so is a date in the next three
    months, or any date with `ahead`, unless it speaks of the past. Durations, recurring times and impossible dates give
    no phrase. Never raises.
    """
    grammars = (ENGLISH,) if text.isascii() else (CHINESE, ENGLISH)
    text, places = _single_spaced(text if text.isascii() else text.translate(_FOLDED))
    matched = [(grammar, cores) for grammar in grammars if (cores := _find_cores(text, grammar))]
    if not matched:
        return []
    zone = str(now.tzinfo)
    clock = Clock(now.date(), past, ahead, zone.startswith(_SOUTHERN_ZONES), zone.startswith(_DAY_FIRST_ZONES))
    readings = _leftmost_longest(reading for grammar, cores in matched for reading in _read(cores, grammar, clock))
    return [
        TimePhrase(
            places[reading.start],
            places[reading.end - 1] + 1,
            _midnight(reading.period.since, now.tzinfo),
            _midnight(reading.period.until, now.tzinfo),
            reading.period.relative,
        )
        for reading in readings
    ]


def _single_spaced(text: str) -> tuple[str, Sequence[int]]:
    """The text with each run of spaces cut to one, and where each of its characters stood."""
    if "  " not in text:
        return text, range(len(text))
    places = [place for place in range(len(text)) if not text.startswith("  ", place)]
    return "".join(text[place] for place in places), places


def _midnight(day: date, zone: tzinfo | None) -> datetime | None:
    return None if day in (date.min, date.max) else datetime.combine(day, time(), zone)


def _leftmost_longest(readings: Iterable[_Reading]) -> list[_Reading]:
    kept: list[_Reading] = []
    for reading in sorted(readings, key=lambda reading: (reading.start, -reading.end, reading.needs)):
        if not kept or reading.start >= kept[-1].end:
            kept.append(reading)
    return kept


def _find_cores(text: str, grammar: Grammar) -> list[tuple[Core, Match]]:
    """The cores that may make a phrase, matched in the text with its decoys blanked out."""
    found = grammar.find_cores(text)
    if not found or (len(found) == 1 and found[0][0].needs is Needs.RANGE):
        return []
    text, decoys = compiled(grammar.decoys).subn(lambda decoy: "*" * len(decoy[0]), text)
    return grammar.find_cores(text) if decoys else found


def _read(found: Sequence[tuple[Core, Match]], grammar: Grammar, clock: Clock) -> list[_Reading]:
    text = found[0][1].string
    cores = _leftmost_longest(filter(None, (_read_core(core, match, grammar, clock) for core, match in found)))
    grown = _leftmost_longest(_grow(text, reading, grammar) for reading in cores)
    linked: list[_Reading] = []
    for reading in grown:
        if linked and (whole := _link(text, linked[-1], reading, grammar)):
            linked[-1] = whole
        else:
            linked.append(reading)
    closed: list[_Reading] = []
    for reading in linked:
        floor = closed[-1].end if closed else 0
        for follows in (True, False):
            side = [affix for affix in grammar.outer if affix.follows == follows]
            wider = _attach(text, reading, side, floor) or reading
            # What follows a range speaks of its last end alone (从3月到5月之前), and does not open it.
            if follows and reading.linked:
                wider = replace(wider, period=reading.period, resolve=reading.resolve)
            reading = wider
        if reading.needs is Needs.NOTHING:
            closed.append(reading)
    return closed


def _checked(resolve: Callable[[Clock], Period | None], clock: Clock) -> Period | None:
    try:
        period = resolve(clock)
    except (ValueError, OverflowError):  # "31 February", "9000 years ago"
        return None
    return period if period and period.since < period.until else None


def _read_core(core: Core, match: Match, grammar: Grammar, clock: Clock) -> _Reading | None:
    def resolve(clock: Clock) -> Period | None:
        return core.resolve(match, clock)

    if not clock.asking:
        ahead = _looks_ahead(match.string, match.start(), match.end(), grammar)
        if ahead is None:
            latest = _checked(resolve, clock)
            is_near = bool(latest and latest.floating and (clock.today - latest.since).days > _NEARLY_A_YEAR)
            ahead = clock.ahead or is_near
        clock = replace(clock, ahead=ahead)
    period = _checked(resolve, clock)
    return _Reading(match.start(), match.end(), period, core.needs, resolve, clock) if period else None


def _looks_ahead(text: str, start: int, end: int, grammar: Grammar) -> bool | None:
    """Whether the phrase's clause, or failing a cue there its sentence, speaks of the future. None without a cue."""
    for boundary in (_CLAUSE_END, _SENTENCE_END):
        lead = compiled(boundary).split(text[max(0, start - _TENSE_REACH) : start])[-1]
        rest = compiled(boundary).split(text[end : end + _TENSE_REACH], maxsplit=1)[0]
        words = lead + LEFT + rest
        if compiled(grammar.coming).search(words):
            return True
        if compiled(grammar.gone).search(words):
            return False
    return None


def _grow(text: str, reading: _Reading, grammar: Grammar) -> _Reading:
    for _ in range(_MOST_INNER_AFFIXES):
        grown = _attach(text, reading, grammar.inner, 0)
        if grown is None:
            break
        reading = grown
    return reading


def _attach(text: str, reading: _Reading, affixes: Iterable[Affix], floor: int) -> _Reading | None:
    """The reading with the first of the affixes that stands next to it and fits, not reaching before `floor`."""
    reach = max(floor, reading.start - _AFFIX_REACH)
    for affix in affixes:
        if affix.follows:
            match = compiled(affix.pattern).match(text, reading.end)
        else:
            match = compiled(affix.pattern, True).search(text, reach, reading.start)
        if match and (grown := _with_affix(reading, affix, match)):
            return grown
    return None


def _with_affix(reading: _Reading, affix: Affix, match: Match) -> _Reading | None:
    def resolve(clock: Clock) -> Period | None:
        inner = reading.resolve(clock)
        return inner and affix.apply(match, inner, clock)

    period = _checked(resolve, reading.clock)
    if period is None:
        return None
    start, end = min(reading.start, match.start()), max(reading.end, match.end())
    needs = Needs.NOTHING if affix.vouches and reading.needs is Needs.AFFIX else reading.needs
    return _Reading(start, end, period, needs, resolve, reading.clock)


def _link(text: str, left: _Reading, right: _Reading, grammar: Grammar) -> _Reading | None:
    """The range from one reading through the next, if the words between them make one."""
    if right.start - left.end > _AFFIX_REACH:
        return None
    words = text[max(0, left.start - _AFFIX_REACH) : left.start] + LEFT + text[left.end : right.start]
    words += RIGHT + text[right.end : right.end + _AFFIX_REACH]
    if not compiled(grammar.link).search(words) or compiled(grammar.not_link).search(words):
        return None
    first: Period | None = left.period
    last: Period | None = right.period
    relative = left.period.relative or right.period.relative
    if left.period.floating and right.period.floating and left.period.days == right.period.days == 1:
        # In "the 27th to 3 April" the later end says more, and in "9 April to the 17th" the earlier one.
        first = _checked(left.resolve, replace(left.clock, today=right.period.since, ahead=False))
        again = _checked(right.resolve, replace(right.clock, today=left.period.since, ahead=True))
        if not first or (again and again.until - left.period.since <= right.period.until - first.since):
            first, last = left.period, again
    elif right.period.floating:
        last = _checked(right.resolve, replace(right.clock, today=left.period.since, ahead=True))
        relative = left.period.relative
    elif left.period.floating:
        first = _checked(left.resolve, replace(left.clock, today=right.period.until - DAY, ahead=False))
        relative = right.period.relative
    if not first or not last or first.since > last.since or first.since >= last.until:
        return None
    period = Period(first.since, last.until, relative)
    needs = min(left.needs, right.needs, Needs.AFFIX)
    return _Reading(left.start, right.end, period, needs, lambda _: period, left.clock, linked=True)
