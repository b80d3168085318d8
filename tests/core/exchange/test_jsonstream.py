import json
import random

import pytest

from cen_core.domain.errors import InputError
from cen_core.exchange import jsonstream
from cen_core.exchange.sources import Source


def read(path, text):
    path.write_text(text, encoding="utf-8")
    return jsonstream.objects(Source.of_file(path), "utf-8")


def value(chance, depth=0):
    leaves = [None, True, chance.random() * 1e9, chance.randrange(10**12), 'é"\\😀 ]' * chance.randrange(40)]
    if depth > 2 or chance.random() < 0.5:
        return chance.choice(leaves)
    values = [value(chance, depth + 1) for _ in range(chance.randrange(4))]
    return chance.choice([values, {f"k{number}": each for number, each in enumerate(values)}])


def test_it_reads_what_the_standard_parser_does_wherever_the_buffer_ends(tmp_path, monkeypatch):
    chance = random.Random(1)
    for _ in range(200):
        monkeypatch.setattr(jsonstream, "_CHUNK", chance.randrange(1, 200))
        items = [{"value": value(chance)} for _ in range(chance.randrange(6))]
        envelope = {"before": value(chance), "results": items, "after": value(chance)}
        text = json.dumps(envelope, indent=chance.choice([None, 2]), ensure_ascii=chance.random() < 0.5)
        found = [each.fields for each in read(tmp_path / "a.json", text)]
        assert found == [*items, envelope | {"results": len(items)}]


def test_a_file_that_is_cut_off_gives_its_whole_items_and_then_the_place(tmp_path):
    found = read(tmp_path / "a.json", '[{"a": 1},\n{"a": "unfini')
    assert next(found).fields == {"a": 1}
    with pytest.raises(InputError, match=r"line 2, in item 2.*cut off"):
        next(found)


def test_an_item_past_the_limit_is_refused_without_being_held(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonstream, "MAX_PIECE", 300_000)
    with pytest.raises(InputError, match="Item 1 is longer than the limit"):
        list(read(tmp_path / "a.json", json.dumps([{"a": "x" * 2_000_000}])))
