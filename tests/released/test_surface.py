"""What programs are written against: the names that the manual shows.

After an addition, record it: `python tests/released/test_surface.py`.
"""

import dataclasses
import inspect
import re
from enum import Enum
from pathlib import Path
from typing import get_args, get_type_hints

import typer

import cen_core
from cen_server.cli import build
from cen_tools.toolbox import TOOLS

RECORDED, ROOT = Path(__file__).with_name("surface.txt"), Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "config" / "config.toml", *ROOT.glob("docs/*.md")]
MANUAL = "\n".join(
    [
        *(page.read_text(encoding="utf-8") for page in PAGES if page.name != "architecture.md"),
        *(tool.description for tool in TOOLS),
    ]
)
AS_CODE = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```.*?```|`[^`]*`", MANUAL))))


def replies(kind, path):
    if dataclasses.is_dataclass(kind):
        for name, hint in get_type_hints(kind).items():
            if name in AS_CODE:
                yield f"reply {path}.{name}"
                yield from replies(hint, f"{path}.{name}")
    for each in get_args(kind):
        yield from replies(each, path)


def shown_with(kind, method):
    """Return the words on the manual's lines that show a method being called, or name it as a tool's."""
    call = rf"\b{kind.__name__}\(" if method == "__init__" else rf"\b{kind.__name__.lower()}\.{method}\("
    as_tool = rf"|^\| `\w+` \| `{method}` \|" if kind is cen_core.Vault else ""
    return {
        word for line in MANUAL.splitlines() if re.search(call + as_tool, line) for word in re.findall(r"\w+", line)
    }


def library():
    for name in cen_core.__all__:
        yield f"python {name}"
        kind = getattr(cen_core, name)
        members = list(kind) if issubclass(kind, Enum) else getattr(kind, "model_fields", ())
        yield from (f"python {name}.{member}" for member in members)
        owns_methods = kind in (cen_core.Engine, cen_core.ModelHost, cen_core.Vault)
        for method, function in inspect.getmembers(kind, inspect.isfunction) if owns_methods else ():
            if words := shown_with(kind, method):
                signature = inspect.signature(function)
                yield f"python {name}.{method}"
                yield from replies(signature.return_annotation, method)
                for place, each in enumerate(signature.parameters.values()):
                    position = f" at {place}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
                    if place and (position or each.name in words):
                        yield f"python {name}.{method}({_parameter(each)}){position}"


def _parameter(parameter):
    return parameter.name + ("" if parameter.default is parameter.empty else f"={parameter.default}")


def arguments(path, schema):
    yield f"tool {path}: {schema['type']}"
    yield from (f"tool {path} = {value}" for value in schema.get("enum", ()))
    yield from (f"tool {path} requires {name}" for name in schema.get("required", ()))
    for name, each in (
        *schema.get("properties", {}).items(),
        *([("[]", schema["items"])] if "items" in schema else ()),
    ):
        yield from arguments(f"{path}.{name}", each)


def flags(command, path):
    yield f"command {path}"
    yield from (f"command {path} {flag}" for each in command.params for flag in (*each.opts, *each.secondary_opts))
    for name, child in getattr(command, "commands", {}).items():
        yield from flags(child, f"{path} {name}")


def surface():
    tools = (line for tool in TOOLS for line in arguments(tool.name, tool.schema(with_vault=True)))
    return {*library(), *tools, *flags(typer.main.get_command(build()), "cen-memory")}


def test_nothing_that_was_released_is_gone():
    assert set(RECORDED.read_text().splitlines()) - surface() == set()


def test_every_addition_is_recorded():
    assert surface() - set(RECORDED.read_text().splitlines()) == set()


if __name__ == "__main__":
    RECORDED.write_text("\n".join(sorted(surface() | set(RECORDED.read_text().splitlines()))) + "\n")
