import json
import random

import pytest

from cen_server.hosts.jsonedit import parse, put

GAPS = ["", " ", "\n\t", ' // a "note", with } and ,\n', " /* { */ "]


def written(chance, value):
    def gap():
        return chance.choice(GAPS)

    if not isinstance(value, dict):
        return json.dumps(value)
    members = [
        f"{gap()}{json.dumps(name)}{gap()}:{gap()}{written(chance, each)}{gap()}" for name, each in value.items()
    ]
    return "{" + ",".join(members) + chance.choice(["", ","] if members else [""]) + gap() + "}"


def test_one_member_changes_and_every_comment_outside_it_stays():
    chance = random.Random(1)
    for _ in range(500):
        servers = dict.fromkeys(chance.sample(["a", "ours", "z"], chance.randrange(4)), "http://a/*b*/,}")
        values = dict(chance.sample([("servers", servers), ("other", {"ours": [1]})], chance.randrange(3)))
        text, entry = written(chance, values), {"args": ["serve"]}
        added = put(text, ("servers", "ours"), entry)
        assert parse(added, comments=True) == values | {"servers": values.get("servers", {}) | {"ours": entry}}
        others = {name: each for name, each in values.get("servers", {}).items() if name != "ours"}
        for before in (added, text) if "servers" in values else (added,):
            assert parse(put(before, ("servers", "ours"), None), comments=True) == values | {"servers": others}
        assert added.count("note") == text.count("note")


@pytest.mark.parametrize(
    "text", ['{\r\n\t"servers": {\r\n\t\t"a": 1.10\r\n\t}\r\n}', '{"servers": {}}', '{"servers":{"a":1}}']
)
def test_adding_and_removing_leaves_the_very_same_text(text):
    assert put(put(text, ("servers", "ours"), {"a": [1]}), ("servers", "ours"), None) == text
