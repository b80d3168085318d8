"""The table of English time rules."""

from collections.abc import Iterator

from cen_core.language.times import periods
from cen_core.language.times.english import meanings
from cen_core.language.times.english.words import (
    ABOUT,
    ALONE,
    ANY_WEEKDAY,
    CARDINAL,
    COUNT,
    DAY_NUMBER,
    ENDS,
    HOLIDAY,
    HOLIDAYS,
    LONG_MONTH,
    LONG_WEEKDAY,
    MEASURE,
    MONTH,
    NAMED_DAYS,
    NO_FRACTION,
    NO_NOUN,
    NUMERIC_ORDINAL,
    OF_YEAR,
    ORDINAL,
    ORDINAL_WORD,
    ORDINALS,
    SEASON,
    SEASONS,
    SHORT_MONTH,
    SPELLED,
    SPELLED_YEAR,
    THROUGH,
    TIME_OF_DAY,
    TWO_FIGURES,
    UNIT,
    UNITS,
    UNOWNED,
    VAGUE_COUNTS,
    VERB,
    WEEKDAY_OR_END,
    WHICH,
    WORKING,
    YEAR,
)
from cen_core.language.times.grammar import LEFT, RIGHT, Affix, Core, Grammar, Needs, always, compiled, unchanged
from cen_core.language.times.periods import DAY, Unit

_UNIT_CUES = "|".join(f"{unit}|{unit}s" for unit in UNITS)
_WEEKDAY_CUES = (
    "monday|tuesday|wednesday|thursday|friday|saturday|sunday|weekend|mon|tue|tues|wed|weds|thu|thur|thurs|fri|sat|sun"
)
# The longest word of each name, with and without the "s" that follows an apostrophe.
_HOLIDAY_CUES = "|".join("{0}|{0}s".format(max(name.replace("'", " ").split(), key=len)) for name in HOLIDAYS)

# A cue in capitals is a kind of figure: see _FIGURES.
_CORES = {
    "|".join(NAMED_DAYS): (
        Core(
            rf"\b(?P<name>{'|'.join(NAMED_DAYS)})\b",
            lambda match, clock: periods.calendar_unit(clock, Unit.DAY, NAMED_DAYS[match["name"].lower()]),
        ),
    ),
    "morning|afternoon|evening|ago": (
        Core(rf"\bthis (?:morning|afternoon|evening)\b|\b(?:{COUNT} )?(?:minute|hour|moment)s? ago\b", meanings.today),
    ),
    "now|present|date": (
        Core(r"\b(?:now|(?:the )?present|(?<=to )date|(?:the )?current date)\b", meanings.today, Needs.RANGE),
    ),
    "night|evening": (
        Core(rf"{UNOWNED}\blast (?:night|evening)\b", lambda _, clock: periods.one_day(clock.today - DAY)),
    ),
    "other": (Core(r"\bthe other (?:day|night)\b", lambda _, clock: periods.around(clock, 1, 7, Unit.DAY, -1)),),
    _UNIT_CUES: (
        Core(
            rf"\b{UNOWNED}(?P<which>last|previous|this|next|(?:the )?current) (?:calendar |work(?:ing)? )?"
            r"(?P<unit>week|wk|month|quarter|year|yr|decade)\b",
            meanings.calendar_unit,
        ),
        Core(r"\b(?:the )?(?P<which>previous|prior) (?P<unit>day|week|month|quarter|year)\b", meanings.calendar_unit),
        Core(
            r"\b(?:this|(?:the )?same) (?:day|(?P<time>time)) (?P<which>last|next) (?P<unit>week|month|year)\b",
            meanings.this_time_in,
        ),
        Core(r"\b(?<=of )(?:the )?(?P<unit>week|month|quarter|year)\b(?! of| \d)", meanings.calendar_unit, Needs.AFFIX),
        Core(
            rf"\b(?:the )?{UNIT} (?:before(?= last)|after(?= next)) (?P<which>last|next)\b{NO_NOUN}",
            meanings.unit_beyond,
        ),
        Core(
            rf"\b(?:the |this |these )?(?P<which>past|last|previous|preceding|recent|next|coming|upcoming) "
            rf"(?:{COUNT} )?{WORKING}{UNIT}(?! (?:of|before)\b)",
            meanings.rolling,
        ),
        Core(
            rf"\bthe {COUNT} (?P<which>past|last|previous|preceding|next|coming) {WORKING}{UNIT}(?! of\b)",
            meanings.rolling,
        ),
        Core(
            r"\b(?:(?<=for )|(?<=during )|(?<=\bin ))the (?P<unit>week|month|quarter|year)(?= ?(?:[?.!]|\Z))",
            meanings.asked_unit,
        ),
        Core(rf"\b(?:in )?{ABOUT}{COUNT} {UNIT}(?: from now|'? time(?! off))\b", meanings.hence),
        Core(rf"\bin {ABOUT}{COUNT} {UNIT}", meanings.in_count),
    ),
    "hour|hours": (Core(rf"\b(?:the )?(?:past|last) (?:{COUNT} )?hours?\b(?! of\b)", meanings.rolling_hours),),
    "ago|back": (
        Core(rf"\b{COUNT} {UNIT} ago today\b", meanings.anniversary),
        Core(
            rf"\b(?:(?P<more>more than |at least )|(?P<less>less than ))?{ABOUT}{COUNT} {UNIT}"
            rf"(?P<and_half> and a half)? (?:ago|back(?! to back))\b",
            meanings.ago,
        ),
        Core(
            r"\b(?<!many )(?P<unit>day|week|month)s ago\b",
            lambda match, clock: periods.around(clock, *VAGUE_COUNTS["several"], meanings.unit(match), -1),
        ),
        Core(
            rf"\b(?P<many>{CARDINAL}|a) (?P<larger>year|month|week)s?(?:,? and|,)? {COUNT} {UNIT} ago\b",
            meanings.compound_ago,
        ),
        Core(rf"\b{COUNT} (?:(?P<weekday>{LONG_WEEKDAY})|weekend)s? ago\b", meanings.weekdays_ago),
    ),
    "date|ytd": (
        Core(r"\b(?<!up )(?<!up-)to date(?= ?(?:[?.!,]|\Z))(?<=ed to date)", meanings.until_now),
        Core(r"\b(?:(?P<unit>year|month|quarter)[- ]to[- ]date|ytd)\b", meanings.to_date),
    ),
    _WEEKDAY_CUES: (
        Core(rf"\b{UNOWNED}{WHICH} {WEEKDAY_OR_END}(?! of\b)", meanings.named_weekday),
        Core(rf"\bthe (?P<which>past|last|previous|coming|upcoming) {WEEKDAY_OR_END}(?! of\b)", meanings.named_weekday),
        Core(rf"\b(?<!black )(?<!cyber )(?<!good )(?P<weekday>{LONG_WEEKDAY})\b", meanings.named_weekday),
        Core(rf"\b(?:{ANY_WEEKDAY}|the weekend\b)", meanings.named_weekday, Needs.AFFIX),
        Core(
            rf"\b{ANY_WEEKDAY},? (?:the )?(?P<day>{ORDINAL}|(?:1[3-9]|[23]\d))\b{NO_NOUN}{MEASURE}",
            meanings.weekday_and_day,
        ),
    ),
    f"{LONG_MONTH}|{SHORT_MONTH}": (
        Core(rf"\b{MONTH}(?P<mark>[-/.])(?P<day>[0-3]?\d)(?P=mark)(?P<year>{YEAR}|\d\d){ENDS}", meanings.marked_date),
        Core(rf"\b{ALONE}(?P<day>[0-3]?\d)(?P<mark>[-/.]){MONTH}(?P=mark)(?P<year>\d\d){ENDS}", meanings.marked_date),
        Core(
            rf"\b(?!{VERB}){MONTH} (?P<day>{SPELLED})(?P<last>)(?:{OF_YEAR}|{NO_NOUN})",
            meanings.named_date,
        ),
        Core(rf"\b(?P<years>last|this|next) year(?P<year>),? in {MONTH}(?! \d)", meanings.named_month),
        Core(
            rf"\b{MONTH}[ /-]?(?:the )?(?P<day>{DAY_NUMBER})(?:{THROUGH}(?P<last>{DAY_NUMBER}))?\b{MEASURE}{OF_YEAR}?",
            meanings.named_date,
        ),
        Core(
            rf"\b(?<=between ){MONTH} (?P<day>{DAY_NUMBER}) and (?P<last>{DAY_NUMBER})\b{MEASURE}{OF_YEAR}?",
            meanings.named_date,
        ),
        Core(
            rf"\b(?:the )?{ALONE}(?P<day>{DAY_NUMBER}|{SPELLED}(?= (?!may|march)))"
            rf"(?:{THROUGH}(?:the )?(?P<last>{DAY_NUMBER}))?(?: day)?"
            rf"(?: of |[ /.-]{{0,2}}(?!{VERB})){MONTH}{OF_YEAR}?",
            meanings.named_date,
        ),
        Core(
            rf"\b(?<=between )(?:the )?(?P<day>{DAY_NUMBER}) and (?:the )?(?P<last>{DAY_NUMBER}) "
            rf"(?:of )?{MONTH}{OF_YEAR}?",
            meanings.named_date,
        ),
        Core(rf"\b(?:the (?:month of )?)?{MONTH}{OF_YEAR}", meanings.named_month),
        Core(rf"\b(?P<year>{YEAR})(?P<years>)[ /-](?!{VERB}){MONTH}(?! \d)", meanings.named_month),
        Core(rf"\b{WHICH} (?!{VERB}){MONTH}(?! \d){OF_YEAR}?", meanings.named_month),
        Core(
            rf"\b(?:the (?:month of )?)?(?!{VERB}){MONTH}(?!'s|(?-i: [A-Z][a-z])){OF_YEAR}?",
            meanings.named_month,
            Needs.AFFIX,
        ),
    ),
    "NTH": (Core(rf"\b(?:the |(?<=\bon ))(?P<day>{NUMERIC_ORDINAL})\b{NO_NOUN}", meanings.day_of_month, Needs.AFFIX),),
    f"NTH|{'|'.join(ORDINALS)}": (
        Core(
            rf"\b(?:the )?(?P<day>{NUMERIC_ORDINAL}|(?<=the ){ORDINAL_WORD})\b{NO_NOUN}",
            meanings.day_of_month,
            Needs.RANGE,
        ),
    ),
    "|".join(SEASONS): (
        Core(rf"\b(?:the )?{SEASON}{OF_YEAR}", meanings.season),
        Core(rf"\b{WHICH} {SEASON}{OF_YEAR}?", meanings.season),
        Core(rf"\b(?:(?<=since )|(?<=over ))(?:the )?{SEASON}{OF_YEAR}?", meanings.season, Needs.AFFIX),
    ),
    "q|h|quarter": (
        Core(rf"\b(?P<kind>[qh])(?P<nth>[1-4]){OF_YEAR}", meanings.quarter_or_half),
        Core(rf"\b(?P<year>{YEAR})(?P<years>)[ -]?(?P<kind>[qh])(?P<nth>[1-4])\b", meanings.quarter_or_half),
        Core(rf"\b(?:the )?(?P<nth>{ORDINAL}) (?P<kind>quarter){OF_YEAR}", meanings.quarter_or_half),
        Core(rf"\b(?P<kind>q)(?P<nth>[1-4])\b{OF_YEAR}?", meanings.quarter_or_half, Needs.AFFIX),
    ),
    _HOLIDAY_CUES: (
        Core(rf"\b(?:the )?{HOLIDAY}{OF_YEAR}", meanings.holiday),
        Core(rf"\b{WHICH} {HOLIDAY}{OF_YEAR}?", meanings.holiday),
        Core(
            rf"\b{HOLIDAY}(?:(?<=day)|(?<=eve)|(?<=weekend))(?-i:(?! [A-Z][a-z])){OF_YEAR}?{NO_NOUN}", meanings.holiday
        ),
        Core(rf"\b{HOLIDAY}(?:{OF_YEAR}|{NO_NOUN}|(?= (?:early |late )?{TIME_OF_DAY}))", meanings.holiday, Needs.AFFIX),
    ),
    "week": (
        Core(rf"\b(?:the )?week (?P<week>[0-5]?\d){OF_YEAR}", meanings.numbered_week),
        Core(rf"\b(?:the )?week (?P<week>[0-5]?\d)\b(?! of\b|[:/]){OF_YEAR}?", meanings.numbered_week, Needs.AFFIX),
    ),
    "YYYY": (
        Core(
            rf"\b{ALONE}(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d){ENDS}{MEASURE}",
            meanings.year_first_date,
            Needs.AFFIX,
        ),
        Core(
            rf"\b{ALONE}(?P<year>(?:19|20)\d\d)(?P<mark>[-/.]|\ (?=\d\d \d\d))"
            rf"(?P<month>[01]?\d|{SHORT_MONTH}|may)(?P=mark)"
            rf"(?P<day>[0-3]?\d)(?:T\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?:Z|[+-]\d\d:?\d\d)?)?{ENDS}",
            meanings.year_first_date,
        ),
        Core(rf"\b{ALONE}(?P<year>{YEAR}),? {MONTH} (?P<day>{DAY_NUMBER})\b(?!,? \d{{4}})", meanings.year_first_date),
    ),
    "YYYY|SLASH": (
        Core(rf"\b{TWO_FIGURES}(?P=mark)(?P<year>(?:19|20)\d\d|(?<=/)\d\d){ENDS}", meanings.numeric_date),
        Core(
            rf"\b{NO_FRACTION}{TWO_FIGURES}(?<=[/\d]\d){ENDS}(?! (?:of|cups?|inch|tsp|tbsp)\b)",
            meanings.yearless_date,
            Needs.AFFIX,
        ),
        # A sentence that is nothing but "11/20" is a date.
        Core(rf"(?:\A|(?<=[?.!] )){TWO_FIGURES}(?!(?<=24/7))(?=[?.!,]?(?:\Z|(?<=\W) ))", meanings.yearless_date),
        Core(rf"\b{ALONE}(?P<year>(?:19|20)\d\d)[-/](?P<month>[01]\d){ENDS}", meanings.numeric_month, Needs.AFFIX),
        Core(rf"\b{ALONE}(?P<month>[01]?\d)[-/](?P<year>{YEAR}){ENDS}", meanings.numeric_month, Needs.AFFIX),
        Core(rf"\b{ALONE}(?P<month>[01]\d)[-/](?P<year>20[0-3]\d){ENDS}", meanings.numeric_month),
    ),
    "YYYY|cy|nineteen|twenty|thousand": (
        Core(rf"\b(?:the )?(?:(?:calendar )?year (?:of )?|cy ?)(?P<year>{YEAR}|(?<=cy)\d\d\b)", meanings.whole_year),
        Core(rf"\b{ALONE}(?<!\d-)(?P<year>{YEAR}){THROUGH}(?P<last>{YEAR}){ENDS}", meanings.whole_year),
        Core(
            rf"\b(?<!\bon )(?:{ALONE}|(?<=mid-))(?P<year>{YEAR}|{SPELLED_YEAR})(?![/@]| to (?!{YEAR})\d|-\w)",
            meanings.whole_year,
            Needs.AFFIX,
        ),
    ),
    "YYYY|TENS": (
        Core(r"\b(?:the |(?=19))(?P<year>(?:19|20)\d0)'?s\b", meanings.decade),
        Core(r"\b(?:the '?|(?=\d{4}))(?P<year>(?:19|20)?\d0)'?s\b", meanings.decade, Needs.AFFIX),
    ),
    "century": (Core(rf"\b(?:the )?(?P<nth>{ORDINAL}) century\b", meanings.century, Needs.AFFIX),),
}

_INNER = (
    Affix(rf" {TIME_OF_DAY}\b", meanings.single_day, follows=True, vouches=False),
    Affix(r" weekend\b", meanings.long_weekend, follows=True),
    Affix(rf",? (?:on )?{ANY_WEEKDAY}", meanings.weekday_within, follows=True),
    Affix(rf"\b(?:the )?{TIME_OF_DAY} of ", meanings.single_day),
    Affix(rf"\b(?:the )?(?P<nth>{ORDINAL}|last|final) {WEEKDAY_OR_END} (?:of|in) ", meanings.nth_weekday),
    Affix(rf"\b(?:the )?(?P<nth>{ORDINAL}|last|final) (?:{COUNT} )?{UNIT} (?:of|in) ", meanings.nth_unit),
    Affix(r"\b(?:the )?(?P<nth>first|1st|second|2nd|latter|last) half of ", meanings.half),
    Affix(
        rf"\b(?:the )?(?P<day>{DAY_NUMBER}){THROUGH}(?:the )?(?P<last>{DAY_NUMBER}) (?:of )?",
        meanings.days_of_month,
    ),
    Affix(rf"\b(?:the )?(?P<day>{NUMERIC_ORDINAL}|{ORDINAL_WORD}(?= of)) (?:of )?", meanings.nth_day),
    Affix(r"\b(?:(?:the )?week(?P<end>end)? of|w/c) ", meanings.week_of),
    Affix(rf"\b(?:the |{COUNT} ){UNIT},? (?:starting|beginning|commencing)(?: on| from)? ", meanings.days_from),
    Affix(rf"\bfor {COUNT} {UNIT},? from ", meanings.days_from),
    Affix(rf"\b(?:the |last )?{WEEKDAY_OR_END} (?P<side>before|after) ", meanings.weekday_beside),
    Affix(rf"\b(?:{WHICH} )?{ANY_WEEKDAY}\.?,? (?:of )?", meanings.weekday_of),
    Affix(
        rf"\b(?:(?P<more>more than|at least)|less than|within) {COUNT} {UNIT} (?P<side>before|after) ",
        meanings.beyond_offset,
    ),
    Affix(
        rf"\b(?:(?P<the>the) )?(?:{COUNT} )?{UNIT} (?P<side>before|prior to|after|following|from|ago) ", meanings.offset
    ),
    Affix(
        r"\b(?:the )?(?:(?P<part>early|mid|late)(?: in |[ -])|"
        r"(?P<edge>(?<!after the )(?:beginning|start)|middle|(?<!before the )end) of )",
        meanings.part,
    ),
    Affix(
        r"\b(?:(?P<earlier>earlier|so far)|later|(?:the )?(?:rest|remainder|remaining) of) (?:in )?",
        meanings.earlier_or_later,
    ),
)

_OUTER = (
    Affix(r" (?:onwards?\b|(?:or|and) (?:later|after)\b(?! \w))", always(periods.onward), follows=True),
    Affix(r" (?:or|and) (?:earlier|before)\b(?! \w)", always(periods.through), follows=True),
    Affix(
        r"\b(?:(?:ever )?since|(?:starting|beginning)(?: from| on| in)?|(?:on|in) or after|no earlier than|as from|"
        r"after the (?:beginning|start) of) ",
        always(periods.onward),
    ),
    Affix(
        r"\b(?:(?:up )?(?:until|till?)|up to|(?:on|in) or before|no later than|as late as|by|before the end of) ",
        always(periods.through),
    ),
    Affix(r"\b(?:before|prior to|earlier than) ", always(periods.before)),
    Affix(r"\b(?:after|later than) ", always(periods.after)),
    Affix(r"\bas (?:of|at) ", meanings.as_of),
    Affix(r"\b(?:(?:back |sometime )?in|on|during|throughout|over|within|around|from|between|dated|for) ", unchanged),
    Affix(r"\bat ", lambda _, period, __: period if period.days < 300 else None),
)

_WEEKDAY_NAME = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_DECOYS = (
    rf"\b(?:every|each|most|any) (?:other |single |{ORDINAL} |last )?(?:(?:week|month|year),? (?:on|in|at) (?:the )?)?"
    rf"(?:(?:{_WEEKDAY_NAME}|{LONG_MONTH}|{NUMERIC_ORDINAL}|christmas)s?\b(?:,? (?:and |or )?|/)?){{1,7}}",
    rf"\b{LONG_WEEKDAY}(?:(?:,| and| or) {LONG_WEEKDAY}){{0,3}} (?:{TIME_OF_DAY}s|(?:of )?(?:every|each) week)\b",
    rf"\b(?:{ORDINAL}|last) (?:{LONG_WEEKDAY} |day )?of (?:every|each) month\b",
    rf"\bmon(?:day)?{THROUGH}fri(?:day)?\b(?! (?:of )?(?:last|this|next) week)",
    rf"\ban? (?:(?!time|meeting|call|slot)\w{{1,12}} )?{LONG_WEEKDAY}\b",
    rf"\b(?:ports?|versions?|rooms?|lines?|pages?|issues?|tickets?|numbers?) \d{{4}}(?:{THROUGH}\d{{4}})?\b",
    r"\b(?:usa today|psychology today|saturday night live|spring boot)\b",
    r"\bhttps?://\S{1,500}",
)

_CUE_WORDS = frozenset("|".join(_CORES).split("|"))
# Splitting bytes at everything but letters is several times faster than a pattern.
_LETTERS_ONLY = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalpha() else 32 for code in range(256))
_FIGURES = r"[0-9](?:(?P<YYYY>\d\d\d)|(?P<SLASH>/(?=\d))|(?P<NTH>st|nd|rd|th)|(?P<TENS>0'?s))"


def _find_cues(text: str) -> Iterator[tuple[str, int]]:
    letters = text.encode("ascii", "replace").translate(_LETTERS_ONLY).decode()
    for word in _CUE_WORDS.intersection(letters.split()):
        for match in compiled(f" {word}(?= )").finditer(f" {letters} "):
            yield word, match.start()
    for match in compiled(_FIGURES).finditer(text):
        yield str(match.lastgroup), match.start()


ENGLISH = Grammar(
    find_cues=_find_cues,
    word_start=r"\b\w",
    reach=56,
    cores=_CORES,
    inner=_INNER,
    outer=_OUTER,
    link=rf"{LEFT}{THROUGH}{RIGHT}|\bbetween {LEFT} and {RIGHT}",
    not_link=(
        r"\b(?:moved?|changed?|pushed|postponed?|rescheduled?|shifted|compared?)\b"
        rf"[^{LEFT}.]{{0,40}}{LEFT} to {RIGHT}"
    ),
    decoys="|".join(_DECOYS),
    coming=(
        r"\b(?:will|won't|shall|gonna|(?<!was )(?<!were )(?:going to|planning)|plans? (?:to|on)|about to|intends? to|"
        r"(?:hope|want|need|have|has|hoping)s? to|(?<!was )(?:due|scheduled)|upcoming|looking forward|can't wait|"
        r"let's|remind me|see you|must|starts|begins|expires|leaves|arrives|(?:is|are) (?:on|in|at|due))\b|'ll\b|"
        r"(?:\b(?:am|is|are)|'m|'re) (?:go|fly|leav|mov|com|start|meet|visit|travell?|head|host|hav|tak|gett)ing\b|"
        rf"\b(?:mov|push|postpon|reschedul|delay|extend|shift)(?:e[ds]?|ing)?\b.{{0,60}} (?:to|until) (?:the )?{LEFT}"
    ),
    gone=(
        r"\b(?:was|were|had|did|went|got|saw|met|took|made|came|left|bought|ran|won|lost|flew|drove|ate|gave|sent|paid|"
        r"sold|spoke|wrote|broke|began|found|told|said|spent|held|built|fell|agreed|since|[a-z]{2,12}[a-df-z]ed)\b"
    ),
)
