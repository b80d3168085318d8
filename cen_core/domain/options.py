"""What a user chooses about an import or an export."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from enum import StrEnum
from typing import TypeVar

from cen_core.domain.errors import InputError

_E = TypeVar("_E", bound=StrEnum)


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    MARKDOWN = "markdown"
    GRAPHML = "graphml"


class Format(StrEnum):
    CHATGPT = "chatgpt"
    CLAUDE = "claude"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    WHATSAPP = "whatsapp"
    TELEGRAM = "telegram"
    SLACK = "slack"
    SERVER_MEMORY = "server-memory"
    MEM0 = "mem0"
    MEMORY_SERVICE = "mcp-memory-service"
    NOTES = "notes"
    CSV = "csv"
    JSON_ROWS = "json"
    SQLITE = "sqlite"
    OWN = "cen-memory"


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """How to read. What is left out is recognised from the file."""

    format: Format | None = None
    encoding: str = "utf-8-sig"
    zone: tzinfo = UTC
    """The zone of times that name none."""
    date_order: DateOrder | None = None
    speakers: Mapping[str, str] = field(default_factory=dict)
    """A new name for a speaker, such as {"user": "Lorry"}."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column of a table that has a role, such as {"content": "body"}."""
    table: str | None = None
    query: str | None = None


def choice(options: type[_E], given: str, argument: str) -> _E:
    """Return the option of this name, in any case. Raise InputError if there is none."""
    try:
        return options(given.lower())
    except ValueError:
        raise InputError(f"`{argument}`: must be one of {', '.join(options)}.") from None
