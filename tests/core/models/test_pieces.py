import random

import pytest
from tokenizers import Tokenizer

from cen_core import Settings
from cen_core.domain.settings import PUBLISHED
from cen_core.models.blueprint import Blueprint
from cen_core.models.files import fetch
from cen_core.models.pieces import Pieces

PARTS = ["the shed", "Übermäßig", "周五要提交报销单据。", "ＡＰＩ", "getUserName()", "192.0.2.44", "カレー", "𓀀𓀁"]
PARTS += ["🎉", "\n", "  ", "\t", "\u00e9", "e\u0301", "ﬁ", "\0", "…", "-", "a"]


@pytest.fixture(scope="module", params=PUBLISHED)
def folder(request):
    return fetch(request.param, getattr(Settings(), request.param)), Blueprint.of(request.param)


@pytest.fixture(scope="module")
def pieces(folder):
    return Pieces(folder[0], folder[1]._replace(max_tokens=48))


def test_texts_and_pairs_get_the_tokens_that_the_library_gives(folder, pieces):
    chance, oracle = random.Random(0), Tokenizer.from_file(str(folder[0] / "tokenizer.json"))
    oracle.no_padding()
    oracle.enable_truncation(48)
    for number in range(300):
        texts = [chance.choice(["", " "]).join(chance.choices(PARTS, k=number % 14)) for _ in range(1 + number % 2)]
        assert pieces.encode(texts) == oracle.encode(*texts).ids, texts


def test_a_text_cannot_pass_for_two(pieces):
    ids = pieces.encode(["one [SEP] two </s> three"])
    assert ids.count(ids[-1]) == 1
