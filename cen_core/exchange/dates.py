"""Dates and times as files spell them. One that could mean two days is never guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo

from dateutil import parser

from cen_core.domain.clock import utc_offset
from cen_core.domain.errors import InputError
from cen_core.domain.options import DateOrder
from cen_core.domain.text import normalize

_NONE = frozenset({"", "-", "n/a", "na", "nan", "nat", "none", "null", "unknown", "#n/a"})
_IN_DIGITS = r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d)"
_SPELLINGS = (
    (r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)\s*[日号]?", r"\1-\2-\3 "),
    (r"\(?(?:星期|周)[一二三四五六日天]\)?", ""),
    (r"(\d\d?)\s*[时点]\s*(\d\d?)\s*分(?:(\d\d?)秒)?", lambda parts: ":".join(filter(None, parts.groups()))),
    (r"上午\s*([\d:]+)", r"\1 AM"),
    (r"(?:下午|晚上)\s*([\d:]+)", r"\1 PM"),
    # People mean by "GMT+8" the opposite of what POSIX and the parser do.
    (r" ?(?:UTC|GMT)([+-][\d:]+)(?: \(.*\))?", r" \1"),
)
_LONGEST = 100
_SPREADSHEET_EPOCH = "1899-12-30"
_JULIAN_DAY_OF_1970 = 2_440_587.5
_EARLIEST, _LATEST = -30_610_224_000, 221_845_392_000  # The years 1000 and 9000.


class OffsetTime(float):
    """Unix seconds that were written with a UTC offset of their own, which the memory keeps."""

    offset: int

    @classmethod
    def of(cls, moment: datetime) -> "OffsetTime":
        seconds = cls(moment.timestamp())
        seconds.offset = utc_offset(moment)
        return seconds


def read_time(value: object, zone: tzinfo, order: DateOrder | None = None) -> float | None:
    """Return Unix seconds, or None for an empty value. Raise ValueError, which quotes it, if it is no certain time."""
    text = normalize("NFKC", str(value)).strip().replace("\u2212", "-")
    if text.lower() in _NONE:
        return None
    try:
        if len(text) > _LONGEST:
            raise ValueError
        if re.fullmatch(r"\d{1,3}([, ]\d{3}){3,}(\.\d+)?", text):
            text = re.sub("[, ]", "", text)
        if re.fullmatch(r"\d+([.,]\d+)?", text) and not re.fullmatch(r"(19|20)\d{6}(\d{6})?", text):
            seconds = _from_number(float(text.replace(",", ".")), zone)
        elif (moment := _from_words(text, order)).utcoffset():  # Programs write UTC wherever their user is.
            seconds = OffsetTime.of(moment)
        else:
            seconds = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
        if seconds is None or _EARLIEST <= seconds <= _LATEST:
            return seconds
    except InputError:
        raise
    except (ValueError, ArithmeticError):
        pass
    raise ValueError(f"{text[:40]!r} is not a whole date, with a zone as an offset if it has one")


def infer_order(values: Iterable[object]) -> DateOrder | None:
    """Return the only order in which all of a column's dates like 03/04/2026 exist, or None if there is no such one."""
    possible = possible_orders(values)
    return possible.pop() if len(possible) == 1 else None


def possible_orders(values: Iterable[object]) -> set[DateOrder]:
    possible = set(DateOrder)
    for value in values:
        if digits := re.search(_IN_DIGITS, normalize("NFKC", str(value))):
            possible &= _readings(digits).keys() or possible
    return possible


def _from_number(number: float, zone: tzinfo) -> float | None:
    if number == 0:
        return None
    if 20_000 <= number < 80_000:
        local = datetime.fromisoformat(_SPREADSHEET_EPOCH) + timedelta(seconds=round(number * 86_400))
        return local.replace(tzinfo=zone).timestamp()
    if 2_400_000 <= number < 2_500_000:
        return round((number - _JULIAN_DAY_OF_1970) * 86_400, 3)
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / unit < 1e10:
            return number / unit
    raise ValueError


def _from_words(text: str, order: DateOrder | None) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    for spelling, plain in _SPELLINGS:
        text = re.sub(spelling, plain, text)
    if digits := re.search(_IN_DIGITS, text):
        text = text.replace(digits[0], _day(digits, order).isoformat())
    elif not re.search(r"\d{4}|[A-Za-z]{3}", text):
        raise ValueError
    # The parser fills what is missing from a default. With two defaults, that shows.
    defaults = map(datetime.fromisoformat, ("2000-01-01", "2004-03-03"))
    readings: list[datetime] = [parser.parse(text, default=default, tzinfos=_offset) for default in defaults]
    if readings[0] != readings[1]:
        raise ValueError
    return readings[0]


def _day(digits: re.Match[str], order: DateOrder | None) -> date:
    readings = _readings(digits)
    if order in readings:
        return readings[order]
    if order or not readings:
        raise ValueError
    if len(set(readings.values())) > 1:
        choices = " or ".join(f"--date-order {each} ({day})" for each, day in readings.items())
        raise InputError(f"{digits[0]!r} can be more than one day: give {choices}")
    return next(iter(readings.values()))


def _readings(digits: re.Match[str]) -> dict[DateOrder, date]:
    readings = {}
    for order in DateOrder:
        parts = dict(zip(order, (digits[1], digits[3], digits[4]), strict=True))
        year = int(parts["y"])
        try:
            year += 0 if len(parts["y"]) == 4 else 2000 if year < 70 else 1900
            day = date(year, int(parts["m"]), int(parts["d"]))
        except ValueError:
            continue
        if len(parts["y"]) > 1:
            readings[order] = day
    return readings


def _offset(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:  # "CST" is in Chicago and in Shanghai.
        raise ValueError
    return offset
