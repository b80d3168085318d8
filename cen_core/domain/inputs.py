"""The types and limits of what callers pass in, checked in one place for the library, the tools and the command."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from datetime import date, datetime
from typing import Annotated, Any, Literal, NamedTuple, ParamSpec, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    validate_call,
)

from cen_core.domain.errors import InputError

MAX_CONTENT = 100_000
MAX_QUERY = 10_000
MAX_MESSAGES = 200
MAX_TOP_K = 100
MAX_NAME = 200
MAX_LIST = 100

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; give some text")
    return text


def _when(value: object) -> date:
    if isinstance(value, str):
        text = value.strip().upper()
        try:
            value = date.fromisoformat(text) if len(text) <= len("2026-04-02") else datetime.fromisoformat(text)
        except ValueError:
            value = None
    # The margin leaves room for arithmetic on the date, such as "ten years ago".
    if not isinstance(value, date) or not 1000 <= value.year <= 9000:
        raise ValueError("must be an ISO 8601 date or time, such as 2026-04-02 or 2026-04-02T10:00:00+08:00")
    return value


def _at_most(count: int) -> BeforeValidator:
    """Refuse a long list before its items are looked at, which pydantic's own limit does not."""

    def check(value: object) -> object:
        if isinstance(value, list | tuple) and len(value) > count:
            raise ValueError(f"may have at most {count} items")
        return value

    return BeforeValidator(check)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Content = Annotated[str, Field(max_length=MAX_CONTENT), AfterValidator(_not_blank)]
QueryText = Annotated[str, Field(max_length=MAX_QUERY)]
Phrase = Annotated[QueryText, AfterValidator(_not_blank)]
Name = Annotated[str, Field(max_length=MAX_NAME), AfterValidator(_not_blank)]
VaultName = Name
NameList = Annotated[Sequence[Name], Field(max_length=MAX_LIST), _at_most(MAX_LIST), BeforeValidator(_as_list)]
When = Annotated[date | str, PlainValidator(_when, json_schema_input_type=str)]
Share = Annotated[float, Field(ge=0, le=1)]
TopK = Annotated[int, Field(ge=1, le=MAX_TOP_K)]
Offset = Annotated[int, Field(ge=0)]
Budget = Annotated[int, Field(ge=1000, le=1_000_000)]
Keep = Literal["newer", "older", "both"]
IdPairs = Annotated[Sequence[tuple[Name, Name]], _at_most(MAX_LIST)]


class Turn(NamedTuple):
    """One turn of a recorded conversation. It may be of any length, and its time may be unknown."""

    content: str
    speaker: str | None = None
    time: datetime | None = None


class Message(BaseModel):
    """One turn of a conversation."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    content: Annotated[str, Field(max_length=MAX_CONTENT)]
    speaker: Name | None = None
    time: When | None = None


Messages = Annotated[Sequence[Message], Field(max_length=MAX_MESSAGES), _at_most(MAX_MESSAGES)]


def explain(error: ValidationError) -> str:
    """Return the first few faults, each with the name of its argument and without the value, which may be private."""
    faults = [
        f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg'].removeprefix('Value error, ')}."
        for fault in error.errors(include_input=False)[:5]
    ]
    return " ".join(faults)


def validated(method: Callable[_P, Awaitable[_R]]) -> Callable[_P, Coroutine[Any, Any, _R]]:
    """Check and convert the arguments of an async method by its annotations; a wrong one raises InputError."""
    first = [name for name, each in inspect.signature(method).parameters.items() if each.kind != each.KEYWORD_ONLY]
    checked: Callable[[], Callable[..., Awaitable[_R]]] = functools.cache(lambda: validate_call(method))

    @functools.wraps(method)
    async def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        if len(args) > len(first):
            raise TypeError("too many positional arguments")
        try:
            # By name, so that an error names the argument and not its position.
            return await checked()(args[0], **dict(zip(first[1:], args[1:], strict=False)), **kwargs)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    return call
