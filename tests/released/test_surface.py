"""What programs are written against. After an addition, record it: `python tests/released/test_surface.py`."""

import dataclasses
import inspect
from enum import Enum
from pathlib import Path
from typing import get_args, get_type_hints

import typer

import cen_core
from cen_server.cli import build
from cen_tools.toolbox import TOOLS

RECORDED = Path(__file__).with_name("surface.txt")
PUBLIC_METHODS = {
    cen_core.Engine: ("__init__", "vault", "warmup", "close"),
    cen_core.ModelHost: ("__init__", "close"),
    cen_core.Vault: [name for name in vars(cen_core.Vault) if not name.startswith("_")],
}


def replies(kind):
    if dataclasses.is_dataclass(kind):
        for name, hint in get_type_hints(kind).items():
            yield f"reply {kind.__name__}.{name}"
            yield from replies(hint)
    for each in get_args(kind):
        yield from replies(each)


def library():
    for name in cen_core.__all__:
        yield f"python {name}"
        kind = getattr(cen_core, name)
        members = list(kind) if issubclass(kind, Enum) else getattr(kind, "model_fields", ())
        yield from (f"python {name}.{member}" for member in members)
        for method in PUBLIC_METHODS.get(kind, ()):
            signature = inspect.signature(getattr(kind, method))
            yield from replies(signature.return_annotation)
            for place, each in enumerate(signature.parameters.values()):
                position = f" at {place}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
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
