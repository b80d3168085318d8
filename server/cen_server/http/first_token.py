"""The token that a first start makes, so that not even another user of the machine gets in without one."""

import secrets
from pathlib import Path

from filelock import FileLock

from cen_core.domain.errors import StorageError
from cen_server.files import replacing

NAME = "http.token"


def first_token(home: Path, *, create: bool) -> str | None:
    """Return the token in the data folder, which only its owner can read. With `create`, make it if there is none."""
    path = home / NAME
    try:
        if create:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):  # Two servers that start at once must agree on it.
                if not path.exists():
                    with replacing(path) as file:
                        file.write(f"cen_{secrets.token_urlsafe(32)}\n".encode())
        token = path.read_text(encoding="utf-8-sig").strip() if path.exists() else None
    except (OSError, UnicodeDecodeError) as error:
        raise StorageError(f"Cannot use {path}: {error}. Set CEN_TOKEN in its place.") from error
    if token == "":
        raise StorageError(f"{path} is empty. Delete it, and a new token is made.")
    return token


def how_to_connect(home: Path, url: str) -> str:
    """It names the file and not the token, since this goes to a log."""
    return (
        f"Every request needs the token in {home / NAME}. For Claude Code:\n"
        f"  claude mcp add --transport http memory {url}/mcp --header \"Authorization: Bearer $(cat '{home / NAME}')\""
    )
