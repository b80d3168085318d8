"""What the two networks learn from a story: whether a text answers, and what a later text does to an earlier one."""

import zlib
from collections.abc import Iterator
from itertools import combinations
from random import Random
from typing import NamedTuple

from cen_core.models.judging import against_claim, under_question
from training.reader.stories import Story, Text

RESTATES, COEXISTS, REPLACES = range(3)
HELD_OUT_PERCENT = 4


class Example(NamedTuple):
    """Two texts and their class. For a model with one output, the class is 1 or 0."""

    first: str
    second: str
    label: int


def is_held_out(story: Story) -> bool:
    return zlib.crc32(story.texts[0].words.encode()) % 100 < HELD_OUT_PERCENT


def spoken(text: Text) -> str:
    return text.words if text.speaker in ("user", "assistant", "note") else f"{text.speaker}: {text.words}"


def answers(story: Story) -> Iterator[Example]:
    """Yield each question with each text."""
    for question in story.questions:
        for number, text in enumerate(story.texts):
            yield Example(question.words, spoken(text), int(number in question.answers))


def bears_on(story: Story) -> Iterator[Example]:
    """Yield each claim with each text, which speaks to it if it is for or against it."""
    for claim in story.claims:
        for number, text in enumerate(story.texts):
            yield Example(claim.words, spoken(text), int(number in claim.supporting | claim.opposing))


def overrides(story: Story, chance: Random) -> Iterator[Example]:
    """Yield pairs of texts under a question: those that both answer, and some of which only one does."""
    texts = [spoken(text) for text in story.texts]
    changed = {pair for question in story.questions for pair in question.overrides}
    for question in story.questions:
        for pair in combinations(range(len(texts)), 2):
            answering = len(question.answers.intersection(pair))
            label = REPLACES if pair in question.overrides else RESTATES if pair in question.agreements else COEXISTS
            # A pair that clashes under another question teaches that the question decides. The reader keeps most
            # of those from the judge, and many of them would make it doubt plain changes.
            share = 0.12 if answering and pair in changed else 0.08 if pair[0] in question.answers else 0.02 * answering
            if answering == 2 or chance.random() < share:
                yield Example(*under_question(question.words, texts[pair[1]], texts[pair[0]]), label)


def stances(story: Story, chance: Random) -> Iterator[Example]:
    """Yield texts against the claims, with no question."""
    for claim in story.claims:
        for number, text in enumerate(story.texts):
            label = RESTATES if number in claim.supporting else REPLACES if number in claim.opposing else COEXISTS
            if label != COEXISTS or chance.random() < 0.5:
                yield Example(*against_claim(spoken(text), claim.words), label)
