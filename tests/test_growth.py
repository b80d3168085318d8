"""Whatever reads text takes time in proportion to it, even for the texts on which its patterns backtrack most."""

import io
import json
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePosixPath

import pytest

from cen_core import InputError
from cen_core.cognition.psilang.syntax import parse
from cen_core.domain.options import Options
from cen_core.exchange import reading
from cen_core.exchange.sources import Source
from cen_core.language.passages import chunk_groups
from cen_core.language.times import find_times

ANY = [" ", "a", "1", "1.", "a-", '"', "[", "\\", "中"]
MARKS = ["\u0301\u0316", "\u0f73", "\uff9e\u0301"]


def imported(name, wrap=str):
    def read(text):
        content = wrap(text).encode()
        with suppress(InputError):
            list(reading.read(Source(PurePosixPath(name), len(content), lambda: io.BytesIO(content)), Options()))

    return read


def as_chatgpt(text):
    message = {"author": {"role": "user"}, "content": {"parts": [f"{text} † \ue200"]}}
    return json.dumps([{"mapping": {"a": {"message": message}}}])


def as_transcript(text):
    return json.dumps({"type": "user", "parentUuid": "a", "message": {"content": text}})


def parsed(text):
    with suppress(InputError):
        parse(text)


READERS = {
    "time phrases": (
        lambda text: find_times(f"{text} today 今天", datetime(2026, 5, 13, tzinfo=UTC), past=False),
        200,
        ["1", " ", "1/", "may ", "the last day of ", "every monday, ", "May 5 to ", "十", "上", "年", "1月到", "《"],
    ),
    "chunks": (lambda text: chunk_groups(text, 48), 100, ["a, ", "```", " ", "，", "- ", "—"]),
    "PsiLang": (parsed, 4000, [*ANY, "“", "'\\", "#", "a=", ";"]),
    "notes": (imported("a.md"), 4000, [*ANY, *MARKS, "`", "``` `", "**", "- ", "\x1b[1", "2026-"]),
    "front matter": (imported("a.md", "---\ndate: {}\n---".format), 4000, [" ", "1", "GMT+1 (", *MARKS]),
    "CSV": (imported("a.csv", 'text,time,tags\n{0},{0},"{0}"'.format), 4000, [*ANY, *MARKS, ",", "1/", "上午"]),
    "ChatGPT": (imported("a.json", as_chatgpt), 4000, ['\ue200entity\ue202["', "\ue200", "【1", "【1†", "citeturn1"]),
    "Claude Code": (imported("a.jsonl", as_transcript), 4000, ["<system-reminder>", "[Request interrupted by user"]),
}


def grows_in_step(short: float, long: float) -> bool:
    """Ten times the text costs a hundred times as much if work is quadratic. The floor is a clock's tick."""
    return long < 35 * max(short, 0.016)


@pytest.mark.parametrize("name", READERS)
def test_a_reader_s_work_grows_in_step_with_a_hostile_text(name):
    read, size, pieces = READERS[name]

    def cost(piece, length):
        began = time.process_time()
        read(piece * (length // len(piece)) + ".")
        return time.process_time() - began

    for piece in pieces:
        cost(piece, 100)
        assert grows_in_step(cost(piece, size), cost(piece, 10 * size)), ascii(piece)


@pytest.mark.parametrize("piece", [" ", "a-1.", "not from a to ", "不<cen-memory>", MARKS[0]], ids=ascii)
async def test_the_engine_s_work_grows_in_step_with_a_hostile_text(make_engine, piece):
    engine = make_engine(embedder="off", judge="off")

    async def cost(length):
        vault, began = engine.vault(str(length)), time.process_time()
        text = f"The boiler is {piece * (length // len(piece))} not new"
        stored = await vault.store(text)
        await vault.record_turns([{"content": text, "speaker": "Ann"}])
        await vault.verify(f"{text} either")
        for ask in (vault.retrieve, vault.context, vault.crossings):
            await ask(text[: length // 4])
        await vault.trace(stored.id)
        await vault.sleep()
        return time.process_time() - began

    await cost(100)
    assert grows_in_step(await cost(2000), await cost(20_000))
