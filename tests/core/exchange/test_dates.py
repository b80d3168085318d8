from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from cen_core.domain.errors import InputError
from cen_core.domain.options import DateOrder
from cen_core.exchange.dates import infer_order, read_time

SHANGHAI = ZoneInfo("Asia/Shanghai")
MOMENT = datetime(2026, 3, 14, 18, 30, tzinfo=SHANGHAI).timestamp()


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2026-03-14T10:30:00Z",
            "2026-03-14 18:30",
            "2026-03-14T16:00:00+0530",
            "2026/3/14 18:30",
            "2026.03.14 18:30",
        ),
        *("14/03/2026 18:30", "3/14/2026 6:30 PM", "14.03.2026 18:30:00", "14 Mar 2026 18:30", "March 14, 2026 6:30pm"),
        *(
            "2026年3月14日 下午6:30",
            "2026年3月14日 星期六 18时30分",
            "２０２６－０３－１４ １８：３０",
            "20260314183000",
        ),
        *("2026-03-14 10:30:00 UTC", "2026-03-14 12:30 GMT+2", "Sat Mar 14 2026 05:30:00 GMT-0500 (Central Time)"),
        *(MOMENT, int(MOMENT * 1000), f"{MOMENT:,.0f}", f"{MOMENT:.0f},0", "46095.7708333333", 2461113.9375),
    ],
)
def test_every_spelling_of_one_moment_reads_the_same(written):
    assert read_time(written, SHANGHAI) == MOMENT


@pytest.mark.parametrize("written", [None, "", " N/A ", 0])
def test_an_empty_value_is_an_unknown_time(written):
    assert read_time(written, SHANGHAI) is None


@pytest.mark.parametrize(
    "written",
    ["18:30", "March 2026", "14 March", "2026", "1.77348E+09", "2026-02-30", "2026-03-14 18:30 CST", "soon", 7],
)
def test_a_value_that_names_no_certain_time_is_refused(written):
    with pytest.raises(ValueError, match="not a whole date"):
        read_time(written, SHANGHAI)


@pytest.mark.parametrize("written", ["03/04/2026", "26/03/14"])
def test_a_date_that_could_be_two_days_asks_for_the_order(written):
    with pytest.raises(InputError, match="--date-order dmy"):
        read_time(written, SHANGHAI)


def test_the_order_is_taken_from_the_other_dates_of_the_column():
    assert infer_order(["03/04/2026", "14/04/2026"]) is DateOrder.DMY
    assert infer_order(["03/04/2026", "04/14/2026", ""]) is DateOrder.MDY
    assert infer_order(["03/04/2026", "2026-04-14"]) is None
    assert read_time("03/04/2026", SHANGHAI, DateOrder.DMY) == datetime(2026, 4, 3, tzinfo=SHANGHAI).timestamp()
