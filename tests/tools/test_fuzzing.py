"""Any arguments get a reply or a clear error, and never an internal one."""

import json
import random

import pytest

from cen_core import CenError
from cen_tools.toolbox import TOOLS, Toolbox

TEXTS = [
    *("", " ", "\x00", "at_", "at_é", "[", "[[1]]", '["a", null]', "{}", "null", "-1", "1e999", "NaN", "a" * 300),
    *(
        "boiler",
        "锅炉上周修过",
        "before 1001",
        "in 9999",
        "ten thousand years ago",
        "why? and what? 另外，呢",
        "\u202e",
    ),
    *("1000-01-01", "9000-12-31T23:59:59-23:59", "2026-02-30", "2026-01-01", "fact", "self", "prediction", "replaces"),
]
OTHERS = [
    None,
    True,
    0,
    -1,
    1,
    0.5,
    100,
    10**30,
    float("nan"),
    [],
    [None],
    [[]],
    {},
    {"content": 1},
    [{"content": "a b"}],
]
FITTING = {"string": TEXTS, "boolean": [True, False], "integer": [1, 3, 1000, 10**12], "number": [0, 0.5, 1]}


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
async def test_any_arguments_get_a_reply_or_a_clear_error(make_engine, tool):
    chance, toolbox = random.Random(tool.name), Toolbox(make_engine(judge="off", reranker="off"))
    ids = [(await toolbox.call("memory_safe_store", {"content": f"The boiler note {n}"}))["id"] for n in range(4)]

    def value(schema):
        if chance.random() < 0.1:
            return chance.choice([*TEXTS, *OTHERS])
        if schema["type"] == "array":
            return [value(schema["items"]) for _ in range(chance.randrange(3))]
        if schema["type"] == "object":
            return arguments(schema)
        return chance.choice(
            schema.get("enum") or FITTING[schema["type"]] + (ids * 3 if schema["type"] == "string" else [])
        )

    def arguments(schema):
        chosen = [name for name in schema["properties"] if name in schema.get("required", ()) or chance.random() < 0.2]
        return {name: value(schema["properties"][name]) for name in chosen}

    for _ in range(120 if len(tool.arguments) > 2 else 30):
        try:
            reply = await toolbox.call(tool.name, arguments(tool.schema(with_vault=False)))
        except CenError as error:
            reply = {"error": str(error)}
        assert json.loads(json.dumps(reply, allow_nan=False)) == reply
