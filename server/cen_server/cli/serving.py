"""The commands that run the server or the page, show the demo, and fetch the models."""

import asyncio
import gc
from pathlib import Path
from typing import Annotated

import typer

from cen_core.domain.errors import InputError
from cen_server.cli.jobs import download
from cen_server.hosts.projects import project_vault
from cen_tools import EVERYDAY

app = typer.Typer()


@app.command()
def serve(
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP at /mcp and SSE at /sse.")] = False,
    host: Annotated[str | None, typer.Option(help="The address to listen on.")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.")] = None,
    vault: Annotated[str | None, typer.Option(help="Lock the server to this vault.")] = None,
    per_project: Annotated[
        bool, typer.Option("--vault-per-project", help="Lock it to the vault of the repository that it starts in.")
    ] = False,
    everyday: Annotated[
        bool, typer.Option("--everyday-tools", help="Offer six tools, unless the setting `tools` names others.")
    ] = False,
    aml: Annotated[bool, typer.Option("--aml", help="Add the Agent Memory Leaderboard's /add and /search.")] = False,
    no_token: Annotated[bool, typer.Option("--no-token", help="Let every user of this machine in.")] = False,
) -> None:
    """Run the MCP server, on standard input and output unless --http is given."""
    from cen_core.domain.settings import Settings

    given = {name: value for name, value in {"host": host, "port": port}.items() if value is not None}
    if (given or aml or no_token) and not http:
        raise InputError("--host, --port, --aml and --no-token need --http.")
    if per_project:
        if vault is not None:
            raise InputError("Give either --vault or --vault-per-project.")
        vault = project_vault(Path.cwd())
    settings = Settings.load(**given)
    if everyday and not settings.tools:
        settings = settings.model_copy(update={"tools": EVERYDAY})
    if http:
        from cen_server.http import app as over_http

        asyncio.run(over_http.serve(settings, vault, aml=aml, anonymous=no_token))
    else:
        gc.disable()  # A host is waiting, and a tenth of the imports' time would go to finding no garbage.
        from cen_core.engine import Engine

        Engine.start_models(settings)
        from cen_server import stdio

        gc.freeze()
        gc.enable()
        asyncio.run(stdio.serve(settings, vault))


@app.command()
def ui(
    vault: Annotated[str | None, typer.Option(help="The vault to show first. Default: the configured one.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 takes a free one.")] = 8766,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open a local page to search, inspect, correct and forget memories."""
    from cen_core.domain.settings import Settings
    from cen_server.page.app import serve

    settings = Settings.load() if vault is None else Settings.load(vault=vault)
    asyncio.run(serve(settings, host, port, browser=browser))


@app.command()
def demo() -> None:
    """Watch a correction take effect, in English and Chinese, through a real server on a scratch vault."""
    from cen_core.domain.settings import PUBLISHED, Settings
    from cen_server.demo import show

    settings = Settings.load()
    download(settings, *PUBLISHED)
    asyncio.run(show(settings))


@app.command()
def models() -> None:
    """Download the models now, and print where they are."""
    from cen_core.domain.settings import PUBLISHED, Settings
    from cen_core.engine import Engine

    settings = Settings.load()
    download(settings, *PUBLISHED)
    for role in PUBLISHED:
        print(f"{role}: {Engine.locate_model(settings, role) or 'off'}")
