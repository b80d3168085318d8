"""Records turns that another program holds: a Claude Code session that is under way, or a list of them."""

import time
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path, PurePosixPath
from typing import IO

from cen_core.domain.atom import Atom, Kind, Mention, Origin, digest
from cen_core.domain.inputs import Turn
from cen_core.domain.options import Options
from cen_core.domain.pacing import Pace, paced
from cen_core.domain.reports import Imported
from cen_core.domain.text import plain
from cen_core.exchange.formats import claude_code
from cen_core.exchange.found import Saying
from cen_core.exchange.jsonstream import objects
from cen_core.exchange.recorder import Recorder
from cen_core.exchange.sources import Source
from cen_core.writing.writer import Writer

TAIL_BYTES = 8 << 20
"""How much of a transcript is read, so that a long session costs no more than a short one."""


async def capture(writer: Writer, transcript: Path | None, session: str | None, last_reply: str = "") -> Imported:
    """Record the turns that the vault lacks. `last_reply` is the agent's, which the transcript may not have yet."""
    options, report = Options(zone=writer.settings.timezone), Imported()
    size = _size(transcript)

    def tail() -> IO[bytes]:
        assert transcript is not None
        file = transcript.open("rb")
        if size > TAIL_BYTES:
            file.seek(size - TAIL_BYTES)
            file.readline()
        return file

    lines = objects(Source(PurePosixPath("transcript.jsonl"), size, tail), options.encoding) if size else ()
    reply = Saying(key=(), content=last_reply, time=time.time(), session=session) if last_reply.strip() else None
    turns = [each async for each in paced(claude_code.read(lines, options, reply)) if isinstance(each, Saying)]
    if size > TAIL_BYTES:  # Replies whose prompt is cut off were captured with it.
        turns = list(dropwhile(lambda turn: turn.speaker != "user", turns)) or turns
    await Recorder(writer, report, Origin.TURN, None, {}).record(turns)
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
