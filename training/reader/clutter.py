"""Messy turns from the tagger's data, which are beside the point of a story's questions, as most of a vault is."""

from collections.abc import Iterator, Sequence
from functools import cache
from random import Random

import numpy as np

from training.reader.examples import COEXISTS, Example
from training.reader.threads import embedded
from training.tagger import marked

_CHOICES = 8
"""The nearest of so many is taken. Among many more, it would often be an answer."""
_LONGEST = 240
_AMID = 0.4


def cluttered(examples: Sequence[Example], chance: Random) -> Iterator[Example]:
    """Yield each question with such a turn, and some with their own text beside it, so that no style means "no"."""
    for example, turn in zip(examples, _near([each.first for each in examples], chance, claims=False), strict=True):
        yield Example(example.first, turn, 0)
        if example.label and chance.random() < _AMID:
            yield example._replace(second=" ".join(chance.sample([example.second, turn], 2)))


def mismatched(changes: Sequence[Example], chance: Random) -> Iterator[Example]:
    """Yield each change with a claim of such a turn in place of one of its two texts, which then coexist."""
    for example, claim in zip(changes, _near([each.second for each in changes], chance, claims=True), strict=True):
        question, bar, _ = example.first.rpartition(" || ")
        if chance.random() < 0.5:
            yield Example(question + bar + claim, example.second, COEXISTS)
        else:
            yield Example(example.first, claim, COEXISTS)


def _near(some: Sequence[str], chance: Random, *, claims: bool) -> Iterator[str]:
    for words, vector in zip(some, embedded(some), strict=True):
        texts, vectors = _clutter(words.isascii(), claims)
        yield texts[max(chance.sample(range(len(texts)), _CHOICES), key=lambda place: vectors[place] @ vector)]


@cache
def _clutter(in_english: bool, claims: bool) -> tuple[list[str], np.ndarray]:
    said = [each for each in marked.everything() if each.speaker in ("user", "assistant", "note")]
    spans = ((each.text, span) for each in said for span in (each.spans if claims else [(0, None)]))
    every = (text[span[0] : span[1]] for text, span in spans)
    texts = sorted({each for each in every if each.isascii() == in_english and len(each.encode()) <= _LONGEST})
    return texts, embedded(texts)
