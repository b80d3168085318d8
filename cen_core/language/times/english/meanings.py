"""The period that each kind of English phrase names, given its match."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from cen_core.language.times import periods
from cen_core.language.times.english.words import (
    DIRECTIONS,
    HOLIDAYS,
    LONG_WEEKDAY,
    MONTHS,
    NUMBERS,
    PARTS,
    SEASONS,
    UNITS,
    VAGUE_COUNTS,
    WEEKDAYS,
)
from cen_core.language.times.grammar import Match, compiled
from cen_core.language.times.periods import DAY, Clock, Period, Unit


def _number(words: str) -> int:
    if digits := compiled(r"\d+").match(words):
        return int(digits[0])
    return sum(NUMBERS[word] for word in words.lower().replace("-", " ").split())


def _year(words: str, clock: Clock) -> int:
    if spelled := compiled(r"(nineteen|twenty|two thousand)(?: and| oh)?(.*)").fullmatch(words):
        return (1900 if spelled[1].lower() == "nineteen" else 2000) + _number(spelled[2])
    return periods.full_year(int(words.lstrip("'")), clock)


def _counts(match: Match) -> tuple[float, float]:
    """The fewest and the most that the words can mean."""
    words = (match["count"] or "a").lower()
    for word in words.split():
        if word in VAGUE_COUNTS:
            return VAGUE_COUNTS[word]
    ends = compiled(r" or | to |(?<=\d)-").split(words)
    counts = [(float(end) if "." in end else _number(end)) + 0.5 * bool(match["half"]) for end in ends]
    return min(counts), max(counts)


def unit(match: Match) -> Unit:
    return UNITS[match["unit"].lower()]


def _month(match: Match) -> int:
    return MONTHS[match["month"][:3].lower()]


def _direction(match: Match) -> int | None:
    which = match.groupdict().get("which")
    return DIRECTIONS[which.split()[-1].lower()] if which else None


def _weekday(match: Match) -> tuple[int, int]:
    """The first day and the length of a weekday or the weekend."""
    return (WEEKDAYS[match["weekday"][:3].lower()], 1) if match["weekday"] else (5, 2)


def _in_year(match: Match, clock: Clock, in_year: Callable[[int], Period]) -> Period | None:
    """Something yearly, in the year that the match names or implies."""
    if match["year"]:
        return periods.absolute(in_year(_year(match["year"], clock)))
    if match["years"]:
        return in_year(clock.today.year + DIRECTIONS[match["years"].lower()])
    return periods.yearly(clock, in_year, _direction(match))


def named_month(match: Match, clock: Clock) -> Period | None:
    return _in_year(match, clock, lambda year: periods.months_from(year, _month(match)))


def named_date(match: Match, clock: Clock) -> Period | None:
    first = _number(match["day"])
    last = _number(match["last"]) if match["last"] else first
    month = _month(match)
    return _in_year(match, clock, lambda year: Period(date(year, month, first), date(year, month, last) + DAY))


def season(match: Match, clock: Clock) -> Period | None:
    return _in_year(match, clock, lambda year: periods.season_in(clock, year, SEASONS[match["season"].lower()]))


def quarter_or_half(match: Match, clock: Clock) -> Period | None:
    months = 6 if match["kind"].lower().startswith("h") else 3
    first = (_number(match["nth"]) - 1) * months + 1
    return _in_year(match, clock, lambda year: periods.months_from(year, first, months))


def holiday(match: Match, clock: Clock) -> Period | None:
    day_in = HOLIDAYS[
        next(name for name in HOLIDAYS if name.replace("'", "") == match["name"].lower().replace("'", ""))
    ]

    def in_year(year: int) -> Period:
        day = day_in(year)
        return periods.long_weekend(day) if match["weekend"] else periods.one_day(day)

    return _in_year(match, clock, in_year)


def year_first_date(match: Match, _clock: Clock) -> Period:
    month = int(match["month"]) if match["month"].isdigit() else _month(match)
    return periods.absolute(periods.one_day(date(int(match["year"]), month, _number(match["day"]))))


def numeric_date(match: Match, clock: Clock) -> Period | None:
    month, day = int(match["first"]), int(match["second"])
    if month > 12 or (day <= 12 and (clock.day_first or match["mark"] == ".")):
        month, day = day, month
    if year := match.groupdict().get("year"):
        return periods.absolute(periods.one_day(date(periods.full_year(int(year), clock), month, day)))
    return periods.yearly(clock, lambda year: periods.one_day(date(year, month, day)))


def yearless_date(match: Match, clock: Clock) -> Period | None:
    """Only a slash makes a date: "3-4" and "3.4" are numbers."""
    return numeric_date(match, clock) if match["mark"] == "/" else None


def numeric_month(match: Match, _clock: Clock) -> Period:
    return periods.absolute(periods.months_from(int(match["year"]), int(match["month"])))


def whole_year(match: Match, clock: Clock) -> Period:
    first, last = _year(match["year"], clock), _year(match.groupdict().get("last") or match["year"], clock)
    return periods.absolute(periods.months_from(first, 1, 12 * (last - first + 1)))


def century(match: Match, _clock: Clock) -> Period:
    return periods.absolute(periods.months_from(100 * (_number(match["nth"]) - 1), 1, 1200))


def today(_match: Match, clock: Clock) -> Period:
    return periods.one_day(clock.today)


def to_date(match: Match, clock: Clock) -> Period:
    return periods.so_far(clock, periods.calendar_unit(clock, unit(match) if match["unit"] else Unit.YEAR))


def weekday_and_day(match: Match, clock: Clock) -> Period | None:
    """Resolve "Friday the 13th" to the nearest day that is both."""
    for step in range(24):
        days = periods.calendar_unit(clock, Unit.MONTH, step if clock.ahead else -step)
        day = days.since + DAY * (_number(match["day"]) - 1)
        on_its_side = day >= clock.today if clock.ahead else day <= clock.today
        if on_its_side and day < days.until and day.weekday() == _weekday(match)[0]:
            return Period(day, day + DAY, floating=True)
    return None


def this_time_in(match: Match, clock: Clock) -> Period:
    """Here "this day last year" is one day, and "this time last year" the month around it."""
    day = periods.shift(clock.today, _direction(match) or 0, unit(match))
    vague = match["time"] and unit(match) is Unit.YEAR
    return periods.month_around(day) if vague else periods.one_day(day)


def anniversary(match: Match, clock: Clock) -> Period:
    return periods.one_day(periods.shift(clock.today, -_counts(match)[1], unit(match)))


def marked_date(match: Match, clock: Clock) -> Period:
    day = date(_year(match["year"], clock), _month(match), int(match["day"]))
    return periods.absolute(periods.one_day(day))


def decade(match: Match, clock: Clock) -> Period:
    return periods.absolute(periods.months_from(periods.full_year(int(match["year"]), clock), 1, 120))


def numbered_week(match: Match, clock: Clock) -> Period | None:
    def week(year: int) -> Period:
        monday = date.fromisocalendar(year, int(match["week"]), 1)
        return Period(monday, monday + DAY * 7)

    return _in_year(match, clock, week)


def day_of_month(match: Match, clock: Clock) -> Period | None:
    return periods.nearest(clock, lambda step: periods.day_in(clock, _number(match["day"]), step))


def named_weekday(match: Match, clock: Clock) -> Period | None:
    weekday, days = _weekday(match)
    direction = _direction(match)
    if direction == 0 and not clock.ahead:
        return periods.weekday_in(clock, weekday, 0, days)
    if direction and match["which"].lower() in ("next", "previous"):
        return periods.weekday_in(clock, weekday, direction, days)
    return periods.nearest(clock, lambda step: periods.weekday_in(clock, weekday, step, days), direction or None)


def calendar_unit(match: Match, clock: Clock) -> Period:
    period = periods.calendar_unit(clock, unit(match), _direction(match) or 0)
    working = period.days == 7 and "work" in match[0].lower()
    return period.moved(period.since, period.since + DAY * 5) if working else period


def asked_unit(match: Match, clock: Clock) -> Period | None:
    """A question about "sales for the month" means this one; a story about "away for the week" need not."""
    return calendar_unit(match, clock) if clock.asking else None


def until_now(_match: Match, clock: Clock) -> Period:
    return periods.through(periods.one_day(clock.today))


def compound_ago(match: Match, clock: Clock) -> Period:
    """Resolve "two years and three months ago", as precisely as its smaller unit says."""
    larger = UNITS[match["larger"].lower()]
    there = replace(clock, today=periods.shift(clock.today, -_number(match["many"]), larger))
    return periods.around(there, *_counts(match), unit(match), -1)


def unit_beyond(match: Match, clock: Clock) -> Period:
    return periods.calendar_unit(clock, unit(match), 2 * (_direction(match) or 0))


def rolling(match: Match, clock: Clock) -> Period | None:
    words, count, step = match[0].lower(), _counts(match)[1], unit(match)
    if not match["count"]:
        # "Last week" is a calendar week, and "the next day" follows something other than today.
        if words.startswith(("last", "next", "previous")) or (step is Unit.DAY and words.endswith(("day", "night"))):
            return None
        count = 3 if words.endswith("s") else 1
    if match["working"] and step is Unit.DAY:
        count += 2 * -(-count // 5)
    return periods.rolling(clock, count, step, _direction(match) or -1)


def rolling_hours(match: Match, clock: Clock) -> Period:
    return periods.rolling(clock, -(-_counts(match)[1] // 24), Unit.DAY, -1)


def ago(match: Match, clock: Clock) -> Period:
    fewest, most = _counts(match)
    extra = 0.5 * bool(match["and_half"])
    if match["more"]:
        return Period(date.min, periods.shift(clock.today, -fewest - extra, unit(match)))
    if match["less"]:
        return periods.rolling(clock, most + extra, unit(match), -1)
    return periods.around(clock, fewest + extra, most + extra, unit(match), -1)


def weekdays_ago(match: Match, clock: Clock) -> Period | None:
    weekday, days = _weekday(match)
    last = periods.nearest(clock, lambda step: periods.weekday_in(clock, weekday, step, days), -1)
    fewest, most = _counts(match)
    return last and Period(last.since - DAY * 7 * int(most - 1), last.until - DAY * 7 * int(fewest - 1))


def hence(match: Match, clock: Clock) -> Period:
    return periods.around(clock, *_counts(match), unit(match), 1)


def in_count(match: Match, clock: Clock) -> Period | None:
    """Here "in two weeks" is a time in a sentence about the future, and otherwise how long something took."""
    return hence(match, clock) if clock.ahead else None


def part(match: Match, period: Period, _clock: Clock) -> Period:
    return periods.part_of(period, PARTS[(match["part"] or match["edge"]).lower()])


def half(match: Match, period: Period, _clock: Clock) -> Period:
    return periods.part_of(period, "first half" if match["nth"].lower() in ("first", "1st") else "second half")


def nth_unit(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_unit(period, _number(match["nth"]), unit(match), _counts(match)[1])


def nth_weekday(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_weekday(period, _number(match["nth"]), *_weekday(match))


def nth_day(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_unit(period, _number(match["day"]), Unit.DAY) if 28 <= period.days <= 31 else None


def days_of_month(match: Match, period: Period, _clock: Clock) -> Period | None:
    first, last = (period.since.replace(day=_number(match[end])) for end in ("day", "last"))
    return period.moved(first, last + DAY) if period.since.day == 1 and 28 <= period.days <= 31 else None


def weekday_of(match: Match, period: Period, clock: Clock) -> Period | None:
    """A weekday picks its day in a week, and only repeats a date. Before another weekday it is one of a list."""
    if compiled(rf"{LONG_WEEKDAY}\b").match(match.string, match.end()):
        return None
    if period.days == 1 and (period.floating or not period.relative or period.since.weekday() == _weekday(match)[0]):
        return period
    return weekday_within(match, period, clock)


def weekday_within(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_weekday(period, 1, *_weekday(match)) if period.days == 7 else None


def week_of(match: Match, period: Period, clock: Clock) -> Period | None:
    there = replace(clock, today=period.since)
    week = periods.weekday_in(there, 5, 0, 2) if match["end"] else periods.calendar_unit(there, Unit.WEEK)
    return period.moved(week.since, week.until) if period.days == 1 else None


def weekday_beside(match: Match, period: Period, clock: Clock) -> Period | None:
    weekday, days = _weekday(match)
    back = match["side"].lower() == "before"
    there = replace(clock, today=period.since if back else period.until - DAY)
    found = periods.nearest(there, lambda step: periods.weekday_in(there, weekday, step, days), -1 if back else 1)
    return found and period.moved(found.since, found.until)


def offset(match: Match, period: Period, clock: Clock) -> Period | None:
    """Here "the week before X" is the week that ends at X, and "a week before X" the time around a week earlier."""
    side = match["side"].lower()
    back = side in ("before", "prior to", "ago")
    if side in ("from", "ago") and (period.days > 1 or match["the"]):
        return None
    if match["the"]:
        count = _counts(match)[1]
        if back:
            return period.moved(periods.shift(period.since, -count, unit(match)), period.since)
        return period.moved(period.until, periods.shift(period.until, count, unit(match)))
    there = replace(clock, today=period.since if back else period.until - DAY)
    found = periods.around(there, *_counts(match), unit(match), -1 if back else 1)
    return period.moved(found.since, found.until) if match["count"] or unit(match) is Unit.DAY else None


def long_weekend(_match: Match, period: Period, _clock: Clock) -> Period | None:
    weekend = periods.long_weekend(period.since)
    return period.moved(weekend.since, weekend.until) if period.days == 1 and not period.relative else None


def beyond_offset(match: Match, period: Period, _clock: Clock) -> Period:
    """Resolve "more than a week before X" and "within a week after X"."""
    back = match["side"].lower() == "before"
    edge = period.since if back else period.until
    limit = periods.shift(edge, _counts(match)[1] * (-1 if back else 1), unit(match))
    if match["more"]:
        return period.moved(date.min, limit) if back else period.moved(limit, date.max)
    return period.moved(*sorted((edge, limit)))


def earlier_or_later(match: Match, period: Period, clock: Clock) -> Period:
    if not period.since <= clock.today < period.until:
        return period
    return periods.so_far(clock, period) if match["earlier"] else Period(clock.today, period.until)


def single_day(_match: Match, period: Period, _clock: Clock) -> Period | None:
    return period if period.days == 1 else None


def as_of(_match: Match, period: Period, clock: Clock) -> Period:
    """A question asks what was known by then, and a statement says when it held."""
    return periods.through(period) if clock.asking else period


def days_from(match: Match, period: Period, _clock: Clock) -> Period | None:
    until = periods.shift(period.since, _counts(match)[1], unit(match))
    return period.moved(period.since, until) if period.days == 1 else None
