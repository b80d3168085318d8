"""The commands that run the server, show it at work, and fetch its models."""

import asyncio
import logging
from pathlib import Path
from typing import Annotated

import typer

from cen_server.cli.options import download
from cen_server.hosts.projects import project_vault

app = typer.Typer()


@app.command()
def serve(
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP at /mcp and SSE at /sse.")] = False,
    host: Annotated[str | None, typer.Option(help="The address to listen on. Any but loopback needs a token.")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.")] = None,
    vault: Annotated[str | None, typer.Option(help="Lock the server to this vault.")] = None,
    per_project: Annotated[
        bool, typer.Option("--vault-per-project", help="Lock it to the vault of the repository that it starts in.")
    ] = False,
    aml: Annotated[bool, typer.Option("--aml", help="Add the Agent Memory Leaderboard's /add and /search.")] = False,
) -> None:
    """Run the MCP server, on standard input and output unless --http is given."""
    from cen_core.errors import InputError
    from cen_core.settings import Settings

    given = {name: value for name, value in {"host": host, "port": port}.items() if value is not None}
    if (given or aml) and not http:
        raise InputError("--host, --port and --aml need --http.")
    if per_project:
        if vault is not None:
            raise InputError("Give either --vault or --vault-per-project.")
        vault = project_vault(Path.cwd())
    logging.basicConfig(format="cen-memory: %(message)s")
    if http:
        from cen_server.http import app as over_http

        asyncio.run(over_http.serve(Settings.load(**given), vault, aml=aml))
    else:
        from cen_server import stdio

        asyncio.run(stdio.serve(Settings.load(), vault))


@app.command()
def demo() -> None:
    """Watch a correction take effect, in English and Chinese, through a real server on a scratch vault."""
    from cen_core.models.jobs import Role
    from cen_core.settings import Settings
    from cen_server.demo import show

    settings = Settings.load()
    download(settings, Role.EMBEDDER, Role.JUDGE)
    asyncio.run(show(settings))


@app.command()
def models() -> None:
    """Download the models now, and print where they are."""
    from cen_core.models.files import locate
    from cen_core.models.jobs import Role
    from cen_core.settings import Settings

    settings = Settings.load()
    download(settings, *Role)
    for role in Role:
        print(f"{role}: {locate(getattr(settings, role)) or 'off'}")
