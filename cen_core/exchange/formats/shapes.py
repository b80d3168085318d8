"""What the readers of JSON share: objects checked against a shape, so that one bad object is skipped and no more."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from cen_core.domain.clock import DAY
from cen_core.domain.inputs import explain
from cen_core.domain.options import Options
from cen_core.exchange.dates import read_time
from cen_core.exchange.found import Found, Skip
from cen_core.exchange.jsonstream import JsonObject

Objects = Iterable[JsonObject | Skip]


def bare(name: str) -> str:
    return name.lower().replace("_", "")


def _time(value: object, info: ValidationInfo) -> float | None:
    assert isinstance(info.context, Options)
    return read_time(value, info.context.zone, info.context.date_order)


def _deadline(value: object, info: ValidationInfo) -> float | None:
    """A day with no time of day holds to its end."""
    time = _time(value, info)
    return time + DAY - 1e-3 if time and isinstance(value, str) and ":" not in value and not value.isdigit() else time


def _labels(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


Time = Annotated[float | None, PlainValidator(_time)]
Deadline = Annotated[float | None, PlainValidator(_deadline)]
Labels = Annotated[tuple[str, ...], BeforeValidator(_labels)]


class Shape(BaseModel):
    """The fields that we use of an object. Others are ignored, a null is absent, and `a_name` is also `aName`."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True, alias_generator=bare)

    @model_validator(mode="before")
    @classmethod
    def _plain(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {bare(name): value for name, value in fields.items() if value is not None}


_S = TypeVar("_S", bound=Shape)


def each(objects: Objects, shape: type[_S], read: Callable[[_S], Iterable[Found]], options: Options) -> Iterator[Found]:
    """Yield what `read` finds in each object of that shape, and a `Skip` for any other."""
    for found in objects:
        if isinstance(found, Skip):
            yield found
            continue
        try:
            shaped = shape.model_validate(found.fields, context=options)
        except ValidationError as error:
            yield Skip("an item that cannot be read", f"{found.where}: {explain(error)}", faulty=True)
        else:
            for part in read(shaped):
                yield replace(part, where=found.where) if isinstance(part, Skip) and part.faulty else part


def branch(leaf: str, parents: dict[str, str | None]) -> list[str]:
    """Return the path from the root of a tree of edits and retries to a leaf."""
    path: dict[str, None] = {}
    node: str | None = leaf
    while node in parents and node not in path:
        path[node] = None
        node = parents[node]
    return list(reversed(path))
