import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imported_by(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("cen_core", {"cen_tools", "cen_server", "mcp", "starlette", "typer", "pickle"}),
        ("tools", {"cen_server", "starlette", "typer", "pickle"}),
        ("server", {"torch", "pickle"}),
    ],
)
def test_imports_go_from_server_to_tools_to_core(folder, forbidden):
    imported = set(imported_by(folder))
    assert "cen_core" in imported
    assert not imported & forbidden
