"""What moves a vault's content in and out: import, export, sync and backup.

The readers and the sync are imported on demand, since most processes need neither.
"""

import os
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cen_core.domain.errors import InputError
from cen_core.domain.inputs import Turn
from cen_core.domain.options import DateOrder, ExportFormat, Format, Options, choice
from cen_core.domain.reports import Imported, Synced
from cen_core.opened import Handle
from cen_core.storage import transfer
from cen_core.storage.audit import Audit, audit, trust
from cen_core.storage.database import NoVaultError

if TYPE_CHECKING:
    from cen_core.exchange.sync.rounds import Syncer

AnyPath = str | os.PathLike[str]


class Exchanging(Handle):
    """A part of `Vault`."""

    async def import_from(
        self,
        path: AnyPath,
        *,
        format: Format | str | None = None,  # noqa: A002
        encoding: str = "utf-8",
        speakers: Mapping[str, str] | None = None,
        columns: Mapping[str, str] | None = None,
        table: str | None = None,
        query: str | None = None,
        date_order: DateOrder | str | None = None,
        dry_run: bool = False,
        progress: Callable[[int, int, Imported], None] | None = None,
    ) -> Imported:
        """Add what the vault lacks of a file, a folder or a zip. A file that cannot be read is in `errors`.

        `progress` is told the bytes that are read, the bytes in all, and the counts so far.
        """
        from cen_core.exchange.importing import import_path

        options = Options(
            format=choice(Format, format, "format") if format else None,
            encoding="utf-8-sig" if encoding.lower().replace("-", "") == "utf8" else encoding,
            zone=self._settings.timezone,
            date_order=choice(DateOrder, date_order, "date_order") if date_order else None,
            speakers=speakers or {},
            columns={role.lower(): name for role, name in (columns or {}).items()},
            table=table,
            query=query,
        )
        async with self._opened() as opened:
            report = await import_path(opened.writer, _path(path), options, dry_run=dry_run, progress=progress)
            if opened.replica.state.unsaved and not dry_run:  # Or the next search would index all of it again.
                await opened.replica.save_snapshot()
            return report

    async def undo_import(self, path: AnyPath | None = None, *, dry_run: bool = False) -> int:
        """Take back every import of a path, or else this device's last, and return how many memories that is."""
        from cen_core.exchange.undoing import undo_import

        async with self._writer() as writer:
            return await undo_import(writer, _path(path) if path else None, dry_run=dry_run)

    async def add_turns(self, turns: Iterable[Turn], *, session: str | None, key: object) -> int:
        """Record any number of turns, all or none, and return how many were new. A retry with its `key` adds none."""
        from cen_core.exchange.capture import add_turns

        async with self._writer() as writer:
            return await add_turns(writer, turns, session, key)

    async def capture(self, transcript: AnyPath | None, *, session: str | None, last_reply: str = "") -> Imported:
        """Record the turns that the vault lacks of Claude Code's or Codex's log, and a reply that it may not have."""
        from cen_core.exchange.capture import capture

        async with self._writer() as writer:
            return await capture(writer, _path(transcript) if transcript else None, session, last_reply)

    async def capture_turn(
        self, host: str, *, session: str | None, turn: str | None, prompt: str = "", reply: str = ""
    ) -> Imported:
        """Record a prompt, its reply or both, from a host that keeps no transcript. A second call adds nothing."""
        from cen_core.exchange.capture import capture_turn

        async with self._writer() as writer:
            return await capture_turn(writer, host, session, turn, prompt, reply)

    async def export(self, format: ExportFormat | str = ExportFormat.JSONL) -> AsyncIterator[str]:  # noqa: A002
        """Yield the vault as text, piece by piece. Raise InputError, before any, if there is no such vault."""
        from cen_core.exchange.export import export

        form = choice(ExportFormat, format, "format")
        async with self._opened() as opened:
            if opened.replica.seam is None:
                raise NoVaultError(self.name)
            async for piece in export(await opened.writer.view(), opened.writer.records(), self.name, form):
                yield piece

    async def pair(self, code: str | None = None, *, new: bool = False) -> str:
        """Return the code with which other devices join this vault's sync: its own, a `new` one, or the one given."""
        from cen_core.exchange.sync.pairing import KEY_SIZE, pairing_key, read_code, set_pairing, spell_code

        given = None if code is None else read_code(code)
        async with self._backend.using(self.name, create=True) as seam:
            if given or new or (key := pairing_key(seam, seam.log.vault)) is None:
                await set_pairing(seam, key := given or os.urandom(KEY_SIZE))
        return spell_code(key)

    async def unpair(self) -> None:
        from cen_core.exchange.sync.pairing import set_pairing

        async with self._backend.using(self.name) as seam:
            await set_pairing(seam, None)

    async def sync(self, folder: AnyPath | None = None, *, new_identity: bool = False) -> Synced:
        """Exchange changes with the paired devices, through a folder that they share or else `sync_folder`."""
        if (shared := _path(folder) if folder else self._settings.shared_folder) is None:
            raise InputError("Name the shared folder, or set sync_folder.")
        return await self.syncer(shared).run(new_identity=new_identity)

    def syncer(self, folder: Path) -> "Syncer":
        """Return what does the rounds of `sync`. Keeping it makes the next round cheaper."""
        from cen_core.exchange.sync.rounds import Syncer

        return Syncer(self._backend, self.name, folder, self._writer)

    async def backup(self, path: AnyPath) -> int:
        """Write one moment of the vault to a new file, and return the number of records."""
        return await transfer.backup(self._backend, self.name, _path(path))

    async def encrypt(self) -> bool:
        """Encrypt a vault that was made before there was a master key. Return False if it already was."""
        return await transfer.encrypt(self._backend, self.name)

    async def audit(self, *trusted: str) -> Audit:
        """Find records that were altered, forged or cut out, after accepting the `trusted` writers."""
        async with self._backend.using(self.name) as seam:
            for writer in trusted:
                await trust(seam, writer)
            return await audit(seam)


def _path(path: AnyPath) -> Path:
    return Path(path).expanduser()
