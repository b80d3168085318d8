import numpy as np
import pytest

from cen_core.domain.settings import Role
from cen_core.models.jobs import Job

LABELS = ("restates", "coexists", "replaces")


@pytest.fixture
def judge(models):
    return lambda *pairs: models.submit(Job(Role.JUDGE, pairs)).result().rows


def label(judge, old, new):
    return LABELS[judge((new, old))[0].argmax()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The printer is at 192.0.2.10", "The printer is at 192.0.2.44"),
        ("Ana cycles to work", "Ana quit cycling"),
        ("I live in Berlin", "I moved to Lisbon"),
        ("I moved to Lisbon", "I live in Berlin"),
        ("我住在杭州", "我搬到成都了"),
        ("The review is on Tuesday", "评审改到周四了"),
    ],
)
def test_a_changed_fact_replaces_the_old_one(judge, old, new):
    assert label(judge, old, new) == "replaces"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Run 7 took 41 s", "Run 8 took 58 s"),
        ("修好了登录页的超时", "修好了订单页的分页"),
        ("Billing uses Redis for locks", "Billing uses Kafka for events"),
        ("Mira is an engineer at Orchard", "Mira runs Orchard's book club"),
        ("I like jazz", "I like hiking"),
    ],
)
def test_look_alikes_coexist(judge, old, new):
    assert label(judge, old, new) == "coexists"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("My dentist is Dr. Okafor", "Dr. Okafor is my dentist"),
        ("I am allergic to peanuts", "我对花生过敏"),
        ("Long day. We finally signed the lease, and the office opens in May.", "The office opens in May"),
    ],
)
def test_a_paraphrase_a_translation_or_a_part_restates(judge, old, new):
    assert label(judge, old, new) == "restates"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Ann: I live in Oslo", "Bob: I live in Rome", "coexists"),
        ("Ann: I live in Oslo", "Ann: I moved to Rome", "replaces"),
        ("Ann lives in Oslo", "Ann: I moved to Rome", "replaces"),
        ("Bob lives in Oslo", "Ann: I moved to Rome", "coexists"),
        ("User lives in Oslo", "I moved to Rome", "replaces"),
        ("Ann lives in Oslo", "I moved to Rome", "coexists"),
        ("Ann: I live in Oslo", "Ann lives in Oslo", "restates"),
        ("Ann: I live in Oslo", "Bob lives in Oslo", "coexists"),
        ("小王: 我住在杭州", "小李: 我住在成都", "coexists"),
        ("小王住在杭州", "小王: 我搬到成都了", "replaces"),
        ("用户住在杭州", "我搬到成都了", "replaces"),
    ],
)
def test_i_is_the_speaker_or_else_the_user(judge, old, new, expected):
    assert label(judge, old, new) == expected


def test_empty_and_huge_texts_get_probabilities(judge):
    probabilities = judge(("", ""), ("word " * 20_000, "字" * 20_000))
    assert probabilities.dtype == np.float32
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
