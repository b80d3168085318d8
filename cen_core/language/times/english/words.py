"""The English words for times, and the pieces of pattern that match them."""

from calendar import MONDAY, SUNDAY, THURSDAY
from collections.abc import Callable
from datetime import date

from cen_core.language.times import periods
from cen_core.language.times.periods import DAY, Part, Unit


def _numbered(words: str, first: int = 1) -> dict[str, int]:
    return {word: number for number, word in enumerate(words.split(), first)}


MONTHS = _numbered("jan feb mar apr may jun jul aug sep oct nov dec")
WEEKDAYS = _numbered("mon tue wed thu fri sat sun", 0)
SEASONS = _numbered("spring summer autumn winter", 0) | {"fall": periods.AUTUMN}
_SMALL = _numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = {word: 10 * n for word, n in _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 2).items()}
ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
) | {"thirtieth": 30}
NUMBERS = _SMALL | _TENS | ORDINALS | {"a": 1, "an": 1, "last": -1, "final": -1}
VAGUE_COUNTS = {"couple": (2, 3), "few": (2, 6), "several": (2, 8), "some": (2, 8), "half": (0.5, 0.5)}
DIRECTIONS = {
    **dict.fromkeys(("last", "past", "previous", "prior", "preceding", "recent"), -1),
    **dict.fromkeys(("this", "current", "the"), 0),
    **dict.fromkeys(("next", "coming", "upcoming", "following"), 1),
}
NAMED_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tonite": 0, "tomorrow": 1, "tmr": 1, "tmrw": 1}
PARTS: dict[str, Part] = {
    **dict.fromkeys(("early", "beginning", "start"), "early"),
    **dict.fromkeys(("mid", "middle"), "middle"),
    **dict.fromkeys(("late", "end"), "late"),
}
# Where countries differ, these are the days of the United States.
HOLIDAYS: dict[str, Callable[[int], date]] = {
    "new year's eve": lambda year: date(year, 12, 31),
    "new year's": lambda year: date(year, 1, 1),
    "martin luther king day": lambda year: periods.weekday_of_month(year, 1, 3, MONDAY),
    "mlk day": lambda year: periods.weekday_of_month(year, 1, 3, MONDAY),
    "groundhog day": lambda year: date(year, 2, 2),
    "president's day": lambda year: periods.weekday_of_month(year, 2, 3, MONDAY),
    "women's day": lambda year: date(year, 3, 8),
    "april fool's": lambda year: date(year, 4, 1),
    "earth day": lambda year: date(year, 4, 22),
    "may day": lambda year: date(year, 5, 1),
    "worker's day": lambda year: date(year, 5, 1),
    "juneteenth": lambda year: date(year, 6, 19),
    "columbus day": lambda year: periods.weekday_of_month(year, 10, 2, MONDAY),
    "veteran's day": lambda year: date(year, 11, 11),
    "ash wednesday": lambda year: periods.easter(year) - 46 * DAY,
    "palm sunday": lambda year: periods.easter(year) - 7 * DAY,
    "valentine's": lambda year: date(year, 2, 14),
    "patrick's day": lambda year: date(year, 3, 17),
    "good friday": lambda year: periods.easter(year) - 2 * DAY,
    "easter monday": lambda year: periods.easter(year) + DAY,
    "easter sunday": periods.easter,
    "easter": periods.easter,
    "mother's day": lambda year: periods.weekday_of_month(year, 5, 2, SUNDAY),
    "memorial day": lambda year: periods.weekday_of_month(year, 5, -1, MONDAY),
    "father's day": lambda year: periods.weekday_of_month(year, 6, 3, SUNDAY),
    "independence day": lambda year: date(year, 7, 4),
    "labor day": lambda year: periods.weekday_of_month(year, 9, 1, MONDAY),
    "halloween": lambda year: date(year, 10, 31),
    "thanksgiving": lambda year: periods.weekday_of_month(year, 11, 4, THURSDAY),
    "black friday": lambda year: periods.weekday_of_month(year, 11, 4, THURSDAY) + DAY,
    "cyber monday": lambda year: periods.weekday_of_month(year, 11, 4, THURSDAY) + 4 * DAY,
    "christmas eve": lambda year: date(year, 12, 24),
    "christmas": lambda year: date(year, 12, 25),
    "xmas": lambda year: date(year, 12, 25),
    "boxing day": lambda year: date(year, 12, 26),
}

LONG_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
SHORT_MONTH = "jan|feb|mar|apr|jun|jul|aug|sept|sep|oct|nov|dec"
# In lower case, "may" and "march" are verbs unless a preposition, a year or a day shows otherwise.
VERB = r"(?-i:may|march|mar)\b(?! ?\d|,? \d{4}| (?:of )?(?:last|this|next) year|[?.!]|\Z)"
MONTH = rf"(?P<month>(?:{LONG_MONTH})(?![a-z])|(?:{SHORT_MONTH})(?![a-z])(?:\.(?= ?\d))?)"
LONG_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
ANY_WEEKDAY = rf"(?P<weekday>{LONG_WEEKDAY}|mon|tues?|weds?|thu(?:rs?)?|fri|(?-i:Sat|Sun))\b"
WEEKDAY_OR_END = rf"(?:{ANY_WEEKDAY}|weekend\b)"
ORDINAL_WORD = rf"(?:(?:twenty|thirty)[- ])?(?:{'|'.join(ORDINALS)})"
NUMERIC_ORDINAL = r"[0-3]?\d(?:st|nd|rd|th)"
ORDINAL = rf"(?:{NUMERIC_ORDINAL}|{ORDINAL_WORD})"
DAY_NUMBER = rf"(?:{ORDINAL}|[0-3]?\d)"
_ONES = "|".join(list(_SMALL)[:9])
SPELLED = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{_ONES}))?|{'|'.join(_SMALL)})\b"
CARDINAL = rf"(?:{SPELLED}|\d{{1,4}})"
COUNT = (
    rf"(?P<count>(?:a )?(?:couple(?: of)?|few)|several|some|half an?|\d{{1,2}}\.\d|"
    rf"{CARDINAL}(?:(?: or | to |-){CARDINAL})?|an?)(?P<half> and a half)?"
)
UNIT = r"(?P<unit>day|night|week|wk|fortnight|month|quarter|year|yr|decade)s?\b"
UNITS = {unit.name.lower(): unit for unit in Unit} | {"night": Unit.DAY, "wk": Unit.WEEK, "yr": Unit.YEAR}
MEASURE = (
    r"(?![.,:/]?\d| ?[%$]| ?(?:ms|s|secs?|seconds?|mins?|minutes?|hours?|days?|weeks?|months?|years?|times|[kmg]i?b|"
    r"bytes?|bits?|px|pixels|tokens|words|lines|rows|steps|items|users|people|requests|calories|dollars|euros?|"
    r"pounds|yuan|usd|miles|km|m|met(?:er|re)s|feet|ft|points|units|chars|characters|percent|rpm|[ap]\.?m)\b)"
)
YEAR = rf"(?:1[5-9]|20)\d\d\b{MEASURE}"
SPELLED_YEAR = (
    rf"(?:(?:nineteen|twenty) (?!(?:{_ONES})\b)(?:oh )?{SPELLED}|two thousand(?:(?: and)? {SPELLED})?){MEASURE}"
)
OF_YEAR = (
    rf"(?:(?: ?,? (?:of |in )?| ?[,/-])"
    rf"(?:(?P<year>{YEAR}|{SPELLED_YEAR}|'\d\d\b|(?<=of )[3-9]\d\b{MEASURE})|(?P<years>last|this|next) year\b))"
)
SEASON = rf"(?P<season>{'|'.join(SEASONS)})\b"
HOLIDAY = r"(?:international |saint |st\.? )?(?P<name>{})(?: day)?(?P<weekend> weekend)?(?!\w)".format(
    "|".join(HOLIDAYS).replace("'s", "'?s'?")
)
WORKING = "(?P<working>business |working |work )?"
# "My last week" and "the last night" belong to some stay or job, and are not counted from today.
# "Her" is left out, since "I met her last week" is by far the more common.
UNOWNED = "".join(rf"(?<!\b{owner} )" for owner in ("the", "my", "our", "his", "their", "your", "its"))
WHICH = r"(?P<which>this (?:past|last|coming)|last|past|previous|this|next|(?:up)?coming)"
TIME_OF_DAY = "(?:morning|afternoon|evening|night)"
THROUGH = r"(?: ?[-~] ?| (?:to|through|thru|until|till?) )"
ALONE = r"(?<![\w./#$@])(?<!\d:)(?<![a-z]-)"
ENDS = r"(?![\w/@]|\.\w|-(?!\d{1,4}[-/]\d)\w)"
TWO_FIGURES = rf"{ALONE}(?P<first>[0-3]?\d)(?P<mark>[-/.])(?P<second>[0-3]?\d)"
NO_FRACTION = "".join(rf"(?<!\b{word} )" for word in ("by", "in", "at", "for", "over", "around", "up to")) + "(?!24/7)"
ABOUT = r"(?:(?:about|around|roughly|almost|nearly|over|just|exactly|approximately) )?"
# "the 5th" is a day only where no noun follows it.
NO_NOUN = (
    r"(?= ?(?:[^\w '-]|\Z|- )| (?:i|we|you|he|she|they|it|and|or|but|to|at|in|for|with|when|because|so|until|through|"
    r"is|was|will|did|of (?:the|this|last|next) month)\b)"
)
