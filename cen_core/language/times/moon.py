"""The dates of the Chinese lunar festivals, from the new moon and the sun as seen in UTC+8.

A lunar month takes its number from the solar term that falls in it. The calendar departs from that rule in rare
years (1985, 2033), in which a festival here is one month off.
"""

from datetime import date, timedelta
from math import floor, radians, sin

_EPOCH = date(2000, 1, 1)
_LUNATION = 29.530588861
# For a month's number, its solar term in 2000 (in days from the epoch) and the mean days from one to the next.
_SOLAR_TERMS = {1: (49.690, 365.24264), 5: (172.408, 365.24163), 8: (266.061, 365.24202)}


def _new_moon(nth: int) -> int:
    """The day of the nth new moon since the epoch: the mean one, with the largest periodic terms of Meeus."""
    sun, moon = radians(2.5534 + 29.1053567 * nth), radians(201.5643 + 385.81693528 * nth)
    latitude = radians(160.7108 + 390.67050284 * nth)
    periodic = (
        -0.4072 * sin(moon)
        + 0.17241 * sin(sun)
        + 0.01608 * sin(2 * moon)
        + 0.01039 * sin(2 * latitude)
        + 0.00739 * sin(moon - sun)
        - 0.00514 * sin(moon + sun)
        + 0.00208 * sin(2 * sun)
    )
    return floor(5.9302 + _LUNATION * nth + periodic)


def lunar_date(year: int, month: int, day: int) -> date:
    """A day of the first, fifth or eighth lunar month of a year."""
    first, length = _SOLAR_TERMS[month]
    term = floor(first + length * (year - _EPOCH.year))
    nth = floor(term / _LUNATION) + 1
    while _new_moon(nth) > term:
        nth -= 1
    if _EPOCH + timedelta(_new_moon(nth)) < date(year, 1, 21):  # No year begins earlier.
        nth += 1
    return _EPOCH + timedelta(_new_moon(nth) + day - 1)
