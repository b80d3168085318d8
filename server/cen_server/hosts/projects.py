"""The vault of a project, named alike by the server and by the hooks.

A repository keeps the name in its git folder, which all its worktrees share and which moves with it. No clone brings
that file along, so a stranger's repository cannot name another's vault.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

_FILE = "cen-memory-vault"


def project_vault(folder: Path) -> str:
    """Return the name for the repository that `folder` is in, else for the folder. Two of one name stay apart."""
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or folder).resolve()
    home = Path.home().resolve()  # A repository there holds someone's dotfiles, and is no project.
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists() and each != home), None)
    if root is None or not (shared := _git_folder(root)).is_dir():
        return _by_path(root or folder)
    kept = shared / _FILE
    if kept.is_file() and re.fullmatch(r".*-[a-z2-7]{8}", name := kept.read_text(encoding="utf-8").strip()):
        return name
    name = _first_in_use(_by_path(shared.parent if shared.name == ".git" else shared), _by_path(root))
    with suppress(OSError):  # A repository that is read-only goes by its path.
        kept.write_text(name + "\n", encoding="utf-8")
    return name


def _git_folder(root: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that names it."""
    if (folder := root / ".git").is_file():
        folder = root / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
    if (common := folder / "commondir").is_file():
        folder /= os.fsdecode(common.read_bytes()).strip()
    return folder.resolve()


def _by_path(folder: Path) -> str:
    from cen_core.domain.atom import digest

    return f"{folder.name[:100]}-{digest(os.path.normcase(folder), size=5)}"


def _first_in_use(main: str, own: str) -> str:
    """Return the main checkout's vault, unless this worktree has one from when each had its own, and that has none."""
    if main == own:
        return main
    import asyncio

    from cen_core.engine import Engine

    async def chosen() -> str:
        async with Engine(brief=True) as engine:
            return own if await engine.estate.exists(own) and not await engine.estate.exists(main) else main

    return asyncio.run(chosen())
