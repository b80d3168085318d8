"""From a fresh clone: `python run.py demo`, or `python run.py test`. It sets up `.venv` first, if need be."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LOCK = ROOT / "requirements.lock"

JOBS = {
    "demo": (".", [["cen_server", "demo"]]),
    "test": (
        ".[dev]",
        [
            ["ruff", "check", "."],
            ["ruff", "format", "--check", "."],
            ["mypy"],
            ["cen_server", "models"],
            ["pytest", "--numprocesses=2", "--dist=loadfile"],
        ],
    ),
}


def set_up(requirement: str) -> None:
    """Install the project in `.venv`, unless that was done with this very `pyproject.toml` and lock file."""
    digest = hashlib.sha256(
        (ROOT / "pyproject.toml").read_bytes() + LOCK.read_bytes() + requirement.encode()
    ).hexdigest()
    stamp = VENV / f"installed-{digest[:16]}"
    if not stamp.exists():
        print("Setting up .venv. The first time takes a minute or more.", flush=True)
        if not PYTHON.exists():
            venv.create(VENV, with_pip=True)
        module("pip", "install", "--constraint", LOCK.name, "--editable", requirement)
        stamp.touch()


def module(*arguments: str) -> None:
    if status := subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT):
        sys.exit(status)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything has checked the version
        sys.exit("cen-memory needs Python 3.11 or later.")
    if len(sys.argv) != 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    requirement, commands = JOBS[sys.argv[1]]
    set_up(requirement)
    for command in commands:
        module(*command)


if __name__ == "__main__":
    main()
