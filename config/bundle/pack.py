"""Packs the bundle for Claude Desktop: `python config/bundle/pack.py [FILE]`. The host installs its dependencies."""

import json
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def locked_project() -> str:
    """Return `pyproject.toml` with the lock file's versions, in the form that the host's `uv run` obeys."""
    lines = (ROOT / "requirements.lock").read_text(encoding="utf-8").splitlines()
    pins = json.dumps([line for line in lines if not line.startswith("#")], indent=4)
    return f"{(ROOT / 'pyproject.toml').read_text(encoding='utf-8')}\n[tool.uv]\nconstraint-dependencies = {pins}\n"


def pack(target: Path) -> None:
    packages = (
        path for name in ("cen_core", "tools/cen_tools", "server/cen_server") for path in (ROOT / name).rglob("*")
    )
    sources = sorted(path for path in packages if path.is_file() and "__pycache__" not in path.parts)
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        for name in ("manifest.json", "main.py"):
            bundle.write(HERE / name, name)
        bundle.writestr("pyproject.toml", locked_project())
        for path in (ROOT / "README.md", ROOT / "LICENSE", *sources):
            bundle.write(path, path.relative_to(ROOT))


if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist" / "cen-memory.mcpb"
    pack(target)
    print(target)
