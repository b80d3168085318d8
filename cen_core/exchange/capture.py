"""Records turns that another program holds: a coding agent's session that is under way, or a list of them."""

import time
from collections.abc import Iterable
from itertools import chain, dropwhile, islice
from pathlib import Path, PurePosixPath
from typing import IO

from cen_core.domain.atom import Atom, Kind, Mention, Origin, digest
from cen_core.domain.inputs import Turn
from cen_core.domain.options import Options
from cen_core.domain.pacing import Pace, paced
from cen_core.domain.records import Tombstone
from cen_core.domain.reports import Imported
from cen_core.domain.text import plain
from cen_core.exchange.formats import claude_code, codex
from cen_core.exchange.formats.transcript import Occasion, Transcript
from cen_core.exchange.found import Saying
from cen_core.exchange.jsonstream import JsonObject, objects
from cen_core.exchange.recorder import Recorder
from cen_core.exchange.sources import Source
from cen_core.language.discretion import is_off_the_record, without_private
from cen_core.writing.writer import Writer

TAIL_BYTES = 1 << 20
"""How much of a transcript is read at first, so that a long session costs no more than a short one."""


async def capture(writer: Writer, path: Path | None, session: str | None, last_reply: str = "") -> Imported:
    """Record the turns that the vault lacks. `last_reply` is the agent's, which the transcript may not have yet."""
    view, size, wanted = await writer.view(), _size(path), TAIL_BYTES

    def is_new(turn: Saying) -> bool:
        return turn.speaker != "user" or not (view.mention(turn.id) or view.was_erased(turn.id))

    while True:
        transcript = await _tail(writer, path, max(size - wanted, 0), size, session)
        transcript.end_with(last_reply, Occasion(time.time(), session))
        turns = [each for each in transcript.found() if isinstance(each, Saying)]
        if size <= wanted:
            return await _record(writer, turns)
        if recent := list(dropwhile(is_new, turns)):  # All before a known prompt was captured along with that.
            return await _record(writer, recent)
        wanted *= 4


async def capture_turn(
    writer: Writer, host: str, session: str | None, turn: str | None, prompt: str, reply: str
) -> Imported:
    """Record a prompt, its reply or both, from a host that keeps no transcript. A second call adds nothing."""
    transcript, occasion = Transcript(host), Occasion(time.time(), session)
    transcript.prompt, hushed = turn, digest(host, turn, "reply", size=15)
    view = await writer.view()
    # The reply comes to another process, which knows nothing of the prompt that it may repeat.
    if turn and (is_off_the_record(prompt) or without_private(prompt)[1]) and not view.was_erased(hushed):
        await writer.add([Tombstone(mentions=(hushed,))])
    transcript.say("user", prompt, occasion)
    transcript.say("assistant", "" if view.was_erased(hushed) else reply, occasion)
    return await _record(writer, [each for each in transcript.found() if isinstance(each, Saying)])


async def _tail(writer: Writer, path: Path | None, start: int, size: int, session: str | None) -> Transcript:
    def opened() -> IO[bytes]:
        assert path is not None
        file = path.open("rb")
        if start:
            file.seek(start)
            file.readline()
        return file

    options = Options(zone=writer.settings.timezone)
    lines = objects(Source(PurePosixPath("transcript.jsonl"), size, opened), options.encoding) if size else iter(())
    first = list(islice(lines, 1))
    if any(isinstance(each, JsonObject) and "payload" in each.fields for each in first):
        left_out = codex.fill(transcript := Transcript(codex.HOST), chain(first, lines), options, session)
    else:
        left_out = claude_code.fill(transcript := Transcript(claude_code.HOST), chain(first, lines), options)
    async for _ in paced(left_out):
        continue
    return transcript


async def _record(writer: Writer, turns: list[Saying]) -> Imported:
    await Recorder(writer, report := Imported(), Origin.TURN, None, {}).record(turns)
    return report


async def add_turns(writer: Writer, turns: Iterable[Turn], session: str | None, key: object) -> int:
    """Record the turns, all or none, and return how many were new. A second call with one `key` adds nothing."""
    async with writer.transaction() as writes:
        pace = Pace()
        for turn in turns:
            await pace.pause()
            # The turns that are kept are numbered, so the first stands for the whole call.
            name = digest("request", key, len(writes.said), size=15)
            if writes.view.mention(name) or writes.view.was_erased(name):
                break
            text = plain(turn.content)
            await pace.pause()  # One turn may have millions of characters.
            atom = Atom(Kind.EPISODE, turn.speaker, text)
            await pace.pause()
            said = turn.time.timestamp() if turn.time else None
            await writes.record(Mention(id=name, atom=atom, origin=Origin.TURN, time=said, session=session))
    return len(writes.said)


def _size(file: Path | None) -> int:
    return file.stat().st_size if file and file.is_file() else 0
