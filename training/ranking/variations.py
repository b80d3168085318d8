"""Further vaults made from the recall sets, for situations that the sets themselves lack."""

import random
import re

from cen_core.language.tokens import terms

_FOREIGN = 40


def detached(row: dict, seed: int) -> dict:
    """Return the vault with a third of its sessions cut into standalone memories, so that both sorts compete."""
    sessions = sorted({turn["session"] for turn in row["turns"] if "session" in turn})
    loose = set(random.Random(seed).sample(sessions, len(sessions) // 3))
    turns = [turn | {"session": None} if turn.get("session") in loose else turn for turn in row["turns"]]
    return row | {"turns": turns}


def with_foreign_questions(row: dict, other: dict) -> dict:
    """Return the vault with another's questions, put to its own speakers. It answers none of them."""
    ours, theirs = (
        sorted({turn["speaker"].split()[0] for turn in each["turns"] if "speaker" in turn}) for each in (row, other)
    )
    names = dict(zip(theirs, ours, strict=False))
    questions = [
        each | {"question": re.sub(r"[A-Za-z]+", lambda word: names.get(word[0], word[0]), each["question"])}
        for each in other["questions"]
        if each["evidence"]
    ]
    return row | {"questions": [each | {"evidence": [], "kind": "foreign"} for each in questions[:_FOREIGN]]}


def small(row: dict, seed: int) -> list[dict]:
    """Return two vaults of a few memories for one of the questions: one with its evidence, and one without."""
    chance = random.Random(seed)
    question = chance.choice([each for each in row["questions"] if each["evidence"]])
    others = [turn for turn in row["turns"] if turn["id"] not in question["evidence"]]
    chance.shuffle(others)
    if seed % 2:  # Look-alikes: those that share one word with the question come first.
        asked = set(terms(question["question"]))
        others.sort(key=lambda turn: len(asked.intersection(terms(turn["text"]))) != 1)
    noise = [turn["id"] for turn in others[: chance.choice([1, 2, 4, 10, 30])]]

    def vault(kept: list[str], evidence: list[str]) -> dict:
        turns = [turn | {"session": None} for turn in row["turns"] if turn["id"] in kept]
        return {"turns": turns, "questions": [question | {"evidence": evidence, "kind": "small"}]}

    return [vault([*noise, *question["evidence"]], question["evidence"]), vault(noise, [])]
