"""Opens a vault in a process that dies at the first statement of change which no earlier one has died at."""

import asyncio
import os
import re

from cen_core import Engine, Settings
from cen_core.storage import postgres, sqlite

KILLED = 9
_CHANGES = re.compile(r"\s*(ALTER|CREATE|INSERT|UPDATE|DELETE|PRAGMA user_version =)")


def open_until_killed(settings, died_at):
    def dying(run):
        async def wrapped(session, sql, *values):
            rows = await run(session, sql, *values)
            if _CHANGES.match(sql) and f"{sql}\n" not in died_at.read_text():
                died_at.write_text(f"{died_at.read_text()}{sql}\n")
                os._exit(KILLED)
            return rows

        return wrapped

    async def use():
        async with Engine(Settings(**settings), brief=True) as engine:
            await engine.vault().stats()

    for session in sqlite.SqliteFile, postgres._Connection:
        session.run, session.run_many = dying(session.run), dying(session.run_many)
    asyncio.run(use())
