import math
from datetime import UTC, datetime

import pytest

from cen_core.language.validity import over_by, validity

SAID = datetime(2026, 11, 12, 9, tzinfo=UTC)


def day(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}" if math.isfinite(seconds) else None


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("Deploy freeze until Nov 20", None, "2026-11-21"),
        ("we're freezing deploys until the 20th", None, "2026-11-21"),
        ("For today only, skip the tests", None, "2026-11-13"),
        ("no deploys from Nov 15 to Nov 20", "2026-11-15", "2026-11-21"),
        ("From July the rent will be 980", "2027-07-01", None),
        ("封网到本周五", None, "2026-11-14"),
        ("今天先别跑测试", None, "2026-11-13"),
        ("活动到11月20日结束", None, "2026-11-21"),
        ("从1月起房租980", "2027-01-01", None),
    ],
)
def test_a_rule_holds_for_the_time_that_it_states(text, since, until):
    assert [*map(day, validity(text, SAID, is_rule=True))] == [since, until]


@pytest.mark.parametrize(
    "text",
    [
        "never deploy on Friday",
        "from today always use tabs",
        "send the report before Friday every week",
        "The shop is open Monday through Friday",
        "I worked there until March",
        "I moved here from Leeds on Monday",
        "周五不要发版",
        "周会改到周四",
        "从今天起用中文回答",
        "每周五之前交周报",
    ],
)
def test_a_date_that_recurs_or_tells_a_story_is_no_limit(text):
    assert validity(text, SAID, is_rule=True) == (-math.inf, math.inf)


def test_only_a_rule_lapses_with_the_day_and_a_plan_is_over_after_its_last_day():
    assert validity("I started at the clinic today", SAID).until == math.inf
    assert [day(over_by(text, SAID)) for text in ("5月1日至5日去京都", "We are going to Oslo")] == ["2027-05-06", None]
