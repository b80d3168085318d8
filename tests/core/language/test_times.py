import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from cen_core.language.times import find_times
from cen_core.language.times.moon import lunar_date
from cen_core.language.times.periods import easter

NOW = datetime(2026, 5, 13, 15, tzinfo=UTC)  # A Wednesday.


def days(text: str, now: datetime = NOW, *, past: bool = True) -> list[str]:
    """Each phrase as "first..last" with both days included, or as its one day."""
    spans = []
    for phrase in find_times(text, now, past=past):
        first = str(phrase.since.date()) if phrase.since else ""
        last = str(phrase.until.date() - timedelta(days=1)) if phrase.until else ""
        spans.append(first if first == last else f"{first}..{last}")
    return spans


SAME_IN_BOTH = [
    ("yesterday", "昨天聊了什么", "2026-05-12"),
    ("the day before yesterday", "前天", "2026-05-11"),
    ("what did we decide last week", "我们上周决定了什么", "2026-05-04..2026-05-10"),
    ("the week before last", "上上周", "2026-04-27..2026-05-03"),
    ("Tuesday last week", "上周二", "2026-05-05"),
    ("on Friday", "周五", "2026-05-08"),
    ("last weekend", "上周末", "2026-05-09..2026-05-10"),
    ("in the last 3 days", "最近三天", "2026-05-10..2026-05-13"),
    ("three days ago", "三天前", "2026-05-10"),
    ("two years ago", "两年前", "2023-11-13..2024-11-11"),
    ("in May 2023", "2023年5月", "2023-05-01..2023-05-31"),
    ("the april 2017 bonus", "二〇一七年四月的奖金", "2017-04-01..2017-04-30"),
    ("March last year", "去年三月", "2025-03-01..2025-03-31"),
    ("last year in March", "去年的3月份", "2025-03-01..2025-03-31"),
    ("in November", "十一月", "2025-11-01..2025-11-30"),
    ("5 May, 2023", "２０２３年５月５日", "2023-05-05"),
    ("on 2023/5/4", "在2023.5.4", "2023-05-04"),
    ("12-Oct-17", "17年10月12号", "2017-10-12"),
    ("Oct/2/2017", "2017-10-02那天", "2017-10-02"),
    ("May twenty one", "五月二十一日", "2025-05-21"),
    ("the 5th of last month", "上個月5號", "2026-04-05"),
    ("from the 4th to the 23rd of last month", "4月4日到23日", "2026-04-04..2026-04-23"),
    ("February 29", "2月29日", "2024-02-29"),
    ("before the 5th", "5号之前", "..2026-05-04"),
    ("since 2020", "2020年以来", "2020-01-01.."),
    ("until yesterday", "截至昨天", "..2026-05-12"),
    ("between January and March", "从1月到3月", "2026-01-01..2026-03-31"),
    ("from 2019 to 2021", "2019到2021年", "2019-01-01..2021-12-31"),
    ("the first half of 2020", "2020年上半年", "2020-01-01..2020-06-30"),
    ("Q3 2024", "2024年第三季度", "2024-07-01..2024-09-30"),
    ("mid-March", "三月中旬", "2026-03-11..2026-03-20"),
    ("last summer", "去年夏天", "2025-06-01..2025-08-31"),
    ("Christmas 2020", "2020年圣诞节", "2020-12-25"),
    ("the 1990s", "上世纪90年代", "1990-01-01..1999-12-31"),
    ("a year ago today", "去年的今天", "2025-05-13"),
    ("this time last year", "去年这个时候", "2025-04-28..2025-05-28"),
    ("Jan 28 to Feb 4, 2025", "去年春节", "2025-01-28..2025-02-04"),
]


@pytest.mark.parametrize(("english", "chinese", "expected"), SAME_IN_BOTH)
def test_a_phrase_names_the_same_days_in_both_languages(english: str, chinese: str, expected: str) -> None:
    assert days(english) == [expected]
    assert days(chinese) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        *("", "what did we run on port 2031", "May I ask about the backup", "十分重要的一点"),
        *("version 3.10.12", "call 555-1234", "order #2019", "invoice 2024-117", "I ran 2000 m", "add 1/2 cup"),
        *("I sat down", "the sun is out", "they march on", "we use Spring Boot", "it is fine now", "my 5th attempt"),
        *("every Monday", "it took three days", "see https://example.com/2023/05/04", "9000 years ago", "2023-02-31"),
        *("买了5号电池", "坐3号线", "一日三餐", "每周三", "花了三天", "我喜欢五月天", "中秋月饼", "农历八月十五"),
    ],
)
def test_words_that_only_look_like_a_time_give_no_phrase(text: str) -> None:
    assert days(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I went hiking on Friday", "2026-05-08"),
        ("I will go hiking on Friday", "2026-05-15"),
        ("周五去爬山了", "2026-05-08"),
        ("周五要提交报销单据", "2026-05-15"),
        ("The lease expires in two days", "2026-05-15"),
        ("The public beta launches on June 15", "2026-06-15"),
        ("The public beta launched on June 15", "2025-06-15"),
        ("We won the final on June 15", "2025-06-15"),
        ("Photos of March 3", "2026-03-03"),
        ("The dentist moved my appointment to May 20", "2026-05-20"),
        ("I moved to Lisbon on May 20", "2025-05-20"),
        ("上线暂定 6 月 8 号", "2026-06-08"),
        ("钢琴课调到了周六", "2026-05-16"),
    ],
)
def test_a_memory_looks_ahead_where_it_speaks_of_the_future(text: str, expected: str) -> None:
    assert days(text, past=False) == [expected]


def test_a_move_from_one_day_to_another_is_no_range() -> None:
    assert days("We moved the review from Monday to Tuesday") == ["2026-05-11", "2026-05-12"]


def test_weekdays_in_a_list_are_each_a_phrase() -> None:
    assert days("Monday, Tuesday or Wednesday") == ["2026-05-11", "2026-05-12", "2026-05-13"]


def test_a_word_after_a_range_does_not_open_it() -> None:
    assert days("从3月2日到4月9日之前") == ["2026-03-02..2026-04-09"]


def test_offsets_hold_in_the_text_as_it_was_given() -> None:
    text = "İ 🎉   met  her last   week，２０２３年５月搬家"
    phrases = find_times(text, NOW)
    assert [(text[phrase.start : phrase.end], phrase.relative) for phrase in phrases] == [
        ("last   week", True),
        ("２０２３年５月", False),
    ]


def test_days_are_those_of_the_zone_of_now() -> None:
    zone = ZoneInfo("Asia/Shanghai")
    (phrase,) = find_times("今天", datetime(2026, 5, 4, 1, tzinfo=zone))
    assert (phrase.since, phrase.until) == (datetime(2026, 5, 3, 16, tzinfo=UTC), datetime(2026, 5, 4, 16, tzinfo=UTC))


def test_a_day_on_which_the_clocks_change_ends_at_its_own_midnight() -> None:
    (phrase,) = find_times("yesterday", datetime(2026, 3, 9, 12, tzinfo=ZoneInfo("America/Los_Angeles")))
    assert phrase.since
    assert phrase.until
    assert phrase.until.timestamp() - phrase.since.timestamp() == 23 * 3600


def test_the_zone_decides_the_order_of_figures_and_the_seasons() -> None:
    york, sydney = (NOW.astimezone(ZoneInfo(name)) for name in ("America/New_York", "Australia/Sydney"))
    assert days("3/4/2025, winter 2024", york) == ["2025-03-04", "2024-12-01..2025-02-28"]
    assert days("3/4/2025, winter 2024", sydney) == ["2025-04-03", "2024-06-01..2024-08-31"]


@pytest.mark.parametrize(
    ("month", "day", "dates"),
    [
        (1, 1, "2015-02-19 2018-02-16 2019-02-05 2020-01-25 2021-02-12 2022-02-01 2023-01-22 2024-02-10"),
        (1, 1, "2025-01-29 2026-02-17 2027-02-06 2028-01-26 2029-02-13 2034-02-19"),
        (5, 5, "2019-06-07 2020-06-25 2021-06-14 2022-06-03 2023-06-22 2024-06-10 2025-05-31 2026-06-19"),
        (8, 15, "2019-09-13 2020-10-01 2021-09-21 2022-09-10 2023-09-29 2024-09-17 2025-10-06 2026-09-25"),
    ],
)
def test_lunar_festivals_fall_on_their_known_dates(month: int, day: int, dates: str) -> None:
    assert [str(lunar_date(int(known[:4]), month, day)) for known in dates.split()] == dates.split()


def test_easter_falls_on_its_known_dates() -> None:
    known = [date(2019, 4, 21), date(2024, 3, 31), date(2025, 4, 20), date(2038, 4, 25)]
    assert [easter(day.year) for day in known] == known


def test_a_phrase_is_found_at_the_end_of_a_long_text() -> None:
    assert days("We talked a lot. 我们聊了很多。" * 3000 + "It was on 5 May 2023.") == ["2023-05-05"]


@pytest.mark.parametrize("now", [NOW, datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 30, tzinfo=UTC)])
def test_any_jumble_gives_ordered_phrases_with_days_in_them(now: datetime) -> None:
    generator = random.Random(0)
    phrases = [phrase for case in SAME_IN_BOTH for phrase in case[:2]]
    words = [word for phrase in phrases for word in (phrase, *phrase.split(), phrase[:2], phrase[-2:])]
    words += ["0", "00", "31", "9999", "0th", "the", "end of", "to", "到", "前", "后", "几", "\x00", "\x01", "\ud800"]
    for _ in range(700):
        text = generator.choice(["", " "]).join(generator.choices(words, k=generator.randrange(1, 6)))
        found = find_times(text, now, past=generator.random() < 0.5)
        assert all(0 <= phrase.start < phrase.end <= len(text) for phrase in found), text
        assert all(one.end <= other.start for one, other in pairwise(found)), text
        assert all(phrase.since < phrase.until for phrase in found if phrase.since and phrase.until), text


def test_a_text_without_a_cue_compiles_none_of_the_rules() -> None:
    program = (
        "from datetime import datetime\n"
        "from cen_core.language.times import find_times, grammar\n"
        "find_times('The printer is at 192.0.2.10. \\u6211\\u517b\\u4e86\\u732b', datetime.now())\n"
        "print(grammar.compiled.cache_info().currsize)"
    )
    one_cue_pattern_for_each_language = b"2"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == one_cue_pattern_for_each_language
