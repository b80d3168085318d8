"""The tools that a server offers, and a call to one of them."""

import json
from collections.abc import Mapping
from typing import Any, Protocol

from cen_core.domain.errors import InputError
from cen_core.domain.inputs import MAX_MESSAGES
from cen_core.engine import Engine
from cen_tools import memory, mind
from cen_tools.replies import Json, render
from cen_tools.tool import DEFAULT_BYTES, FEWEST_BYTES, MOST_BYTES, Tool

TOOLS = (memory.STORE, memory.VERIFY, memory.RETRIEVE, memory.STATS, memory.AFTER_TURN, memory.FORGET, *mind.TOOLS)


class Permit(Protocol):
    """What a caller may do."""

    @property
    def sole_vault(self) -> str | None:
        """The vault that a call means when it names none, if the caller has just one."""

    def __call__(self, vault: str, writes: bool) -> None:
        """Raise CenError if the caller may not."""


class Toolbox:
    """The tools that the settings pick. With `locked`, they reach that vault alone."""

    def __init__(self, engine: Engine, locked: str | None = None) -> None:
        self.engine, self.locked = engine, locked
        every = {tool.name: tool for tool in TOOLS}
        if unknown := [name for name in engine.settings.tools if name not in every]:
            raise InputError(f"The setting `tools` names {', '.join(unknown)}. The tools are {', '.join(every)}.")
        self.tools = {name: every[name] for name in engine.settings.tools or every}

    async def call(self, name: str, arguments: Mapping[str, Any], permit: Permit | None = None) -> Json:
        """Return the tool's reply. Raise CenError, with a message for the calling model, if there is none."""
        if (tool := self.tools.get(name)) is None:
            raise InputError(f"There is no tool of that name. The tools are {', '.join(self.tools)}.")
        given = {key: value for key, value in arguments.items() if value is not None}
        vault_name = self.vault_name(given.pop("vault", None), permit)
        vault = self.engine.vault(vault_name)
        if permit:
            permit(vault_name, not tool.read_only)
        given = _read(tool, given)
        budget = _budget(given.get("max_bytes", DEFAULT_BYTES))
        reply = await getattr(vault, tool.method)(**{key: given[key] for key in given if key in tool.parameters})
        # A method that takes the budget has kept to it, and knows best what may be cut.
        return render(reply, None if "max_bytes" in tool.parameters else budget, given.get("query", ""))

    def vault_name(self, given: str | None, permit: Permit | None = None) -> str:
        """Return the vault that a call means."""
        if self.locked is not None and given not in (None, "", self.locked):
            raise InputError("`vault`: this server is locked to one vault. Leave the argument out.")
        return self.locked or given or (permit and permit.sole_vault) or self.engine.settings.vault


def _read(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments as they were meant: some hosts send a list as JSON text, and "" for what is absent."""
    if unknown := [key[:40] for key in given if key not in tool.arguments]:
        raise InputError(
            f"`{unknown[0]}`: is no argument of {tool.name}, which takes {', '.join(tool.arguments) or 'none'}."
        )
    read = {key: value for key, value in given.items() if value != "" or key in tool.required}
    for key, value in read.items():
        schema = tool.properties[key]
        if schema.get("type") == "array":
            read[key] = _as_list(value, of_messages=schema["items"].get("type") == "object")
    return read


def _as_list(value: Any, *, of_messages: bool) -> Any:
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):  # It only looks like a list, as the tag "[draft]" does.
            value = [value]
    items = value if isinstance(value, list) else [value]
    return list(map(_as_message, items)) if of_messages and len(items) <= MAX_MESSAGES else items


def _as_message(item: Any) -> Any:
    """A model may give the text alone, or say `role` as chat APIs do."""
    if isinstance(item, dict) and "speaker" not in item:
        return {"speaker" if key == "role" else key: value for key, value in item.items()}
    return {"content": item} if isinstance(item, str) else item


def _budget(value: object) -> int:
    text = str(value).removesuffix(".0")
    if not (text.isdecimal() and len(text) < 10 and FEWEST_BYTES <= int(text) <= MOST_BYTES):
        raise InputError(f"`max_bytes`: must be a whole number from {FEWEST_BYTES} to {MOST_BYTES}.")
    return int(text)
