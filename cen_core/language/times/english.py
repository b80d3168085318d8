"""The English time rules."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from cen_core.language.times import periods
from cen_core.language.times.grammar import LEFT, Affix, Core, Grammar, Match, always, compiled, unchanged
from cen_core.language.times.periods import DAY, Clock, Part, Period, Unit


def _numbered(words: str, first: int = 1) -> dict[str, int]:
    return {word: number for number, word in enumerate(words.split(), first)}


_MONTHS = _numbered("jan feb mar apr may jun jul aug sep oct nov dec")
_WEEKDAYS = _numbered("mon tue wed thu fri sat sun", 0)
_SEASONS = _numbered("spring summer autumn winter", 0) | {"fall": periods.AUTUMN}
_SMALL = _numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = {word: 10 * n for word, n in _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 2).items()}
_ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
) | {"thirtieth": 30}
_NUMBERS = _SMALL | _TENS | _ORDINALS | {"a": 1, "an": 1, "last": -1, "final": -1}
_VAGUE_COUNTS = {"couple": (2, 3), "few": (2, 6), "several": (2, 8), "some": (2, 8), "half": (0.5, 0.5)}
_DIRECTIONS = {
    **dict.fromkeys(("last", "past", "previous", "prior", "preceding", "recent"), -1),
    **dict.fromkeys(("this", "current", "the"), 0),
    **dict.fromkeys(("next", "coming", "upcoming", "following"), 1),
}
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tonite": 0, "tomorrow": 1, "tmr": 1, "tmrw": 1}
_PARTS: dict[str, Part] = {
    **dict.fromkeys(("early", "beginning", "start"), "early"),
    **dict.fromkeys(("mid", "middle"), "middle"),
    **dict.fromkeys(("late", "end"), "late"),
}
_HOLIDAYS: dict[str, Callable[[int], date]] = {
    "christmas eve": lambda year: date(year, 12, 24),
    "christmas": lambda year: date(year, 12, 25),
    "boxing day": lambda year: date(year, 12, 26),
    "new years eve": lambda year: date(year, 12, 31),
    "new years": lambda year: date(year, 1, 1),
    "valentines day": lambda year: date(year, 2, 14),
    "halloween": lambda year: date(year, 10, 31),
    "thanksgiving": lambda year: date(year, 11, 22) + DAY * ((3 - date(year, 11, 22).weekday()) % 7),
    "easter": periods.easter,
}

_LONG_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_SHORT_MONTH = "jan|feb|mar|apr|jun|jul|aug|sept|sep|oct|nov|dec"
# In lower case, "may" and "march" are verbs unless a preposition, a year or a day shows otherwise.
_VERB = r"(?-i:may|march|mar)\b(?! ?\d|,? \d{4}| (?:of )?(?:last|this|next) year|[?.!]|\Z)"
_MONTH = rf"(?P<month>(?:{_LONG_MONTH})\b|(?:{_SHORT_MONTH})\b(?:\.(?= ?\d))?)"
_LONG_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_ANY_WEEKDAY = rf"(?P<weekday>{_LONG_WEEKDAY}|mon|tues?|weds?|thu(?:rs?)?|fri|(?-i:Sat|Sun))\b"
_WEEKDAY_OR_END = rf"(?:{_ANY_WEEKDAY}|weekend\b)"
_ORDINAL_WORD = rf"(?:(?:twenty|thirty)[- ])?(?:{'|'.join(_ORDINALS)})"
_ORDINAL = rf"(?:[0-3]?\d(?:st|nd|rd|th)|{_ORDINAL_WORD})"
_DAY = rf"(?:{_ORDINAL}|[0-3]?\d)"
_CARDINAL = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(list(_SMALL)[:9])}))?|{'|'.join(_SMALL)}|\d{{1,4}})"
_COUNT = (
    rf"(?P<count>(?:a )?(?:couple(?: of)?|few)|several|some|half an?|\d{{1,2}}\.\d|"
    rf"{_CARDINAL}(?:(?: or | to |-){_CARDINAL})?|an?)(?P<half> and a half)?"
)
_UNIT = r"(?P<unit>day|night|week|wk|fortnight|month|quarter|year|yr|decade)s?\b"
_UNITS = {unit.name.lower(): unit for unit in Unit} | {"night": Unit.DAY, "wk": Unit.WEEK, "yr": Unit.YEAR}
_MEASURE = (
    r"(?![.,:/]?\d| ?[%$]| ?(?:ms|s|secs?|seconds?|mins?|minutes?|hours?|days?|weeks?|months?|years?|times|[kmg]i?b|"
    r"bytes?|bits?|px|pixels|tokens|words|lines|rows|steps|items|users|people|requests|calories|dollars|euros?|"
    r"pounds|yuan|usd|miles|km|m|met(?:er|re)s|feet|ft|points|units|chars|characters|percent|rpm|[ap]\.?m)\b)"
)
_YEAR = rf"(?:1[5-9]|20)\d\d\b{_MEASURE}"
_OF_YEAR = rf"(?:(?:,? (?:of |in )?|[,/-])(?:(?P<year>{_YEAR}|'\d\d\b)|(?P<years>last|this|next) year\b))"
_WHICH = r"(?P<which>this (?:past|last|coming)|last|past|previous|this|next|(?:up)?coming)"
_TIME_OF_DAY = "(?:morning|afternoon|evening|night)"
_THROUGH = r"(?: ?[-~] ?| (?:to|through|thru|until|till?) )"
_ALONE = r"(?<![\w./:#$@-])"
_ENDS = r"(?![\w/@]|[.-]\w)"
_ABOUT = r"(?:(?:about|around|roughly|almost|nearly|over|just|exactly|approximately) )?"
# "the 5th" is a day only where no noun follows it.
_NO_NOUN = (
    r"(?= ?(?:[^\w '-]|\Z|- )| (?:i|we|you|he|she|they|it|and|or|but|to|at|in|for|with|when|because|so|until|through|"
    r"is|was|will|did|of (?:the|this|last|next) month)\b)"
)


def _number(words: str) -> int:
    if digits := compiled(r"\d+").match(words):
        return int(digits[0])
    return sum(_NUMBERS[word] for word in words.lower().replace("-", " ").split())


def _counts(match: Match) -> tuple[float, float]:
    """The fewest and the most that the words can mean."""
    words = (match["count"] or "a").lower()
    for word in words.split():
        if word in _VAGUE_COUNTS:
            return _VAGUE_COUNTS[word]
    ends = compiled(r" or | to |(?<=\d)-").split(words)
    counts = [(float(end) if "." in end else _number(end)) + 0.5 * bool(match["half"]) for end in ends]
    return min(counts), max(counts)


def _unit(match: Match) -> Unit:
    return _UNITS[match["unit"].lower()]


def _month(match: Match) -> int:
    return _MONTHS[match["month"][:3].lower()]


def _direction(match: Match) -> int | None:
    which = match.groupdict().get("which")
    return _DIRECTIONS[which.split()[-1].lower()] if which else None


def _weekday(match: Match) -> tuple[int, int]:
    """The first day and the length of a weekday or the weekend."""
    return (_WEEKDAYS[match["weekday"][:3].lower()], 1) if match["weekday"] else (5, 2)


def _in_year(match: Match, clock: Clock, in_year: Callable[[int], Period]) -> Period | None:
    """Something yearly, in the year that the match names or implies."""
    if match["year"]:
        return periods.absolute(in_year(periods.full_year(int(match["year"].lstrip("'")), clock)))
    if match["years"]:
        return in_year(clock.today.year + _DIRECTIONS[match["years"].lower()])
    return periods.yearly(clock, in_year, _direction(match))


def _named_month(match: Match, clock: Clock) -> Period | None:
    return _in_year(match, clock, lambda year: periods.months_from(year, _month(match)))


def _named_date(match: Match, clock: Clock) -> Period | None:
    first = _number(match["day"])
    last = _number(match["last"]) if match["last"] else first
    month = _month(match)
    return _in_year(match, clock, lambda year: Period(date(year, month, first), date(year, month, last) + DAY))


def _season(match: Match, clock: Clock) -> Period | None:
    return _in_year(match, clock, lambda year: periods.season_in(clock, year, _SEASONS[match["season"].lower()]))


def _quarter_or_half(match: Match, clock: Clock) -> Period | None:
    months = 6 if match["kind"].lower().startswith("h") else 3
    first = (_number(match["nth"]) - 1) * months + 1
    return _in_year(match, clock, lambda year: periods.months_from(year, first, months))


def _holiday(match: Match, clock: Clock) -> Period | None:
    day = _HOLIDAYS[match["name"].lower().replace("'", "")]
    return _in_year(match, clock, lambda year: periods.one_day(day(year)))


def _year_first_date(match: Match, _clock: Clock) -> Period:
    month = int(match["month"]) if match["month"].isdigit() else _month(match)
    return periods.absolute(periods.one_day(date(int(match["year"]), month, _number(match["day"]))))


def _numeric_date(match: Match, clock: Clock) -> Period | None:
    month, day = int(match["first"]), int(match["second"])
    if month > 12 or (day <= 12 and (clock.day_first or match["mark"] == ".")):
        month, day = day, month
    if year := match.groupdict().get("year"):
        return periods.absolute(periods.one_day(date(periods.full_year(int(year), clock), month, day)))
    return periods.yearly(clock, lambda year: periods.one_day(date(year, month, day)))


def _numeric_month(match: Match, _clock: Clock) -> Period:
    return periods.absolute(periods.months_from(int(match["year"]), int(match["month"])))


def _whole_year(match: Match, _clock: Clock) -> Period:
    return periods.absolute(periods.months_from(int(match["year"]), 1, 12))


def _decade(match: Match, clock: Clock) -> Period:
    return periods.absolute(periods.months_from(periods.full_year(int(match["year"]), clock), 1, 120))


def _numbered_week(match: Match, clock: Clock) -> Period | None:
    def week(year: int) -> Period:
        monday = date.fromisocalendar(year, int(match["week"]), 1)
        return Period(monday, monday + DAY * 7)

    return _in_year(match, clock, week)


def _day_of_month(match: Match, clock: Clock) -> Period | None:
    return periods.nearest(clock, lambda step: periods.day_in(clock, _number(match["day"]), step))


def _named_weekday(match: Match, clock: Clock) -> Period | None:
    weekday, days = _weekday(match)
    direction = _direction(match)
    if direction == 0 and not clock.ahead:
        return periods.weekday_in(clock, weekday, 0, days)
    if direction == 1 and match["which"].lower() == "next":
        return periods.weekday_in(clock, weekday, 1, days)
    return periods.nearest(clock, lambda step: periods.weekday_in(clock, weekday, step, days), direction or None)


def _calendar_unit(match: Match, clock: Clock) -> Period:
    return periods.calendar_unit(clock, _unit(match), _direction(match) or 0)


def _unit_beyond(match: Match, clock: Clock) -> Period:
    return periods.calendar_unit(clock, _unit(match), 2 * (_direction(match) or 0))


def _rolling(match: Match, clock: Clock) -> Period:
    return periods.rolling(clock, _counts(match)[1], _unit(match), _direction(match) or -1)


def _rolling_hours(match: Match, clock: Clock) -> Period:
    return periods.rolling(clock, -(-_counts(match)[1] // 24), Unit.DAY, -1)


def _ago(match: Match, clock: Clock) -> Period:
    fewest, most = _counts(match) if match["count"] else _VAGUE_COUNTS["several"]
    extra = 0.5 * bool(match["and_half"])
    return periods.around(clock, fewest + extra, most + extra, _unit(match), -1)


def _weekdays_ago(match: Match, clock: Clock) -> Period | None:
    weekday, days = _weekday(match)
    last = periods.nearest(clock, lambda step: periods.weekday_in(clock, weekday, step, days), -1)
    fewest, most = _counts(match)
    return last and Period(last.since - DAY * 7 * int(most - 1), last.until - DAY * 7 * int(fewest - 1))


def _hence(match: Match, clock: Clock) -> Period:
    return periods.around(clock, *_counts(match), _unit(match), 1)


def _in_count(match: Match, clock: Clock) -> Period | None:
    """ "In two weeks" is a time in a sentence about the future, and otherwise how long something took."""
    return _hence(match, clock) if clock.ahead else None


def _part(match: Match, period: Period, _clock: Clock) -> Period:
    return periods.part_of(period, _PARTS[(match["part"] or match["edge"]).lower()])


def _half(match: Match, period: Period, _clock: Clock) -> Period:
    return periods.part_of(period, "first half" if match["nth"].lower() in ("first", "1st") else "second half")


def _nth_unit(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_unit(period, _number(match["nth"]), _unit(match), _counts(match)[1])


def _nth_weekday(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_weekday(period, _number(match["nth"]), *_weekday(match))


def _nth_day(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_unit(period, _number(match["day"]), Unit.DAY) if 28 <= period.days <= 31 else None


def _weekday_of(match: Match, period: Period, _clock: Clock) -> Period | None:
    if period.days == 1 and not period.floating and period.relative:
        return None  # "on Friday, today's plan" are two times.
    return (
        period if period.days == 1 else periods.nth_weekday(period, 1, *_weekday(match)) if period.days == 7 else None
    )


def _weekday_within(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_weekday(period, 1, *_weekday(match)) if period.days == 7 else None


def _week_of(match: Match, period: Period, clock: Clock) -> Period | None:
    there = replace(clock, today=period.since)
    week = periods.weekday_in(there, 5, 0, 2) if match["end"] else periods.calendar_unit(there, Unit.WEEK)
    return period.moved(week.since, week.until) if period.days == 1 else None


def _weekday_beside(match: Match, period: Period, clock: Clock) -> Period | None:
    weekday, days = _weekday(match)
    back = match["side"].lower() == "before"
    there = replace(clock, today=period.since if back else period.until - DAY)
    found = periods.nearest(there, lambda step: periods.weekday_in(there, weekday, step, days), -1 if back else 1)
    return found and period.moved(found.since, found.until)


def _offset(match: Match, period: Period, clock: Clock) -> Period | None:
    """ "The week before X" is the week that ends at X, and "a week before X" the time around a week earlier."""
    side = match["side"].lower()
    back = side in ("before", "prior to", "ago")
    if side in ("from", "ago") and (period.days > 1 or match["the"]):
        return None
    if match["the"]:
        count = _counts(match)[1]
        if back:
            return period.moved(periods.shift(period.since, -count, _unit(match)), period.since)
        return period.moved(period.until, periods.shift(period.until, count, _unit(match)))
    there = replace(clock, today=period.since if back else period.until - DAY)
    found = periods.around(there, *_counts(match), _unit(match), -1 if back else 1)
    return period.moved(found.since, found.until) if match["count"] or _unit(match) is Unit.DAY else None


def _earlier_or_later(match: Match, period: Period, clock: Clock) -> Period:
    if not period.since <= clock.today < period.until:
        return period
    return periods.so_far(clock, period) if match["earlier"] else Period(clock.today, period.until)


def _single_day(_match: Match, period: Period, _clock: Clock) -> Period | None:
    return period if period.days == 1 else None


def _as_of(_match: Match, period: Period, clock: Clock) -> Period:
    """A question asks what was known by then, and a statement says when it held."""
    return periods.through(period) if clock.asking else period


_CORES = (
    Core(
        rf"\b(?P<name>{'|'.join(_NAMED_DAYS)})\b",
        lambda match, clock: periods.calendar_unit(clock, Unit.DAY, _NAMED_DAYS[match["name"].lower()]),
    ),
    Core(
        rf"\bthis (?:morning|afternoon|evening)\b|\b(?:{_COUNT} )?(?:minute|hour|moment)s? ago\b",
        lambda _, clock: periods.one_day(clock.today),
    ),
    Core(r"(?<!the )\blast (?:night|evening)\b", lambda _, clock: periods.one_day(clock.today - DAY)),
    Core(r"\bthe other (?:day|night)\b", lambda _, clock: periods.around(clock, 1, 7, Unit.DAY, -1)),
    Core(
        r"(?<!the )(?<!my )(?<!our )(?<!his )(?<!her )(?<!their )(?<!your )"
        r"\b(?P<which>last|previous|this|next|(?:the )?current) (?:calendar )?"
        r"(?P<unit>week|month|quarter|year|decade)\b",
        _calendar_unit,
    ),
    Core(r"\bthe (?P<which>previous) (?P<unit>day|week|month|quarter|year)\b", _calendar_unit),
    Core(r"(?<=\b(?:end|art|ing|dle|alf) of )the (?P<unit>week|month|quarter|year)\b(?! of)", _calendar_unit, True),
    Core(rf"\b(?:the )?{_UNIT} (?:before(?= last)|after(?= next)) (?P<which>last|next)\b{_NO_NOUN}", _unit_beyond),
    Core(
        rf"\b(?:(?:the|this|these) (?=past|last (?!day|night)|coming|upcoming|next (?!day|night))|(?=past|recent)|"
        rf"(?:the )?(?=\w{{4,9}} (?:{_CARDINAL}|few|couple|several) ))"
        rf"(?P<which>past|last|previous|preceding|recent|next|coming|upcoming) (?:{_COUNT} )?{_UNIT}(?! of\b)",
        _rolling,
    ),
    Core(rf"\b(?:the )?(?:past|last) (?:{_COUNT} )?hours?\b(?! of\b)", _rolling_hours),
    Core(
        rf"\b{_ABOUT}(?:{_COUNT} |(?<!many )(?=[a-z]{{3,7}}s )){_UNIT}(?P<and_half> and a half)? "
        r"(?:ago\b|back\b(?! (?:to back|and forth)))",
        lambda match, clock: _ago(match, clock) if match["count"] or _unit(match).mean_days < 60 else None,
    ),
    Core(rf"\b{_COUNT} (?:(?P<weekday>{_LONG_WEEKDAY})|weekend)s? ago\b", _weekdays_ago),
    Core(rf"\b(?:in )?{_ABOUT}{_COUNT} {_UNIT}(?: from now\b|'? time\b(?! off))", _hence),
    Core(rf"\bin {_ABOUT}{_COUNT} {_UNIT}", _in_count),
    Core(
        r"\b(?:(?P<unit>year|month|quarter)[- ]to[- ]date|ytd)\b",
        lambda match, clock: periods.so_far(
            clock, periods.calendar_unit(clock, _unit(match) if match["unit"] else Unit.YEAR)
        ),
    ),
    Core(rf"\b{_WHICH} {_WEEKDAY_OR_END}(?! of\b)", _named_weekday),
    Core(rf"(?<!black )(?<!cyber )(?<!good )\b(?P<weekday>{_LONG_WEEKDAY})\b(?! {_TIME_OF_DAY}s)", _named_weekday),
    Core(rf"\b(?:{_ANY_WEEKDAY}|the weekend\b)", _named_weekday, weak=True),
    Core(
        rf"\b{_MONTH}[ -]?(?:the )?(?P<day>{_DAY})(?:{_THROUGH}(?P<last>{_DAY}))?\b{_MEASURE}{_OF_YEAR}?", _named_date
    ),
    Core(rf"(?<=between ){_MONTH} (?P<day>{_DAY}) and (?P<last>{_DAY})\b{_MEASURE}{_OF_YEAR}?", _named_date),
    Core(
        rf"(?:\bthe )?{_ALONE}(?P<day>{_DAY})(?:{_THROUGH}(?:the )?(?P<last>{_DAY}))?(?: day)?"
        rf"(?: of |[ /-]?(?!{_VERB})){_MONTH}{_OF_YEAR}?",
        _named_date,
    ),
    Core(
        rf"(?<=between )(?:the )?(?P<day>{_DAY}) and (?:the )?(?P<last>{_DAY}) (?:of )?{_MONTH}{_OF_YEAR}?", _named_date
    ),
    Core(rf"\b{_MONTH}{_OF_YEAR}", _named_month),
    Core(rf"\b{_WHICH} (?!{_VERB}){_MONTH}(?! \d){_OF_YEAR}?", _named_month),
    Core(rf"\b(?:the month of )?(?!{_VERB}){_MONTH}(?!'s|(?-i: [A-Z][a-z])){_OF_YEAR}?", _named_month, weak=True),
    Core(rf"\b(?:the )?(?P<season>{'|'.join(_SEASONS)}){_OF_YEAR}", _season),
    Core(rf"\b{_WHICH} (?P<season>{'|'.join(_SEASONS)})\b(?! boot){_OF_YEAR}?", _season),
    Core(
        rf"(?:(?<=since )|(?<=over )|(?<=during ))(?:the )?(?P<season>(?-i:{'|'.join(_SEASONS)}))\b{_OF_YEAR}?",
        _season,
        True,
    ),
    Core(rf"\b(?P<kind>[qh])(?P<nth>[1-4]){_OF_YEAR}", _quarter_or_half),
    Core(rf"\b(?P<year>{_YEAR})(?P<years>)[ -]?(?P<kind>[qh])(?P<nth>[1-4])\b", _quarter_or_half),
    Core(rf"\b(?P<kind>q)(?P<nth>[1-4])\b{_OF_YEAR}?", _quarter_or_half, weak=True),
    Core(
        rf"\b(?:{_WHICH} )?(?P<name>christmas(?: eve)?|boxing day|new year'?s(?: eve)?|valentine'?s day|halloween|"
        rf"thanksgiving|easter)\b(?: day\b)?(?:{_OF_YEAR}|{_NO_NOUN})",
        lambda match, clock: _holiday(match, clock),
        weak=True,
    ),
    Core(
        rf"\b(?:{_WHICH} (?=[a-z])|(?=[a-z' ]{{6,16}} \d{{4}}))(?P<name>christmas(?: eve)?|new year'?s(?: eve)?|"
        rf"valentine'?s day|halloween|thanksgiving|easter)\b(?: day\b)?{_OF_YEAR}?",
        _holiday,
    ),
    Core(rf"\bweek (?P<week>[0-5]?\d){_OF_YEAR}", _numbered_week),
    Core(
        rf"{_ALONE}(?P<year>(?:19|20)\d\d)(?P<mark>[-/.])(?P<month>[01]?\d|{_SHORT_MONTH}|may)(?P=mark)"
        rf"(?P<day>[0-3]?\d)(?:T\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?:Z|[+-]\d\d:?\d\d)?)?{_ENDS}",
        _year_first_date,
    ),
    Core(rf"{_ALONE}(?P<year>{_YEAR}),? {_MONTH} (?P<day>{_DAY})\b(?!,? \d{{4}})", _year_first_date),
    Core(
        rf"{_ALONE}(?P<first>[0-3]?\d)(?P<mark>[-/.])(?P<second>[0-3]?\d)(?P=mark)(?P<year>{_YEAR}){_ENDS}",
        _numeric_date,
    ),
    Core(rf"{_ALONE}(?P<first>[0-3]?\d)(?P<mark>/)(?P<second>[0-3]?\d)/(?P<year>\d\d){_ENDS}", _numeric_date),
    Core(
        rf"(?<!by )(?<!in )(?<!around ){_ALONE}(?!24/7)(?P<first>[0-3]?\d)(?P<mark>/)(?P<second>[0-3]?\d){_ENDS}"
        r"(?! (?:of|cups?|inch|tsp|tbsp)\b)",
        _numeric_date,
        weak=True,
    ),
    Core(rf"{_ALONE}(?P<year>(?:19|20)\d\d)[-/](?P<month>[01]\d){_ENDS}", _numeric_month, weak=True),
    Core(rf"{_ALONE}(?P<month>[01]?\d)/(?P<year>{_YEAR}){_ENDS}", _numeric_month, weak=True),
    Core(rf"\bthe (?P<day>[0-3]?\d(?:st|nd|rd|th))\b{_NO_NOUN}", _day_of_month, weak=True),
    Core(rf"\b(?:the )?year (?P<year>{_YEAR})", _whole_year),
    Core(
        rf"(?<!\bon )(?<!\bat )(?:{_ALONE}|(?<=\d{{4}}-)|(?<=mid-))(?P<year>{_YEAR})(?![/@]| to (?!{_YEAR})\d|-(?!{_YEAR})\w)",
        _whole_year,
        weak=True,
    ),
    Core(r"\b(?:the )?(?:(?<=the )'?|(?=\d{4}))(?P<year>(?:19|20)?\d0)'?s\b", _decade, weak=True),
)

_INNER = (
    Affix(rf" {_TIME_OF_DAY}\b", _single_day, follows=True, vouches=False),
    Affix(rf",? (?:on )?(?P<weekday>{_LONG_WEEKDAY})\b", _weekday_within, follows=True),
    Affix(rf"\b(?:the )?{_TIME_OF_DAY} of ", _single_day),
    Affix(rf"\b(?:the )?(?P<nth>{_ORDINAL}|last|final) {_WEEKDAY_OR_END} (?:of|in) ", _nth_weekday),
    Affix(rf"\b(?:the )?(?P<nth>{_ORDINAL}|last|final) (?:{_COUNT} )?{_UNIT} (?:of|in) ", _nth_unit),
    Affix(r"\b(?:the )?(?P<nth>first|1st|second|2nd|latter|last) half of ", _half),
    Affix(rf"\b(?:the )?(?P<day>{_ORDINAL}) (?:of )?", _nth_day, vouches=False),
    Affix(r"\b(?:the )?week(?P<end>end)? of ", _week_of),
    Affix(rf"\b(?:the |last )?{_WEEKDAY_OR_END} (?P<side>before|after) ", _weekday_beside),
    Affix(rf"\b(?:{_WHICH} )?{_ANY_WEEKDAY}\.?,? (?:of )?", _weekday_of),
    Affix(rf"\b(?:(?P<the>the) )?(?:{_COUNT} )?{_UNIT} (?P<side>before|prior to|after|following|from|ago) ", _offset),
    Affix(
        r"\b(?:(?:the )?(?P<part>early|mid|late)(?: in |[ -])|(?:the )?(?P<edge>beginning|start|middle|end) of )", _part
    ),
    Affix(r"\b(?:(?P<earlier>earlier|so far)|later|(?:the )?rest of) (?:in )?", _earlier_or_later),
)

_OUTER = (
    Affix(
        r" (?:onwards?|(?:or|and) (?:later|after))\b(?! \w)| on(?=[,.])(?<!\w)", always(periods.onward), follows=True
    ),
    Affix(r" (?:or|and) (?:earlier|before)\b(?! \w)", always(periods.through), follows=True),
    Affix(
        r"\b(?:(?:ever )?since|(?:starting|beginning)(?: from| on| in)?|(?:on|in) or after|no earlier than|as from) ",
        always(periods.onward),
    ),
    Affix(
        r"\b(?:(?:up )?(?:until|till?)|up to|(?:on|in) or before|no later than|as late as|by) ", always(periods.through)
    ),
    Affix(r"\b(?:before|prior to|earlier than) ", always(periods.before)),
    Affix(r"\b(?:after|later than) ", always(periods.after)),
    Affix(r"\bas (?:of|at) ", _as_of),
    Affix(r"\b(?:(?:back |sometime )?in|on|during|throughout|over|within|around|from|between|dated) ", unchanged),
    Affix(r"\bat (?=the |christmas|easter)", unchanged),
)

_CUES = frozenset(
    f"{_LONG_MONTH}|{_SHORT_MONTH}".split("|")
    + [*_NAMED_DAYS, *_SEASONS, *_WEEKDAYS, *_UNITS, *(f"{unit}s" for unit in _UNITS)]
    + "monday tuesday wednesday thursday friday saturday sunday tues weds thur thurs weekend".split()
    + "morning afternoon evening ago hour hours ytd christmas halloween thanksgiving easter".split()
)
# Letters to lower case, digits to themselves, and all else to a space.
_WORDS_ONLY = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalpha() else 32 for code in range(256))
_DIGIT_CUE = r"[0-9](?:\d\d\d|/\d|st|nd|rd|th|0'?s|(?<=q\d))"


def _has_cue(text: str) -> bool:
    words = text.encode("ascii", "replace").translate(_WORDS_ONLY).decode().split()
    return not _CUES.isdisjoint(words) or compiled(_DIGIT_CUE).search(text) is not None


ENGLISH = Grammar(
    has_cue=_has_cue,
    cores=_CORES,
    inner=_INNER,
    outer=_OUTER,
    link=rf"{LEFT}{_THROUGH}|\bbetween {LEFT} and ",
    not_link=rf"\b(?:moved?|changed?|pushed|postponed?|rescheduled?|shifted|compared?)\b[^{LEFT}.]{{0,40}}{LEFT} to ",
    not_after=rf"\b(?:every|each)(?: other| single| \w{{3,9}},? (?:and|or)| \w{{3,9}},| (?:week|month|year) (?:on|in))? ",
    coming=(
        r"\b(?:will|won't|shall|gonna|(?<!was )(?<!were )(?:going to|planning)|plans? (?:to|on)|about to|intends? to|"
        r"(?:hope|want|need|have|has|hoping)s? to|(?<!was )(?:due|scheduled)|upcoming|looking forward|can't wait|"
        r"let's|remind me|see you|must|starts|begins|expires|leaves|arrives|(?:is|are) (?:on|in|at|due))\b|'ll\b|"
        r"(?:\b(?:am|is|are)|'m|'re) (?:go|fly|leav|mov|com|start|meet|visit|travell?|head|host|hav|tak|gett)ing\b"
    ),
    gone=r"\b(?:was|were|had|did|went|got|saw|met|took|made|came|left|bought|ran|since|[a-z]{2,12}[a-df-z]ed)\b",
)
