"""The command that opens the page."""

import asyncio
import logging
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def ui(
    vault: Annotated[str | None, typer.Option(help="The vault to show first. Default: the configured one.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 takes a free one.")] = 8766,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open a local page to search, inspect, correct and forget memories."""
    from cen_core.settings import Settings
    from cen_server.page.app import serve

    logging.basicConfig(format="cen-memory: %(message)s")
    settings = Settings.load() if vault is None else Settings.load(vault=vault)
    asyncio.run(serve(settings, host, port, browser=browser))
