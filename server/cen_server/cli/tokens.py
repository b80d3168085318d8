"""The commands for the tokens that the server asks for over HTTP."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from cen_core.domain.errors import InputError
from cen_server.cli.jobs import run
from cen_server.cli.options import JsonOption
from cen_server.cli.output import print_json

if TYPE_CHECKING:
    from cen_core.engine import Engine
    from cen_server.http.tokens import Grant, Token, Tokens

app = typer.Typer()
tokens = typer.Typer()
app.add_typer(tokens, name="tokens")

_R = TypeVar("_R")


@tokens.callback(invoke_without_command=True)
def list_tokens(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the tokens for HTTP, without their secrets, or create or revoke one."""
    if context.invoked_subcommand:
        return
    found = _with_tokens(lambda store: store.all())
    if as_json:
        print_json([_fields(token) for token in found])
        return
    for token in found:
        state = f"revoked {_when(token.revoked)}" if token.revoked else f"made {_when(token.created)}"
        print(f"{token.name}\n    {_described(token.grant)}; {state}")
    if not found:
        print("No tokens yet.")


@tokens.command()
def create(
    name: Annotated[str, typer.Argument(help="What to call it, such as the agent that gets it.")],
    vaults: Annotated[list[str] | None, typer.Option("--vault", help="A vault that it is for. Repeat it.")] = None,
    prefixes: Annotated[list[str] | None, typer.Option("--prefix", help="Also the vaults that begin so.")] = None,
    all_vaults: Annotated[bool, typer.Option("--all-vaults", help="It is for every vault.")] = False,
    write: Annotated[bool, typer.Option("--write", help="It may write as well as read.")] = False,
    metrics: Annotated[bool, typer.Option("--metrics", help="It may read /metrics.")] = False,
    rate: Annotated[int, typer.Option(min=0, max=10**9, help="Requests a minute. 0 sets no limit.")] = 600,
) -> None:
    """Make a token and print it, this once."""
    from cen_core.domain.inputs import MAX_NAME
    from cen_server.http.tokens import Grant

    for option, values in {"NAME": [name], "--vault": vaults, "--prefix": prefixes}.items():
        if not all(each.strip() and each.isprintable() and len(each) <= MAX_NAME for each in values or ()):
            raise InputError(f"{option} must be some text of up to {MAX_NAME} characters.")
    if not (vaults or prefixes or all_vaults or metrics):
        raise InputError("Say what the token is for, with --vault, --prefix, --all-vaults or --metrics.")
    reached = ("",) if all_vaults else tuple(prefixes or ())
    grant = Grant(vaults=tuple(dict.fromkeys(vaults or ())), prefixes=reached, write=write, metrics=metrics, rate=rate)
    print(_with_tokens(lambda store: store.create(name, grant)))
    typer.echo(f"It {_described(grant)}. Keep it now: it cannot be shown again.", err=True)


@tokens.command()
def revoke(name: str) -> None:
    """Refuse a token from now on, on every server."""
    _with_tokens(lambda store: store.revoke(name))
    print(f"Revoked {name!r}.")


def _with_tokens(job: "Callable[[Tokens], Awaitable[_R]]") -> _R:
    from cen_server.http.tokens import Tokens

    async def with_store(engine: "Engine") -> _R:
        async with Tokens(engine) as store:
            return await job(store)

    return run(with_store)


def _described(grant: "Grant") -> str:
    reached = [*map(repr, grant.vaults), *(f"{each!r}..." if each else "all vaults" for each in grant.prefixes)]
    may = [f"{'reads and writes' if grant.write else 'reads'} {', '.join(reached)}"] if reached else []
    may += ["reads the metrics"] if grant.metrics else []
    return f"{' and '.join(may)}, {f'{grant.rate} times a minute' if grant.rate else 'at any rate'}"


def _fields(token: "Token") -> dict[str, object]:
    times = {"created": _when(token.created), "revoked": token.revoked and _when(token.revoked)}
    return {"name": token.name} | asdict(token.grant) | times


def _when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
