import pytest
from typer.testing import CliRunner

from cen_server.cli import build


@pytest.fixture
def cen(monkeypatch):
    """Runs the command in this process, with no models. A `CenError` is raised, where the real one prints it."""
    for role in ("EMBEDDER", "JUDGE", "RERANKER"):
        monkeypatch.setenv(f"CEN_{role}", "off")
    app = build()
    return lambda *words, **more: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **more)
