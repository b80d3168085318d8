"""Checks an installation as a host would meet it, and says how to mend what is wrong."""

import asyncio
import os
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import Any

from mcp import Client, StdioServerParameters, stdio_client

from cen_core.domain.errors import CenError, InputError, ModelError
from cen_core.domain.settings import PUBLISHED, Role, Settings
from cen_core.engine import Engine
from cen_server.files import draft_in
from cen_server.hosts.dialects import DIALECTS
from cen_server.hosts.hookfiles import our_hooks
from cen_server.hosts.install import Files, Servers, Wiring, is_ours, server_entry, started_by
from cen_server.hosts.places import PROJECT_FILES, Host

# Folders shared with a virtual machine or over a network, where SQLite's WAL lacks the shared memory that it needs.
_SHARED_FOLDERS = r"virtiofs|9p|drvfs|fakeowner|vboxsf|prl_fs|nfs4?|cifs|smb3?|fuse\.(grpcfuse|osxfs|sshfs|vmhgfs-fuse)"
_MOUNTS = Path("/proc/self/mounts")
_HANDSHAKE_SECONDS = 60
_SHORTEST_PATIENCE = 30
_FETCH = "`cen-memory models` downloads it; for a mirror set HF_ENDPOINT, or name a folder in CEN_{}."


class State(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Check:
    subject: str
    state: State
    finding: str
    mend: str | None = None


async def examine(settings: Settings, project: Path | None = None) -> AsyncIterator[Check]:
    """Yield each check when it is done. It starts the servers that the hosts' files name, and a project's if given."""
    yield check_home(settings, _mounts())
    try:
        engine = Engine(settings)
    except CenError as error:
        yield Check("storage", State.FAILED, str(error))
        return
    async with engine:
        for role in PUBLISHED:
            yield await _check_model(engine, role)
        async for check in _check_vaults(engine):
            yield check
        async for check in _check_hosts(settings, project):
            yield check


def check_home(settings: Settings, mounts: str) -> Check:
    """Check the data folder. `mounts` is the system's table of mounted file systems, as Linux writes it."""
    home = settings.home
    existing = next(folder for folder in (home, *home.parents) if folder.exists())
    try:
        with draft_in(existing):
            pass
    except OSError as error:
        return Check("data folder", State.FAILED, f"{home} cannot be written: {error.strerror}", "Set CEN_HOME.")
    system = _file_system(home.resolve(), mounts)
    if settings.journal == "wal" and settings.database_url is None and re.fullmatch(_SHARED_FOLDERS, system):
        finding = f"{home} is on {system}, where SQLite's WAL can corrupt a vault"
        mend = "Use a local disk or a named volume, or set CEN_JOURNAL=rollback."
        return Check("data folder", State.WARNING, finding, mend)
    return Check("data folder", State.OK, str(home))


def _mounts() -> str:
    return os.fsdecode(_MOUNTS.read_bytes()) if _MOUNTS.exists() else ""


def _file_system(folder: Path, mounts: str) -> str:
    rows = (line.split() for line in mounts.splitlines())
    systems = {PurePosixPath(row[1].replace(r"\040", " ")): row[2] for row in rows}
    path = PurePosixPath(folder.as_posix())
    return next((systems[point] for point in (path, *path.parents) if point in systems), "")


async def _check_model(engine: Engine, role: Role) -> Check:
    name = engine.settings.model(role)
    if not engine.models.is_on(role):
        return Check(role, State.OK, "switched off")
    if (folder := engine.locate_model(engine.settings, role)) is None:
        state = State.FAILED if role is Role.EMBEDDER else State.WARNING
        return Check(role, state, f"{name} is not on this machine", _FETCH.format(role.upper()))
    if role is not Role.EMBEDDER:
        return Check(role, State.OK, f"{name} is on this machine")
    try:
        await engine.models.embed([("query", "check")], background=True)
    except ModelError as error:
        return Check(role, State.FAILED, str(error), f"Its files in {folder} may be damaged: get them again.")
    return Check(role, State.OK, f"{name} loads and answers")


async def _check_vaults(engine: Engine) -> AsyncIterator[Check]:
    summaries, failures = await engine.estate.survey()
    for failure in failures:
        yield Check(
            "vault", State.FAILED, str(failure), "If it is damaged, `cen-memory restore` puts a backup in place."
        )
    for summary in summaries:
        subject = f"vault {summary.name!r}"
        try:
            vault = engine.vault(summary.name)
            findings = (await vault.audit()).findings
            secrets = await vault.mask_secrets(dry_run=True) if engine.settings.mask_secrets and not findings else []
        except CenError as error:
            yield Check(subject, State.FAILED, str(error), "`cen-memory restore` puts a backup in its place.")
            continue
        if findings:
            yield Check(subject, State.FAILED, str(findings[0]), "`cen-memory audit` lists all that is wrong with it.")
        elif secrets:
            mend = (
                f"`cen-memory mask --vault {shlex.quote(summary.name)}` erases them, and keeps the rest of those texts."
            )
            yield Check(subject, State.FAILED, f"{len(secrets)} of its memories hold a secret in the clear", mend)
        else:
            yield Check(subject, State.OK, f"{summary.records:,} records, all sound")
    if not (summaries or failures):
        yield Check("vaults", State.OK, "none yet")


async def _check_hosts(settings: Settings, project: Path | None) -> AsyncIterator[Check]:
    places = [(host, None) for host in Host] + [(host, project) for host in PROJECT_FILES if project]
    is_installed = False
    for host, folder in places:
        again = f"cen-memory install {host}" + (f' --project "{folder}"' if folder else "")
        try:
            *_, servers = (files := Files(host, folder)).servers()
            if not any(map(is_ours, servers.entries.values())):
                servers = next(files.servers())
            for check in _check_hooks(host, files, again):
                yield check
        except InputError as error:
            yield Check(host, State.FAILED, str(error))
            continue
        for name, entry in (each for each in servers.entries.items() if is_ours(each[1])):
            is_installed, mend = True, f"Run `{again} --name {name}`, with its vault."
            check = await _check_entry(f"{host} {name!r}", entry, mend, is_shared=servers.is_shared)
            if check.state is not State.FAILED and (cause := _starts_without(host, servers, entry)):
                check = Check(check.subject, State.FAILED, f"{check.finding}, but {cause}", mend)
            yield check
    if not is_installed:
        yield Check("hosts", State.WARNING, "no host has an entry", f"Run `cen-memory install` {' | '.join(Host)}.")
        entry = server_entry(Wiring(Host.CURSOR), settings)
        yield await _check_entry(
            "server", entry | {"env": dict(os.environ) | entry["env"]}, "Install cen-memory again."
        )


def _starts_without(host: Host, servers: Servers, entry: dict[str, Any]) -> str | None:
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return "its entry is switched off"
    is_awaited = {
        Host.CLAUDE_CODE: entry.get("alwaysLoad"),
        Host.CODEX: entry.get("required") or servers.file.section().get("mcp_optional_startup_grace_ms") == 0,
    }
    return None if is_awaited.get(host, True) else f"{host} would not wait for it, and would start without its tools"


def _check_hooks(host: Host, files: Files, again: str) -> Iterator[Check]:
    for file in files.hooks():
        if not (ours := list(our_hooks(file, host))):
            continue
        faults = [f"{program} is not there" for _, _, program in ours if not shutil.which(program)]
        faults += (f"{each} has no hook" for each in DIALECTS[host].events.keys() - {event for event, *_ in ours})
        if faults:
            yield Check(f"{host} hooks", State.FAILED, faults[0], f"Run `{again} --hooks`, with its vault.")
        else:
            yield Check(f"{host} hooks", State.OK, str(file.path))


async def _check_entry(subject: str, entry: dict[str, Any], mend: str, *, is_shared: bool = False) -> Check:
    command = started_by(entry)[0][0]
    if not shutil.which(command):
        return Check(subject, State.FAILED, f"its command, {command}, is not there", mend)
    began = time.monotonic()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            tools = await _handshake(entry, log)
        except Exception as error:  # noqa: BLE001 - the client raises its own errors, the system's, and groups of them
            log.seek(0)
            cause = (log.read().strip().splitlines() or [type(error).__name__])[-1]
            return Check(subject, State.FAILED, f"no handshake: {cause[:300]}", mend)
    seconds = time.monotonic() - began
    finding = f"it answers with {tools} tools in {seconds:.1f} s"
    if not (is_shared or Path(command).is_absolute()):
        return Check(
            subject, State.WARNING, f"{finding}, but a desktop program may not find {command} on its PATH", mend
        )
    if seconds > _SHORTEST_PATIENCE:
        return Check(
            subject, State.WARNING, f"{finding}, and a host may give up", "Try again while the machine is idle."
        )
    return Check(subject, State.OK, finding)


async def _handshake(entry: dict[str, Any], log: Any) -> int:
    (command, *arguments), variables = started_by(entry)
    server = StdioServerParameters(command=command, args=arguments, env=variables)
    async with asyncio.timeout(_HANDSHAKE_SECONDS), Client(stdio_client(server, log)) as client:
        return len((await client.list_tools()).tools)
