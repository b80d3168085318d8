"""The Chinese time rules. Text has no spaces between words, so most rules also name the words they must not cut."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date

from cen_core.language.times import periods
from cen_core.language.times.grammar import LEFT, RIGHT, Affix, Core, Grammar, Match, Needs, always, compiled, unchanged
from cen_core.language.times.moon import lunar_date
from cen_core.language.times.periods import DAY, Clock, Part, Period, Unit

SIMPLIFIED = str.maketrans(
    "週個號後這兩幾禮過來從於間頭時當現將會計劃準備預約節聖誕國慶勞動兒農曆陰歷為內開結鐘樓線點續連們經發電沒還",
    "周个号后这两几礼过来从于间头时当现将会计划准备预约节圣诞国庆劳动儿农历阴历为内开结钟楼线点续连们经发电没还",
)
"""The traditional forms of the characters in these rules."""

_DIGITS = {character: digit for digit, character in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_PLACES = {"十": 10, "百": 100}
_NAMED_DAYS = {"大前": -3, "前": -2, "昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3}
_NAMED_YEARS = _NAMED_DAYS | {"去": -1, "上一": -1, "本": 0, "下一": 1}
_UNITS = {
    **dict.fromkeys(("天", "日"), Unit.DAY),
    **dict.fromkeys(("周", "星期", "礼拜"), Unit.WEEK),
    "月": Unit.MONTH,
    "季度": Unit.QUARTER,
    "年": Unit.YEAR,
}
_PARTS: dict[str, Part] = {
    **dict.fromkeys(("初", "上旬", "初期"), "early"),
    **dict.fromkeys(("中", "中旬", "中期"), "middle"),
    **dict.fromkeys(("底", "末", "下旬", "终", "末期"), "late"),
}
# Month, day and length in days.
_HOLIDAYS = {
    "元旦": (1, 1, 1),
    "情人节": (2, 14, 1),
    "劳动节": (5, 1, 5),
    "五一": (5, 1, 5),
    "儿童节": (6, 1, 1),
    "国庆": (10, 1, 7),
    "双十一": (11, 11, 1),
    "平安夜": (12, 24, 1),
    "圣诞": (12, 25, 1),
    "清明": (4, 4, 3),
}
# Lunar month, day (0 is the eve of the first) and length in days.
_FESTIVALS = {
    "除夕": (1, 0, 1),
    "春节": (1, 0, 8),
    "过年": (1, 0, 8),
    "元宵节": (1, 15, 1),
    "端午": (5, 5, 1),
    "中秋": (8, 15, 1),
}
_HOLIDAY = "|".join((*_HOLIDAYS, *_FESTIVALS))

_NUMERAL = "零〇一二两三四五六七八九十百"
_FRESH = rf"(?<![\d{_NUMERAL}千万第.])"
_COUNT = rf"{_FRESH}(?P<count>\d{{1,3}}|[{_NUMERAL}]{{1,5}}几?|好?几|数|半) ?多?个?(?P<half>半)?多?"
_UNIT = r"(?P<unit>天|日|周|星期|礼拜|(?<=[个半多\d ])月|季度|年)(?P<and_half>半)?多?"
_YEAR_NUMBER = r"(?:1[5-9]|20)\d\d|[一二][零〇九][零〇一二三四五六七八九]{2}"
_YEAR_NAME = (
    r"大前|大后|(?<![以之目当提此从先年月日天周])前|(?<![过失死除减省上下出回进])去|(?<![如至当])今|"
    r"(?<![说证表声发聪文透注写标查])明|(?<![以之然最此今随往前年月日天周])后|(?<![日成基版资根])本|[上下]一(?=年度)"
)
_YEAR = (
    rf"(?:{_FRESH}(?P<year>{_YEAR_NUMBER}|0\d|\d\d(?=年\d\d?月)) ?|(?P<years>{_YEAR_NAME}))"
    r"年(?![代轻龄级薪]|的?历史)度?"
)
_IN_YEAR = rf"(?:{_YEAR}的? ?|{_FRESH})"
_MONTH_NUMBER = r"(?:1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九元])"
_MONTH = rf"(?P<month>{_MONTH_NUMBER}) ?月(?![饼薪租子亮]|[刊票卡])份?"
_DAY_NUMBER = r"(?:[0-3]?\d|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
_NOT_A_DATE = r"(?![楼线房门床位馆厅口院桌车机球店选电文字仓库窗站病会码]|[服节登出公航教实宿]\w)"
_WEEK = r"(?:周|星期|礼拜)"
_WEEKDAY = (
    r"(?P<weekday>一(?![起直共定般样些切])|[二三四五六1-7]|日(?![志程报常历本记])|天(?![气天])|末)"
    r"(?![次遍趟回个节\d十百]|天(?!气)|小时)"
)
_WHICH = (
    r"(?P<which>(?<![马晚早线网加以路身])上{1,2}|(?<![一以线私剩之])下{1,2}|这|(?<![日成基版资根])本)"
    r"(?:一?个|一(?=[周星礼季]))?"
)
_TIME_OF_DAY = r"(?:早上|早晨|上午|中午|下午|傍晚|晚上|夜里|凌晨|半夜)"
_THROUGH = r" ?(?:一?直?到|至|[-~]{1,2}) ?"
_EARLIER = r"(?:[之以]前|前(?![往去来台端后面进任辈夫妻]))"
_LATER = r"(?:[之以]后|后(?![台端面来勤续悔果天年]))"


def _number(word: str) -> int:
    if word.isascii():
        return int(word)
    if word == "元":
        return 1
    total = digits = 0
    for character in word:
        if character in _PLACES:
            total, digits = total + (digits or 1) * _PLACES[character], 0
        else:
            digits = digits * 10 + _DIGITS[character]
    return total + digits


def _counts(match: Match) -> tuple[float, float]:
    """The fewest and the most that the words can mean."""
    word = match["count"]
    half = 0.5 * bool(match["half"] or match["and_half"])
    if word == "半":
        return 0.5, 0.5
    if word in ("几", "好几", "数"):
        return 2, 6
    if word.endswith("几"):
        return _number(word[:-1]) + 1, _number(word[:-1]) + 9
    if len(word) == 2 and all(character in _DIGITS for character in word):  # 两三天
        return _DIGITS[word[0]], _DIGITS[word[1]]
    return _number(word) + half, _number(word) + half


def _offset(match: Match) -> int:
    return match["which"].count("下") - match["which"].count("上")


def _weekday(match: Match) -> tuple[int, int]:
    """The first day and the length of a weekday or the weekend."""
    word = match["weekday"]
    return (5, 2) if word == "末" else (6, 1) if word in "日天" else (_number(word) - 1, 1)


def _in_year(match: Match, clock: Clock, in_year: Callable[[int], Period]) -> Period | None:
    """Something yearly, in the year that the match names or implies."""
    if match["year"]:
        return periods.absolute(in_year(periods.full_year(_number(match["year"]), clock)))
    if match["years"]:
        return in_year(clock.today.year + _NAMED_YEARS[match["years"]])
    return periods.yearly(clock, in_year)


def _whole_year(match: Match, clock: Clock) -> Period | None:
    return _in_year(match, clock, lambda year: periods.months_from(year, 1, 12))


def _named_months(match: Match, clock: Clock) -> Period | None:
    last = _number(match["month"])
    first = _number(match["first"]) if match["first"] else last
    return _in_year(match, clock, lambda year: periods.months_from(year, first, (last - first) % 12 + 1))


def _named_date(match: Match, clock: Clock) -> Period | None:
    month, first = _number(match["month"]), _number(match["day"])
    last = _number(match["last"]) if match["last"] else first
    return _in_year(match, clock, lambda year: Period(date(year, month, first), date(year, month, last) + DAY))


def _numeric_date(match: Match, _clock: Clock) -> Period:
    return periods.absolute(periods.one_day(date(int(match["year"]), int(match["month"]), int(match["day"]))))


def _quarter(match: Match, clock: Clock) -> Period | None:
    first = 3 * _number(match["nth"] or match["q"]) - 2
    return _in_year(match, clock, lambda year: periods.months_from(year, first, 3))


def _half_year(match: Match, clock: Clock) -> Period | None:
    first = 1 if match["half"] == "上" else 7
    return _in_year(match, clock, lambda year: periods.months_from(year, first, 6))


def _half_month(match: Match, clock: Clock) -> Period:
    month = periods.calendar_unit(clock, Unit.MONTH)
    return periods.part_of(month, "first half" if match["half"] == "上" else "second half")


def _season(match: Match, clock: Clock) -> Period | None:
    def in_year(year: int) -> Period:
        return periods.season_in(clock, year, "春夏秋冬".index(match["season"]))

    if match["which"] or match["years"] == "今":
        return periods.yearly(clock, in_year, _offset(match) if match["which"] else 0)
    return _in_year(match, clock, in_year)


def _holiday(match: Match, clock: Clock) -> Period | None:
    month, day, days = (_HOLIDAYS | _FESTIVALS)[match["name"]]

    def in_year(year: int) -> Period:
        first = (lunar_date if match["name"] in _FESTIVALS else date)(year, month, day)
        return Period(first, first + DAY * days)

    return _in_year(match, clock, in_year)


def _this_time_in(match: Match, clock: Clock) -> Period:
    """去年的今天 is one day, and 去年这个时候 the month around it."""
    day = periods.shift(clock.today, _NAMED_YEARS[match["years"]], Unit.YEAR)
    return periods.one_day(day) if match["day"] else periods.month_around(day)


def _decade(match: Match, clock: Clock) -> Period:
    return periods.absolute(periods.months_from(periods.full_year(_number(match["year"]), clock), 1, 120))


def _named_weekday(match: Match, clock: Clock) -> Period | None:
    weekday, days = _weekday(match)
    if match.groupdict().get("which"):
        return periods.weekday_in(clock, weekday, _offset(match), days)
    return periods.nearest(clock, lambda step: periods.weekday_in(clock, weekday, step, days))


def _day_of_month(match: Match, clock: Clock) -> Period | None:
    return periods.nearest(clock, lambda step: periods.day_in(clock, _number(match["day"]), step))


def _edge_of_unit(match: Match, clock: Clock) -> Period | None:
    """月底 and 年初 without saying of which: the current month's or year's, unless a query finds it still ahead."""

    def nth(step: int) -> Period:
        return periods.part_of(periods.calendar_unit(clock, _UNITS[match["unit"]], step), _PARTS[match["part"]])

    return periods.nearest(clock, nth) if clock.asking or clock.ahead else nth(0)


def _away(match: Match, clock: Clock) -> Period | None:
    """三天后 counts from today only in a sentence about the future; in a story it counts from the last event."""
    if match["later"] and not (clock.ahead or clock.asking):
        return None
    return periods.around(clock, *_counts(match), _UNITS[match["unit"]], 1 if match["later"] else -1)


def _rolling(match: Match, clock: Clock) -> Period | None:
    if match[0].startswith(("这一天", "这一日")):
        return None  # A day in a story.
    return periods.rolling(clock, _counts(match)[1], _UNITS[match["unit"]], 1 if match["ahead"] else -1)


def _part(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.part_of(period, _PARTS[match["part"]]) if period.days > 7 else None


def _nth_day(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_unit(period, _number(match["day"]), Unit.DAY) if 28 <= period.days <= 31 else None


def _nth_unit(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_unit(period, _number(match["nth"]) if match["nth"] else -1, _UNITS[match["unit"]])


def _nth_weekday(match: Match, period: Period, _clock: Clock) -> Period | None:
    return periods.nth_weekday(period, _number(match["nth"]) if match["nth"] else -1, *_weekday(match))


def _first_or_last_units(match: Match, period: Period, _clock: Clock) -> Period | None:
    """The first or last units of a longer period; beside a shorter one, the units before or after it."""
    count, unit, first = _counts(match)[1], _UNITS[match["unit"]], match["side"] in ("前", "头")
    if inside := periods.nth_unit(period, 1 if first else -1, unit, count):
        return inside
    if unit is Unit.DAY and match["count"] not in ("几", "两"):
        day = periods.shift(period.since, -count, unit) if first else periods.shift(period.until, count - 1, unit)
        return period.moved(day, day + DAY)
    if first:
        return period.moved(periods.shift(period.since, -count, unit), period.since)
    return period.moved(period.until, periods.shift(period.until, count, unit))


def _week_of(_match: Match, period: Period, clock: Clock) -> Period | None:
    week = periods.calendar_unit(replace(clock, today=period.since), Unit.WEEK)
    return period.moved(week.since, week.until) if period.days == 1 else None


def _single_day(_match: Match, period: Period, _clock: Clock) -> Period | None:
    return period if period.days == 1 else None


_CORES = {
    "天|日|儿|晚|早|夜|晨": (
        Core(
            r"(?P<name>大前|大后|(?<![以之目当提此从先年月日周])前(?!晚)|昨|(?<![如至当])今|(?<![说证表声发聪文透注写标查])明|"
            r"(?<![以之然最此今随往前年月日周])后(?=天))(?:天(?![性生赋]|[的地]努力)|日|儿个?|晚|早|夜|晨)",
            lambda match, clock: periods.calendar_unit(clock, Unit.DAY, _NAMED_DAYS[match["name"]]),
        ),
    ),
    "小时|分钟|钟头": (Core(rf"{_COUNT}(?:小时|分钟|钟头)[之以]?前", lambda _, clock: periods.one_day(clock.today)),),
    "周|星期|礼拜|月|季度": (
        Core(
            rf"{_WHICH}(?P<unit>{_WEEK}(?![期围边年岁到转]\B)|月(?![饼亮子薪租球])份?|季度)",
            lambda match, clock: periods.calendar_unit(clock, _UNITS[match["unit"].rstrip("份")], _offset(match)),
        ),
    ),
    "周|星期|礼拜": (
        Core(rf"{_WHICH}{_WEEK}(?:的?{_WEEK})?{_WEEKDAY}", _named_weekday),
        Core(rf"(?<![\d{_NUMERAL}几半每个]){_WEEK}{_WEEKDAY}(?<!末)", _named_weekday),
        Core(r"周(?P<weekday>末)", _named_weekday, Needs.AFFIX),
    ),
    "天|日|周|星期|礼拜|月|季度|年": (
        Core(rf"(?!0\d年){_COUNT}{_UNIT}(?:{_EARLIER}|(?P<later>{_LATER}))", _away),
        Core(
            r"(?:最近|(?<![将接靠附])近|过去|(?<![提以之目])前(?!一)|(?<!每)这|(?P<ahead>未来|接下来|今后))的?这? ?"
            rf"{_COUNT}{_UNIT}(?:以?来(?![的了过])|以?内|里)?",
            _rolling,
        ),
    ),
    "前些": (Core(r"前些(?:天|日子)", lambda _, clock: periods.rolling(clock, 1, Unit.MONTH, -1)),),
    "年": (
        Core(_YEAR, _whole_year),
        Core(rf"(?P<years>{_YEAR_NAME})年的?(?:(?P<day>今[天日])|这个?时候|这会儿|此时)", _this_time_in),
        Core(
            rf"{_FRESH}(?P<year>{_YEAR_NUMBER})(?P<years>)(?={_THROUGH}(?:{_YEAR_NUMBER})年)",
            _whole_year,
            Needs.AFFIX,
        ),
        Core(rf"(?:上个?世纪|20世纪)?{_FRESH}(?P<year>(?:19|20)?\d0|[二三四五六七八九]十)年代", _decade),
        Core(rf"{_IN_YEAR}(?P<half>[上下])个?半年", _half_year),
    ),
    "月": (
        Core(rf"{_IN_YEAR}(?:(?<![周期拜])(?P<first>{_MONTH_NUMBER}){_THROUGH})?{_MONTH}", _named_months),
        Core(
            rf"{_IN_YEAR}{_MONTH} ?(?P<day>{_DAY_NUMBER})(?:{_THROUGH}(?P<last>{_DAY_NUMBER}))?"
            r"(?: ?[日号]|(?=[ ,。?!到至]|\Z))",
            _named_date,
        ),
        Core(r"(?P<half>[上下])半个?月", _half_month),
    ),
    "YYYY": (
        Core(
            r"(?<![\w./:#-])(?P<year>(?:19|20)\d\d)(?P<mark>[-/.])(?P<month>[01]?\d)(?P=mark)(?P<day>[0-3]?\d)"
            r"(?![\w/]|[.-]\w)",
            _numeric_date,
        ),
    ),
    "季度|q": (Core(rf"{_IN_YEAR}(?:第?(?P<nth>[一二三四1-4])季度|(?<=[年 ])q(?P<q>[1-4])\b)", _quarter),),
    "日|号": (
        Core(rf"{_FRESH}(?P<day>{_DAY_NUMBER})[日号]{_NOT_A_DATE}", _day_of_month, Needs.RANGE),
        Core(
            rf"{_FRESH}(?P<day>{_DAY_NUMBER}) ?(?:号{_NOT_A_DATE}|(?<=[\d十])日(?![游元内均线]))",
            _day_of_month,
            Needs.AFFIX,
        ),
        Core(
            rf"{_FRESH}(?<![A-Za-z路街巷弄道栋])(?P<day>{_DAY_NUMBER})(?:号|(?<=\d)日)"
            rf"(?={_TIME_OF_DAY}|[我你他她]|[要去有]|开会|发生|出发|那)",
            _day_of_month,
        ),
    ),
    "春|夏|秋|冬": (Core(rf"(?:{_YEAR}的?|{_WHICH})(?P<season>[春夏秋冬])(?:[天季]|(?![节游晚运装令]))", _season),),
    _HOLIDAY: (
        Core(rf"{_YEAR}的?(?P<name>{_HOLIDAY})节?(?:假期)?", _holiday),
        Core(rf"{_IN_YEAR}(?P<name>{_HOLIDAY})节?(?:假期)?", _holiday, Needs.AFFIX),
    ),
    "年|月": (
        Core(
            rf"(?<![\d{_NUMERAL}每个成青少中老童])(?P<unit>[年月])(?P<part>[初底末])(?![一二三四五六七八九十中薪])",
            _edge_of_unit,
        ),
    ),
}

_INNER = (
    Affix(rf"的?(?P<day>{_DAY_NUMBER})(?:号{_NOT_A_DATE}|日)", _nth_day, follows=True),
    Affix(
        r"的?[年月]?(?P<part>[上中下]旬|[初中末]期|初(?![中一二三步次])|[底末]|(?<=[年月])中(?![午国心文秋学奖]))",
        _part,
        follows=True,
    ),
    Affix(r"的?[上前]半(?:个?月|段)", always(lambda period: periods.part_of(period, "first half")), follows=True),
    Affix(r"的?[下后]半(?:个?月|段)", always(lambda period: periods.part_of(period, "second half")), follows=True),
    Affix(rf"的?(?:第(?P<nth>[一二三四五1-5])|最后一)个{_WEEK}{_WEEKDAY}", _nth_weekday, follows=True),
    Affix(rf"的?(?:第(?P<nth>\d\d?|[{_NUMERAL}]{{1,3}})|最后一)个?{_UNIT}", _nth_unit, follows=True),
    Affix(rf"的?(?P<side>前|头|最?后){_COUNT}{_UNIT}", _first_or_last_units, follows=True),
    Affix(rf"那一?个?{_WEEK}", _week_of, follows=True),
    Affix(rf"[ ,]?\({_WEEK}[一二三四五六日天]\)| ?{_WEEK}[一二三四五六日天]|[那当]天", _single_day, follows=True),
    Affix(rf"的?{_TIME_OF_DAY}", _single_day, follows=True),
)

_OUTER = (
    Affix(
        r"以来|至今|到现在|到目前|[或及](?:[之以]后|更晚)|开始|起(?![床来飞诉草步初点得的了晚火雾风])",
        always(periods.onward),
        follows=True,
    ),
    Affix(r"为止|[或及](?:[之以]前|更早)", always(periods.through), follows=True),
    Affix(_EARLIER, always(periods.before), follows=True),
    Affix(_LATER, always(periods.after), follows=True),
    Affix(r"之?间(?![隔接断])|期间|的时候|前后|左右", unchanged, follows=True),
    Affix(r"截[至止]到? ?|直到|不晚于", always(periods.through)),
    Affix(r"自从|不早于", always(periods.onward)),
    Affix(r"早于", always(periods.before)),
    Affix(r"晚于", always(periods.after)),
    Affix(r"(?:(?<![现正存实所自])在|(?<![关对由等终属至位])于|从|(?<![来各亲独])自) ?", unchanged, vouches=False),
)


_DECOYS = (
    rf"每逢?个?{_WEEK}的?{_WEEK}?[一二三四五六日天末1-7](?:[、,和与及到至]?{_WEEK}?[一二三四五六日天末]){{0,6}}",
    rf"每个?[年月]的?(?:{_MONTH_NUMBER}月份?)?(?:{_DAY_NUMBER}[日号]|[初底末]|[上下]半[年月])?",
    rf"(?<![上下本这个]){_WEEK}一[到至]{_WEEK}?五",
    # Lunar dates and those of a reign belong to other calendars.
    rf"(?:[农阴旧]历|民国|康熙|雍正|乾隆|嘉庆|道光|光绪)的?[\d{_NUMERAL}年月日号正腊闰初廿]{{1,12}}",
    rf"[{_NUMERAL}]{{1,2}}月初[一二三四五六七八九十]",
    r"《[^《》]{1,30}》|今日头条|五月天|十月革命|明日之[星子]|一日[三千游]",
)


_CUE = "|".join(sorted("|".join(_CORES).split("|"), key=len, reverse=True)).replace("YYYY", r"\d\d\d\d[-/.]")


def _find_cues(text: str) -> Iterator[tuple[str, int]]:
    for match in compiled(_CUE).finditer(text):
        yield "YYYY" if match[0][0].isdigit() else match[0].lower(), match.start()


CHINESE = Grammar(
    find_cues=_find_cues,
    word_start=r"[^ ,。]",
    reach=20,
    cores=_CORES,
    inner=_INNER,
    outer=_OUTER,
    link=rf"{LEFT}(?:起|开始)?{_THROUGH}{RIGHT}|{LEFT}[和与跟]{RIGHT}之?间",
    not_link=rf"(?:改|推迟|提前|调整?|挪)[^{LEFT},。]{{0,4}}从{LEFT}到{RIGHT}",
    decoys="|".join(_DECOYS),
    coming=(
        r"将|(?<![主重需只不])要|打算|计划|准备|预计|即将|约了|约好|定[在于]|改[到在]|截止|到期|记得|别忘|暂定|"
        rf"(?:调整?|挪|推迟?|延[期后长]?|提前)[到至]了? ?{LEFT}|"
        r"(?<![开机社聚学年晚约体例周])会(?![议员计])"
    ),
    gone=r"了|过|曾|已经|当时|以来",
)
