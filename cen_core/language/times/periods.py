"""Calendar arithmetic on ranges of whole days, free of any language.

A day that does not exist raises ValueError, and one beyond the calendar OverflowError.
"""

from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import Enum
from typing import Literal

DAY = timedelta(days=1)
SPRING, SUMMER, AUTUMN, WINTER = range(4)
Part = Literal["early", "middle", "late", "first half", "second half"]


class Unit(Enum):
    """A calendar unit, as its length in (days, months)."""

    DAY = (1, 0)
    WEEK = (7, 0)
    FORTNIGHT = (14, 0)
    MONTH = (0, 1)
    QUARTER = (0, 3)
    YEAR = (0, 12)
    DECADE = (0, 120)

    @property
    def mean_days(self) -> float:
        days, months = self.value
        return days + months * 30.44


@dataclass(frozen=True, slots=True)
class Period:
    """The days [since, until); `date.min` and `date.max` stand for open ends."""

    since: date
    until: date
    relative: bool = True
    floating: bool = False
    """Whether the words fit many periods ("Friday"), so that the other end of a range may pick among them."""

    @property
    def days(self) -> int:
        return (self.until - self.since).days

    def moved(self, since: date, until: date) -> "Period":
        """Other days, that depend on the present as much as these do."""
        return replace(self, since=since, until=until)


@dataclass(frozen=True, slots=True)
class Clock:
    """What a phrase is resolved against."""

    today: date
    asking: bool = True
    """Whether the text is a query, not a statement."""
    ahead: bool = False
    """Whether "Friday" is the coming one."""
    southern: bool = False
    day_first: bool = False
    """Whether 3/4 is the third of April."""


def shift(day: date, count: float, unit: Unit) -> date:
    """The day `count` units later, kept inside a shorter month."""
    days, months = (size * count for size in unit.value)
    year, month = divmod(day.year * 12 + day.month - 1 + int(months), 12)
    moved = date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
    return moved + timedelta(days=round(days + (months - int(months)) * 30))


def one_day(day: date) -> Period:
    return Period(day, day + DAY)


def month_around(day: date) -> Period:
    return Period(day - DAY * 15, day + DAY * 16)


def months_from(year: int, month: int, count: int = 1) -> Period:
    first = date(year, month, 1)
    return Period(first, shift(first, count, Unit.MONTH))


def absolute(period: Period) -> Period:
    return replace(period, relative=False, floating=False)


def full_year(year: int, clock: Clock) -> int:
    """A two-digit year as the latest such year at most 15 years ahead; any other year unchanged."""
    limit = clock.today.year + 15
    return year if year >= 100 else limit - (limit - year) % 100


def calendar_unit(clock: Clock, unit: Unit, offset: int = 0) -> Period:
    """The calendar day, week (from Monday), month, ... that lies `offset` units from the current one."""
    today = clock.today
    days, months = unit.value
    if months:
        year, month = divmod((today.year * 12 + today.month - 1) // months * months, 12)
        first = date(year, month + 1, 1)
    else:
        first = today - DAY * (today.weekday() if days > 1 else 0)
    return Period(shift(first, offset, unit), shift(first, offset + 1, unit))


def weekday_in(clock: Clock, weekday: int, weeks: int = 0, days: int = 1) -> Period:
    """`days` days from a weekday (0 is Monday) of the week `weeks` from the current one."""
    first = calendar_unit(clock, Unit.WEEK, weeks).since + DAY * weekday
    return Period(first, first + DAY * days)


def day_in(clock: Clock, day: int, months: int = 0) -> Period:
    """A day of the month that lies `months` from the current one."""
    return one_day(calendar_unit(clock, Unit.MONTH, months).since.replace(day=day))


def season_in(clock: Clock, year: int, season: int) -> Period:
    """The meteorological season that starts in `year`, in the clock's hemisphere."""
    return months_from(year, 3 + 3 * ((season + 2 * clock.southern) % 4), 3)


def long_weekend(day: date) -> Period:
    """A holiday, the weekend nearest to it, and the days between."""
    saturday = day + DAY * (3 - (day.weekday() - 2) % 7)
    return Period(min(day, saturday), max(day + DAY, saturday + 2 * DAY))


def nearest(clock: Clock, nth: Callable[[int], Period], direction: int | None = None) -> Period | None:
    """One of a recurring period, where `nth(0)` belongs to the current week, month or year.

    Direction -1 gives the latest that is over, 1 the first that has not begun, and None the latest that has
    begun or, when the clock looks ahead, the first that is not over.
    """
    today = clock.today
    forward = clock.ahead if direction is None else direction > 0
    # Eight steps reach a 29 February across a century's end.
    for step in range(-1, 9):
        try:
            period = nth(step if forward else -step)
        except ValueError:
            continue
        if direction is None:
            if period.until > today if forward else period.since <= today:
                return replace(period, floating=True)
        elif period.since > today if forward else period.until <= today:
            return period
    return None


def yearly(clock: Clock, in_year: Callable[[int], Period], direction: int | None = None) -> Period | None:
    """As `nearest`, for something that comes once a year; direction 0 gives the running one or this year's."""
    year = clock.today.year
    if direction != 0:
        return nearest(clock, lambda step: in_year(year + step), direction)
    this = in_year(year)
    # A winter that began last year is "this winter" until well after its end.
    if this.until > date(year + 1, 1, 2) and clock.today.month < 6 and not clock.ahead:
        return in_year(year - 1)
    return this


def around(clock: Clock, fewest: float, most: float, unit: Unit, direction: int) -> Period:
    """From `fewest` to `most` units away, widened by half a unit each way but never across today."""
    margin = DAY * int(unit.mean_days / (2 if fewest >= 1 else 4))
    first, last = sorted(shift(clock.today, direction * count, unit) for count in (fewest, most))
    return Period(first - margin, last + margin + DAY)


def rolling(clock: Clock, count: float, unit: Unit, direction: int) -> Period:
    """The `count` units that lead up to today or on from it, and today. Quarters are whole calendar ones."""
    if unit is Unit.QUARTER:
        ends = [calendar_unit(clock, unit, direction * nth) for nth in (1, max(1, int(count)))]
        return Period(min(end.since for end in ends), max(end.until for end in ends))
    first, last = sorted((clock.today, shift(clock.today, direction * count, unit)))
    return Period(first, last + DAY)


def so_far(clock: Clock, period: Period) -> Period:
    """What has begun of a period."""
    return Period(period.since, min(period.until, clock.today + DAY))


def part_of(period: Period, part: Part) -> Period:
    """A third or a half of a period, cut at whole months where it has several; a short period stays whole."""
    if period.days < 7:
        return period
    months = round(period.days / Unit.MONTH.mean_days)
    if months >= 3:
        cuts = [shift(period.since, count, Unit.MONTH) for count in (months // 3, months / 2, months * 2 // 3)]
    else:
        days = (10, 15, 20) if months == 1 else (period.days // 3, period.days // 2, period.days * 2 // 3)
        cuts = [period.since + DAY * count for count in days]
    ends = {
        "early": (period.since, cuts[0]),
        "middle": (cuts[0], cuts[2]),
        "late": (cuts[2], period.until),
        "first half": (period.since, cuts[1]),
        "second half": (cuts[1], period.until),
    }
    return period.moved(*ends[part])


def nth_unit(period: Period, nth: int, unit: Unit, count: float = 1) -> Period | None:
    """The nth run of `count` units in a period (-1 is the last), or None if the period has none."""
    if nth < 0:
        since, until = shift(period.until, -count, unit), period.until
    else:
        since, until = shift(period.since, (nth - 1) * count, unit), shift(period.since, nth * count, unit)
    fits = period.since <= since < period.until and period.days > count * unit.mean_days
    return period.moved(since, min(until, period.until)) if fits else None


def nth_weekday(period: Period, nth: int, weekday: int, days: int = 1) -> Period | None:
    """`days` days from the nth such weekday in a period (-1 is the last), or None if the period has none."""
    start = period.until - DAY * 7 if nth < 0 else period.since + DAY * 7 * (nth - 1)
    day = start + DAY * ((weekday - start.weekday()) % 7)
    return period.moved(day, day + DAY * days) if period.since <= day < period.until else None


def weekday_of_month(year: int, month: int, nth: int, weekday: int) -> date:
    """The nth such weekday of a month, where -1 is the last."""
    start = date(year, month, monthrange(year, month)[1] - 6 if nth < 0 else 7 * nth - 6)
    return start + DAY * ((weekday - start.weekday()) % 7)


def before(period: Period) -> Period:
    return period.moved(date.min, period.since)


def through(period: Period) -> Period:
    return period.moved(date.min, period.until)


def onward(period: Period) -> Period:
    return period.moved(period.since, date.max)


def after(period: Period) -> Period:
    return period.moved(period.until, date.max)


def easter(year: int) -> date:
    """Western Easter Sunday: the Sunday after the Paschal full moon of the Gregorian calendar."""
    golden, century = year % 19, year // 100
    moon = (19 * golden + 15 + century - century // 4 - (8 * century + 13) // 25) % 30
    full_moon = date(year, 3, 21) + DAY * (moon - (moon == 29 or (moon == 28 and golden > 10)))
    return full_moon + DAY * (7 - (full_moon.weekday() + 1) % 7)
