"""Times are Unix seconds inside the engine, and aware datetimes outside it.

A day is not an instant: 1 March in Berlin begins on 28 February in London. So days are compared in wall seconds, the
reading of the speaker's own clock taken as if it were UTC.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

MINUTE = 60.0
HOUR = 3600.0
DAY = 86_400.0

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Bound:
    """One end of a span of time. Where a bare date gave it, it has `wall` seconds too, and those count."""

    seconds: float
    wall: float | None = None

    def distance(self, moments: Any, offsets: Any) -> Any:
        """Return the seconds by which moments, said at these UTC offsets, lie after it. It takes arrays too."""
        return moments - self.seconds if self.wall is None else moments + offsets - self.wall


def to_bound(when: date | str | None, zone: tzinfo, *, end_of_day: bool = False) -> Bound | None:
    """Return the bound that an argument means. A bare date is its first moment, or with `end_of_day` its last."""
    if when is None:
        return None
    moment = to_moment(when, zone, end_of_day=end_of_day)
    return Bound(moment.timestamp(), None if isinstance(when, datetime) else wall_seconds(moment))


def to_seconds(when: date | str | None, zone: tzinfo, *, end_of_day: bool = False) -> float | None:
    return None if when is None else to_moment(when, zone, end_of_day=end_of_day).timestamp()


def to_moment(when: date | str, zone: tzinfo, *, end_of_day: bool = False) -> datetime:
    """Return an argument as an aware datetime: in `zone`, unless it has an offset of its own.

    Programs write UTC wherever their user is, so that counts as no offset.
    """
    assert isinstance(when, date), "arguments are parsed by `validated`"
    moment = when if isinstance(when, datetime) else datetime.combine(when, time.max if end_of_day else time.min)
    if moment.tzinfo is None:
        return moment.replace(tzinfo=zone)
    return moment if moment.utcoffset() else moment.astimezone(zone)


def to_datetime(seconds: float, zone: tzinfo) -> datetime:
    """Return the moment in `zone`. On Windows `fromtimestamp` fails before 1970 and after 3000."""
    if DAY < seconds < 1e10:
        return datetime.fromtimestamp(seconds, zone)
    return (_EPOCH + timedelta(seconds=seconds)).astimezone(zone)


def utc_offset(moment: datetime) -> int:
    return round((moment.utcoffset() or timedelta()).total_seconds())


def wall_seconds(moment: datetime) -> float:
    return moment.timestamp() + utc_offset(moment)


def wall_date(seconds: float) -> date:
    return to_datetime(seconds, UTC).date()
