"""How many results a question gets. The models are scripted, so a failure here is not theirs."""

import pytest

from cen_core.domain.claims import Intent
from cen_core.retrieval.request import LONGEST_LIST, USUAL_COUNT
from tests.core.scripted import Scripted

ALL, ONE = "Which parcels came, in all?", "Which parcel came?"


@pytest.fixture
def vault(make_engine):
    scripted = Scripted()
    scripted.sorts["in all"], scripted.beside_the_point = Intent.LIST, ("never",)
    return make_engine(scripted).vault()


async def say(vault, wording, count):
    """Return the ids of so many turns, which are days apart and so are no copies."""
    turns = [
        {"content": wording.format(each), "time": f"2025-{1 + each // 20:02}-{1 + each % 20:02}"}
        for each in range(count)
    ]
    return set((await vault.record_turns(turns)).ids)


def ids(found):
    return [each.id for each in found.results]


async def test_a_list_has_every_item_once_and_past_the_best_few_nothing_else(vault):
    items = await say(vault, "A parcel came from shop {}", 12)
    await say(vault, "Parcel {} never came", 6)
    found = await vault.retrieve(ALL)
    assert (sorted(each for each in ids(found) if each in items), found.next_offset) == (sorted(items), None)
    assert set(ids(found)[USUAL_COUNT:]) <= items
    assert len(ids(await vault.retrieve(ONE))) <= USUAL_COUNT


async def test_a_list_past_the_limit_says_so_and_goes_on(vault):
    items = await say(vault, "A parcel came from shop {}", LONGEST_LIST + 8)
    first = await vault.retrieve(ALL)
    rest = await vault.retrieve(ALL, offset=first.next_offset)
    assert (first.next_offset, rest.next_offset) == (LONGEST_LIST, None)
    assert sorted(ids(first) + ids(rest)) == sorted(items)


async def test_top_k_cuts_a_list_and_the_reply_says_so(vault):
    await say(vault, "A parcel came from shop {}", 9)
    found = await vault.retrieve(ALL, top_k=4)
    assert (len(found.results), found.next_offset) == (4, 4)


async def test_with_the_answer_found_little_that_is_beside_the_point_comes_unless_top_k_asks_for_it(vault):
    (answer,) = await say(vault, "A parcel came from shop {}", 1)
    await say(vault, "Parcel {} never came", 8)
    found = ids(await vault.retrieve(ONE))
    assert (found[0], len(found)) == (answer, 3)
    assert len(ids(await vault.retrieve(ONE, top_k=5))) == 5
