from pathlib import Path

from importlinter.cli import EXIT_STATUS_SUCCESS, lint_imports


def test_imports_keep_to_the_layout():
    contracts = Path(__file__).parents[1] / "pyproject.toml"
    assert lint_imports(str(contracts), no_cache=True) == EXIT_STATUS_SUCCESS
