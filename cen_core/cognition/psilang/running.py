"""Runs a program, all of it or none."""

import inspect
from dataclasses import dataclass, field
from typing import Any

from cen_core.cognition.edges import Learned
from cen_core.cognition.observe import Observed
from cen_core.cognition.psilang.syntax import Call, Name, Value, parse
from cen_core.cognition.psilang.verbs import VERBS, Outcome, Verbs
from cen_core.domain.atom import is_id
from cen_core.domain.errors import InputError, ModelError
from cen_core.domain.pacing import paced
from cen_core.domain.replies import Stored
from cen_core.writing.writer import Writer

_WORDS = ("kind", "relation")
"""The arguments whose value may stand without quotes."""


@dataclass(frozen=True, kw_only=True)
class Step:
    """One call, with the reply of the tool that does the same."""

    line: int
    verb: str
    name: str | None = None
    ids: list[str] = field(metadata={"always": True})
    stored: Stored | None = None
    edges: list[Learned] = field(default_factory=list)
    observed: Observed | None = None
    strengths: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Ran:
    calls: int
    steps: list[Step]


async def run(writer: Writer, program: str) -> Ran:
    """Return what each call did. If one fails, write nothing and raise InputError or ModelError with its place."""
    statements = parse(program)
    if not statements:
        raise InputError('`program`: has no statement. One is, for instance, learn("The backup runs at two").')
    async with writer.transaction() as writes:
        machine = _Machine(Verbs(writes))
        async for name, call in paced(statements):
            await machine.call(call, name)
    view = await writer.view()
    steps = [
        Step(line=call.place.line, verb=call.verb, name=name, ids=outcome.ids, **outcome.report(view))
        for call, name, outcome in machine.done
    ]
    return Ran(calls=len(steps), steps=steps)


class _Machine:
    def __init__(self, verbs: Verbs) -> None:
        self._verbs = verbs
        self._names: dict[str, list[str]] = {}
        self.done: list[tuple[Call, str | None, Outcome]] = []

    async def call(self, call: Call, name: str | None = None) -> list[str]:
        if call.verb not in VERBS:
            raise call.place.error(f"there is no such verb. The verbs are {', '.join(VERBS)}.")
        verb = getattr(self._verbs, call.verb)
        arguments = {key: await self._value(value, key) for key, value in _bind(call, verb).items()}
        try:
            outcome = await verb(**arguments)
        except InputError as error:
            raise call.place.error(f"{call.verb}: {error}") from None
        except ModelError as error:
            raise ModelError(str(call.place.error(f"{call.verb}: {error}."))) from error
        self.done.append((call, name, outcome))
        if name:
            self._names[name] = outcome.ids
        return list(outcome.ids)

    async def _value(self, value: Value, key: str) -> Any:
        match value:
            case Call():
                return await self.call(value)
            case list():
                items = [await self._value(each, key) for each in value]
                return [each for item in items for each in (item if isinstance(item, list) else [item])]
            case Name(text=text) if key in _WORDS or is_id(text):
                return text
            case Name(text=text) if text in self._names:
                return self._names[text]
            case Name():
                raise value.place.error("no earlier statement has this name. A text needs quotes.")
        return value


def _bind(call: Call, verb: Any) -> dict[str, Value]:
    parameters = inspect.signature(verb).parameters
    free = [name for name, each in parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    usage = f"{call.verb} takes {', '.join(name if name in free else f'{name}=' for name in parameters)}."
    bound: dict[str, Value] = {}
    for key, value in call.arguments:
        name = key.text if key else next((each for each in free if each not in bound), None)
        if name is None or name not in parameters or name in bound:
            fault = "there are too many arguments" if key is None else "this argument is unknown, or given twice"
            raise (key or call).place.error(f"{fault}: {usage}")
        bound[name] = value
    if missing := [name for name, each in parameters.items() if each.default is each.empty and name not in bound]:
        raise call.place.error(f"`{missing[0]}` is missing: {usage}")
    return bound
