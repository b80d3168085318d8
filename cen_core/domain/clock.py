"""Times are Unix seconds inside the engine, and aware datetimes in the user's zone outside it."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

MINUTE = 60.0
DAY = 86_400.0

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_seconds(when: date | str | None, zone: tzinfo, *, end_of_day: bool = False) -> float | None:
    """Return the moment that an argument means. A bare date is its first moment, or with `end_of_day` its last."""
    if when is None:
        return None
    assert isinstance(when, date), "arguments are parsed by `validated`"
    moment = when if isinstance(when, datetime) else datetime.combine(when, time.max if end_of_day else time.min)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


def to_datetime(seconds: float, zone: tzinfo) -> datetime:
    """Return the moment in `zone`. On Windows `fromtimestamp` fails before 1970 and after 3000."""
    if DAY < seconds < 1e10:
        return datetime.fromtimestamp(seconds, zone)
    return (_EPOCH + timedelta(seconds=seconds)).astimezone(zone)
