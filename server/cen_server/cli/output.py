"""What the commands print: results on standard output, and what went wrong on standard error."""

import json
import sys
from typing import Any


def printable(text: str) -> str:
    """Return a memory's text with nothing in it that a terminal would obey."""
    return "".join(each if each.isprintable() else " " if each.isspace() else ascii(each)[1:-1] for each in text)


def print_json(data: object) -> None:
    print(json.dumps(data, ensure_ascii=False, indent=2))


def warn(message: object) -> None:
    print(f"cen-memory: {printable(str(message))}", file=sys.stderr)


def show(reply: object, as_json: bool) -> dict[str, Any]:
    """Print the reply as JSON and return nothing, or else return it for the caller to print. Tell of a degraded one."""
    from cen_tools.replies import render

    data = render(reply)
    if as_json:
        print_json(data)
    elif "degraded" in data:
        warn(data["degraded"])
    return {} if as_json else data
