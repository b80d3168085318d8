"""Packs the bundle for Claude Desktop: `python config/bundle/pack.py [FILE]`. The host installs its dependencies."""

import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def pack(target: Path) -> None:
    packages = (
        path for name in ("cen_core", "tools/cen_tools", "server/cen_server") for path in (ROOT / name).rglob("*")
    )
    sources = sorted(path for path in packages if path.is_file() and "__pycache__" not in path.parts)
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        for name in ("manifest.json", "main.py"):
            bundle.write(HERE / name, name)
        for path in (ROOT / "pyproject.toml", ROOT / "README.md", ROOT / "LICENSE", *sources):
            bundle.write(path, path.relative_to(ROOT))


if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist" / "cen-memory.mcpb"
    pack(target)
    print(target)
