import pytest

from cen_core import Settings
from cen_core.domain.atom import CLOSING, OPENING
from cen_core.domain.inputs import MAX_CONTENT
from cen_core.writing.intake import admit, admit_paced

KEY = "-----BEGIN PRIVATE KEY-----\n" + ("QUJD" * 16 + "\n") * 100 + "-----END PRIVATE KEY-----"


def filler(length):
    return ("so it goes " * (length // 11 + 1))[: length - 1] + " "


@pytest.mark.parametrize(
    ("hidden", "before_the_cut"),
    [("my password is hunter2222.", 16), (KEY, 3000), (KEY, 35), (f"{OPENING} hunter2222 again {CLOSING}", 20)],
    ids=["password", "middle of a key", "start of a key", "injected"],
)
async def test_a_text_that_is_read_in_pieces_hides_what_lies_across_a_cut(hidden, before_the_cut):
    text = f"{filler(MAX_CONTENT - before_the_cut)}{hidden} {filler(2 * MAX_CONTENT)}"
    admission = await admit_paced(text, Settings())
    assert admission == admit(text, Settings())
    assert "hunter2222" not in admission.text
    assert "QUJD" not in admission.text


async def test_a_forbidden_topic_refuses_the_whole_text_though_its_words_are_in_different_pieces():
    text = f"My medical {filler(2 * MAX_CONTENT)} records"
    assert "forbids its topic" in (await admit_paced(text, Settings(never_store=["medical records"]))).refusal
