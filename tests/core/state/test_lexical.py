import math
import random

import pytest
from rank_bm25 import BM25Okapi

from cen_core.language.tokens import terms
from cen_core.state.lexical import Bm25


class Oracle(BM25Okapi):
    """rank-bm25, with the idf that stays positive."""

    def _calc_idf(self, holding):
        self.idf = {term: math.log(1 + (self.corpus_size - n + 0.5) / (n + 0.5)) for term, n in holding.items()}


@pytest.mark.parametrize("size", [2, 40, 1500])
def test_scores_equal_those_of_rank_bm25_while_the_index_grows(size):
    chance = random.Random(size)
    words = [f"w{number}" for number in range(300)]
    texts = [
        chance.choices(words, [1 / (rank + 1) for rank in range(300)], k=chance.randint(1, 30)) for _ in range(size)
    ]
    index = Bm25()
    for start in range(0, size, 400):
        for text in texts[start : start + 400]:
            index.add(text)
        oracle = Oracle(texts[: start + 400], k1=1.5, b=0.75)
        query = [*chance.sample(words[:40], 4), "unseen"]
        assert index.scores(index.find(query))[:-1] == pytest.approx(oracle.get_scores(query))


def indexed(*texts):
    index = Bm25()
    for text in texts:
        index.add(text.split())
    return index


def test_it_tells_which_rows_hold_which_term():
    index = indexed("a a b", "b", "c")
    assert index.held(index.find(["a", "b"])).tolist() == [[1, 0, 0, 0], [1, 1, 0, 0]]


def test_a_common_term_can_be_left_out():
    assert indexed("common rare", "common", "common").find(["common", "rare"], commonest=2).rows.tolist() == [0]


def test_a_name_that_many_hold_still_leads_to_the_text_that_opens_with_it():
    index = indexed("oslo is a city", "we all went to oslo", "they all went to oslo")
    assert index.rare("oslo", 2) == (3, [], [0])
    assert index.rare("oslo", 3) == (3, [0, 1, 2], [0])


def test_the_best_rows_come_in_order_and_before_an_end():
    index = indexed("a x y", "b", "a b", "a b b")
    assert index.best(["a", "b"], 2) == [3, 2]
    assert index.best(["a", "b"], 5, end=2) == [1, 0]


def test_identifiers_are_terms_whole_and_in_parts():
    assert set(terms("getusername user name")) <= set(terms("getUserName"))
    assert {"src/app.py", "src", "app", "py"} <= set(terms("src/app.py"))


def test_inflections_meet():
    assert terms("she went running") == terms("goes runs")


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("周五要提交报销单据", "报销单据"),
        ("备份放在D盘", "备份"),
        ("备份放在D盘", "D盘"),
        ("我养了一只猫", "猫"),
        ("ＡＰＩ的版本是二", "api"),
        ("We met at the café", "cafe"),
        ("We met at the cafe", "café"),
        ("Встреча в Москве", "москве"),
        ("明日はカレーを食べます", "カレー"),
        ("서울에서 회의가 있습니다", "서울"),
        ("Invoice INV-204 is paid", "inv-204"),
    ],
)
async def test_any_script_is_found_by_keyword_alone(plain_vault, text, query):
    await plain_vault.store("The garden needs water")
    await plain_vault.store(text)
    assert [each.content for each in (await plain_vault.retrieve(query)).results] == [text]


@pytest.mark.parametrize("query", ["can't", "src/app.py", "INV-204", "NOT", '"', "'", "*", "a OR", "(", "\\", "🎉"])
async def test_odd_queries_are_no_error(vault, query):
    await vault.store("I can't open src/app.py for INV-204")
    assert 0 <= (await vault.retrieve(query)).answerable <= 1
