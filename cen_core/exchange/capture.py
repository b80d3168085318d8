"""Captures the new turns of a Claude Code session that is under way. An import of its transcript adds none again."""

import time
from itertools import dropwhile
from pathlib import Path, PurePosixPath
from typing import IO

from cen_core.domain.atom import Origin
from cen_core.exchange.formats import claude_code
from cen_core.exchange.found import Saying
from cen_core.exchange.jsonstream import objects
from cen_core.exchange.options import Options
from cen_core.exchange.recorder import Recorder
from cen_core.exchange.report import Report
from cen_core.exchange.sources import Source
from cen_core.state.replica import Replica

TAIL_BYTES = 8 << 20
"""How much of a transcript is read, so that a long session costs no more than a short one."""


async def capture(replica: Replica, transcript: Path | None, session: str | None, last_reply: str = "") -> Report:
    """Record the turns that the vault lacks. `last_reply` is the agent's, which the transcript may not have yet."""
    options, report = Options(zone=replica.settings.timezone), Report()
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
    turns = [each for each in claude_code.read(lines, options, reply) if isinstance(each, Saying)]
    if size > TAIL_BYTES:  # Replies whose prompt is cut off were captured with it.
        turns = list(dropwhile(lambda turn: turn.speaker != "user", turns)) or turns
    await Recorder(replica, report, Origin.TURN, None, {}).record(turns)
    return report


def _size(file: Path | None) -> int:
    return file.stat().st_size if file and file.is_file() else 0
