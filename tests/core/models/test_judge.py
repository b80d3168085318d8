from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cen_core.domain.settings import Settings
from cen_core.models.files import fetch
from cen_core.models.hardware import Hardware, can_pack_halves
from cen_core.models.judge import ADAPTER, MAX_TOKENS, Judge, Network

LABELS = ("restates", "coexists", "replaces")


@pytest.fixture(scope="module")
def folder() -> Path:
    return fetch(Settings().judge)


@pytest.fixture(scope="module")
def judge(folder: Path) -> Judge:
    return Judge(folder, Hardware())


def label(judge: Judge, old: str, new: str) -> str:
    return LABELS[judge.compare([(new, old)])[0].argmax()]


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
def test_a_changed_fact_replaces_the_old_one(judge: Judge, old: str, new: str) -> None:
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
def test_look_alikes_coexist(judge: Judge, old: str, new: str) -> None:
    assert label(judge, old, new) == "coexists"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("My dentist is Dr. Okafor", "Dr. Okafor is my dentist"),
        ("I am allergic to peanuts", "我对花生过敏"),
        ("Long day. We finally signed the lease, and the office opens in May.", "The office opens in May"),
    ],
)
def test_a_paraphrase_a_translation_or_a_part_restates(judge: Judge, old: str, new: str) -> None:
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
def test_i_is_the_speaker_or_else_the_user(judge: Judge, old: str, new: str, expected: str) -> None:
    assert label(judge, old, new) == expected


def test_the_probabilities_are_those_of_transformers_with_the_same_weights(judge: Judge, folder: Path) -> None:
    pairs = [("The shed is green now. " * 60, "The shed is red."), ("会议改到周三 🎉", "ＡＰＩ 会议在周二"), ("a", "b")]
    oracle = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    weights, adapter = oracle.state_dict(), {key: tensor.float() for key, tensor in load_file(ADAPTER).items()}
    for key, tensor in adapter.items():
        name, _, part = key.rpartition(".")
        if part == "up":
            weights[f"{name}.weight"] += tensor @ adapter[f"{name}.down"]
        elif part != "down":
            weights[key].copy_(tensor)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    with torch.inference_mode():
        inputs = [tokenizer(*pair, truncation=True, max_length=MAX_TOKENS, return_tensors="pt") for pair in pairs]
        expected = torch.cat([oracle(**row).logits for row in inputs]).softmax(-1).numpy()
    np.testing.assert_allclose(judge.compare(pairs), expected, rtol=1e-3)


def test_no_pairs_give_no_rows(judge: Judge) -> None:
    assert judge.compare([]).shape == (0, 3)


def test_empty_and_huge_texts_get_probabilities(judge: Judge) -> None:
    probabilities = judge.compare([("", ""), ("word " * 20_000, "字" * 20_000)])
    assert probabilities.dtype == np.float32
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize(("dtype", "error"), [(torch.bfloat16, 0.03), (torch.float16, 0.002)])
def test_half_precision_gives_nearly_the_same_probabilities(judge: Judge, folder: Path, dtype, error) -> None:
    if dtype == torch.float16 and not can_pack_halves():
        pytest.skip("this processor has no products with float16 matrices")
    pairs = [("It is green", "It is red")]
    np.testing.assert_allclose(Judge(folder, Hardware("cpu", dtype)).compare(pairs), judge.compare(pairs), atol=error)


def test_every_step_runs_on_the_device(folder: Path) -> None:
    # The meta device holds no data, but like a GPU it refuses to compute with a tensor that was left on the CPU.
    logits = Network(folder, Hardware("meta"), load_file(ADAPTER)).logits([[1, 9, 2], [1, 2]])
    assert (logits.device.type, logits.shape) == ("meta", (2, 3))


def test_a_folder_without_the_model_raises(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError):
        Judge(tmp_path, Hardware())
