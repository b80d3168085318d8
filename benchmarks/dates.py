"""Scores `find_times` on the DateTimeModel.json files of microsoft/Recognizers-Text (MIT).

    python -m benchmarks.dates dates-en.json dates-zh.json

Counted are the labelled dates and date ranges with a value that begins on or before the case's reference day (for a
range open at its start: that ends by then). Of several values, the latest such one is the answer, as for a query.
Each text goes through `find_times(text, reference, past=True)`, and a phrase must overlap the labelled words.

`exact`: both ends of the phrase equal those of the answer. `resolved` also accepts four differences of convention:

1. A range with two named ends ("4 to 23 May") includes its last day, month, quarter or year here, where the
   label stops at its start. Likewise "until 27 April" includes that day here and "after 27 April" does not; the
   label has both the other way round.
2. A range that ends on the reference day ("the past three days") includes that day here.
3. "Two years ago" is the period around that point here, and one day in the label. The period must hold that day,
   and be no longer than the unit that the words name.
4. The label of "early", "mid" or "late" cuts the period at other days. Both ranges must share at least half of the
   days that either holds.

A false alarm is a phrase that overlaps no labelled date, time or range of any kind, so one found inside a duration
or a recurring time is a false alarm. The even-numbered cases were read while writing the rules, the odd ones never.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from cen_core.language.times import TimePhrase, find_times
from cen_core.language.times.periods import Unit, shift

Days = tuple[date | None, date | None]
DAY = timedelta(days=1)
DATE_TYPES = ("datetimeV2.date", "datetimeV2.daterange")
NOT_A_TIME = ("datetimeV2.duration", "datetimeV2.set")
UNIT_DAYS = {"week|周|星期": 7, "month|月": 31, "year|年": 366}
UNTIL = re.compile(r"until|till|no later than|by ")
PART = re.compile(r"\b(?:early|mid|middle|late|beginning|start|end)\b|[初底末旬]")


def label_type(label: dict[str, Any]) -> str:
    """The label's type, whose key the files spell in more than one way."""
    return next((str(value) for key, value in label.items() if key.lower() == "typename"), "")


def labelled_days(value: dict[str, str]) -> Days | None:
    """A labelled value as [since, until), or None where the label holds no real date."""
    try:
        if "value" in value:
            day = date.fromisoformat(value["value"])
            return day, day + DAY
        since, until = (date.fromisoformat(value[end]) if end in value else None for end in ("start", "end"))
    except ValueError:
        return None
    return (since, until) if since or until else None


def past_answer(label: dict[str, Any], today: date) -> tuple[Days, dict[str, str]] | None:
    """The latest value of a date or date range that has begun by `today`, with its days."""
    if label_type(label) not in DATE_TYPES:
        return None
    values = (label.get("Resolution") or {}).get("values", [])
    dated = [(days[0] or days[1] or today, days, value) for value in values if (days := labelled_days(value))]
    begun = [entry for entry in dated if entry[0] <= today]
    return max(begun, key=lambda entry: entry[0])[1:] if begun else None


def same_by_convention(found: Days, answer: Days, value: dict[str, str], words: str, today: date) -> bool:
    """Whether two ranges differ only in one of the four ways that the module's docstring lists."""
    (since, until), (start, end) = found, answer
    if since == start and until and end:
        named_end = value["timex"].startswith("(") or "until" in value.get("Mod", "") or bool(UNTIL.match(words))
        whole_units = [shift(end, 1, unit) for unit in (Unit.MONTH, Unit.QUARTER, Unit.YEAR) if end.day == 1]
        if (named_end and until in (end + DAY, *whole_units)) or (end == today and until == today + DAY):
            return True
    if value.get("Mod") == "after" and start and found == (start + DAY, None):
        return True
    if not (since and until and start and end):
        return False
    if "value" in value and re.search(r"\bago\b|前$", words):
        longest = max((days for unit, days in UNIT_DAYS.items() if re.search(unit, words)), default=1)
        return since <= start < until and (until - since).days <= longest
    shared = min(until, end) - max(since, start)
    return bool(PART.search(words)) and 2 * shared >= max(until, end) - min(since, start)


def overlap(phrase: TimePhrase, label: dict[str, Any]) -> bool:
    return bool(phrase.start <= label["End"] and label["Start"] < phrase.end)


def outcomes(case: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """For one case, "exact", "convention", "missed" or "false alarm" for each thing scored, with a description."""
    text = case["Input"]
    reference = case.get("Context", {}).get("ReferenceDateTime", "2016-11-07")
    now = datetime.fromisoformat(reference[:19]).replace(tzinfo=UTC)
    found = {
        phrase: (phrase.since and phrase.since.date(), phrase.until and phrase.until.date())
        for phrase in find_times(text, now)
    }
    for label in case["Results"]:
        if not (past := past_answer(label, now.date())):
            continue
        answer, value = past
        near = [days for phrase, days in found.items() if overlap(phrase, label)]
        if answer in near:
            outcome = "exact"
        elif any(same_by_convention(days, answer, value, label["Text"].lower(), now.date()) for days in near):
            outcome = "convention"
        else:
            outcome = "missed"
        got = ", ".join(f"{since}..{until}" for since, until in near)
        yield outcome, f"{text!r} [{label['Text']}] on {now.date()}: {answer[0]}..{answer[1]}, found {got or 'nothing'}"
    for phrase in found:
        if not any(overlap(phrase, label) for label in case["Results"] if label_type(label) not in NOT_A_TIME):
            yield "false alarm", f"{text!r} [{text[phrase.start : phrase.end]}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--misses", action="store_true", help="list what goes wrong in the even-numbered cases")
    arguments = parser.parse_args()
    print("| file | cases | past dates and ranges | resolved | exact | false alarms / texts |")
    print("|---|---|---|---|---|---|")
    for path in arguments.files:
        cases = json.loads(path.read_text(encoding="utf-8-sig"))
        for name, half in (("even (development)", cases[::2]), ("odd (held out)", cases[1::2]), ("all", cases)):
            count = Counter(outcome for case in half for outcome, _ in outcomes(case))
            total = count["exact"] + count["convention"] + count["missed"]
            resolved, exact = ((count["exact"] + extra) / max(total, 1) for extra in (count["convention"], 0))
            print(
                f"| {path.name} | {name} | {total} | {resolved:.3f} | {exact:.3f} "
                f"| {count['false alarm']} / {len(half)} |"
            )
        if arguments.misses:
            for outcome, description in (entry for case in cases[::2] for entry in outcomes(case)):
                if outcome in ("missed", "false alarm"):
                    print(f"{outcome}: {description}")


if __name__ == "__main__":
    main()
