"""Messy turns from the tagger's data, which are beside the point of a story's questions, as most of a vault is."""

from collections.abc import Iterator, Sequence
from functools import cache
from random import Random

import numpy as np

from training.reader.examples import Example
from training.reader.threads import embedded
from training.tagger import marked

_CHOICES = 8
"""The nearest of so many is taken. Among many more, it would often be an answer."""
_LONGEST = 240
_AMID = 0.4


def cluttered(examples: Sequence[Example], chance: Random) -> Iterator[Example]:
    """Yield each question with such a turn, and some with their own text beside it, so that no style means "no"."""
    for example, vector in zip(examples, embedded([each.first for each in examples]), strict=True):
        texts, vectors = _turns(example.second.isascii())
        turn = texts[max(chance.sample(range(len(texts)), _CHOICES), key=lambda place: vectors[place] @ vector)]
        yield Example(example.first, turn, 0)
        if example.label and chance.random() < _AMID:
            yield example._replace(second=" ".join(chance.sample([example.second, turn], 2)))


@cache
def _turns(in_english: bool) -> tuple[list[str], np.ndarray]:
    said = (each.text for each in marked.everything() if each.speaker in ("user", "assistant", "note"))
    texts = sorted({each for each in said if each.isascii() == in_english and len(each.encode()) <= _LONGEST})
    return texts, embedded(texts)
