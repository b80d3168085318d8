"""A tool is a method of `Vault`, with the words that tell a model when and how to call it."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from cen_core.vault import Vault

DEFAULT_BYTES = 8000
FEWEST_BYTES, MOST_BYTES = 1000, 1_000_000

_BUDGET = {"type": "integer", "minimum": FEWEST_BYTES, "maximum": MOST_BYTES, "default": DEFAULT_BYTES}
_VAULT = {"type": "string", "description": "Whose memory: an agent's or a project's. Omit for the default."}
_KEPT = ("type", "enum", "items", "properties", "required", "minimum", "maximum")


@dataclass(frozen=True, kw_only=True)
class Tool:
    """Only the `arguments` that are described are offered. `max_bytes` may be among them for any method."""

    name: str
    title: str
    description: str
    method: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    read_only: bool = False
    destructive: bool = False
    idempotent: bool = False

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(getattr(Vault, self.method)).parameters

    @cached_property
    def properties(self) -> dict[str, dict[str, Any]]:
        return {name: self._property(name) | {"description": text} for name, text in self.arguments.items()}

    @cached_property
    def required(self) -> list[str]:
        return [name for name, each in self.parameters.items() if name in self.arguments and each.default is each.empty]

    def schema(self, *, with_vault: bool) -> dict[str, Any]:
        """Return the JSON schema of the arguments: flat, since several hosts refuse references and unions."""
        schema = {"type": "object", "properties": self.properties | ({"vault": _VAULT} if with_vault else {})}
        return schema | ({"required": self.required} if self.required else {})

    def _property(self, name: str) -> dict[str, Any]:
        if (parameter := self.parameters.get(name)) is None:
            return _BUDGET
        schema = TypeAdapter(parameter.annotation).json_schema()
        flat = _flatten(schema, schema.get("$defs", {}))
        has_default = parameter.default is not parameter.empty and parameter.default
        return flat | ({"default": parameter.default} if has_default else {})


def _flatten(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _flatten(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return _flatten(next(each for each in schema["anyOf"] if each.get("type") != "null"), definitions)
    flat = {key: schema[key] for key in _KEPT if key in schema}
    if "items" in flat:
        flat["items"] = _flatten(flat["items"], definitions)
    if "properties" in flat:
        flat["properties"] = {name: _flatten(each, definitions) for name, each in flat["properties"].items()}
    return flat
