"""What the two networks learn from a thread. Of what is beside the point they get the nearest, as in a vault."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations
from random import Random

import numpy as np

from cen_core.domain.settings import Role, Settings
from cen_core.models.judging import against_claim, under_question
from cen_core.models.loaded import Loaded
from training.reader.examples import COEXISTS, REPLACES, RESTATES, Example, spoken
from training.reader.stories import Story

_NOISE = 0.04
"""It is added to the cosines, so that the very nearest are not the only ones."""


class Thread:
    def __init__(self, story: Story, chance: Random) -> None:
        self._story, self._chance = story, chance
        self._texts = [spoken(text) for text in story.texts]
        every = [*self._texts, *(each.words for each in (*story.questions, *story.claims))]
        self._vectors = dict(zip(every, embedded(every), strict=True))
        self._changes = {pair for question in story.questions for pair in question.overrides}
        self._repeats = {pair for question in story.questions for pair in question.agreements}

    def for_reader(self) -> Iterator[Example]:
        """Yield questions and claims, each with the texts that speak to it and some that do not."""
        asked = [(each.words, each.answers) for each in self._story.questions]
        claimed = [(each.words, each.supporting | each.opposing) for each in self._story.claims]
        for words, bearing in [*asked, *self._some(claimed, 3)]:
            others = [number for number in range(len(self._texts)) if number not in bearing]
            for number in [*bearing, *self._nearest(words, others, 2), *self._some(others, 1)]:
                yield Example(words, self._amid(number, others), int(number in bearing))

    def for_arbiter(self) -> Iterator[Example]:
        yield from self._plain()
        yield from self._some(self._under_questions(), 9)
        yield from self._some(self._stances(), 9)

    def _plain(self) -> Iterator[Example]:
        texts = self._texts
        others = [pair for pair in combinations(range(len(texts)), 2) if pair not in self._changes | self._repeats]
        others.sort(key=lambda pair: -self._nearness(texts[pair[0]], pair[1]))
        for pairs, label in ((self._changes, REPLACES), (self._repeats - self._changes, RESTATES)):
            yield from (Example(texts[new], texts[old], label) for old, new in sorted(pairs))
        yield from (Example(texts[new], texts[old], COEXISTS) for old, new in [*others[:7], *self._some(others[7:], 2)])

    def _under_questions(self) -> Iterator[Example]:
        for question in self._story.questions:
            pairs = list(combinations(sorted(question.answers), 2))
            for old in self._some(sorted(question.answers), 1):
                later = [new for new in range(old + 1, len(self._texts)) if new not in question.answers]
                pairs += (
                    (old, new) for new in self._nearest(question.words, later, 1) if (old, new) not in self._repeats
                )
            for pair in pairs:
                label = (
                    REPLACES if pair in question.overrides else RESTATES if pair in question.agreements else COEXISTS
                )
                others = [number for number in range(len(self._texts)) if number not in {*question.answers, *pair}]
                earlier, later = (self._amid(number, others) for number in pair)
                yield Example(*under_question(question.words, later, earlier), label)

    def _stances(self) -> Iterator[Example]:
        for claim in self._story.claims:
            labels = dict.fromkeys(sorted(claim.supporting), RESTATES) | dict.fromkeys(sorted(claim.opposing), REPLACES)
            others = [number for number in range(len(self._texts)) if number not in labels]
            for number, label in (labels | dict.fromkeys(self._nearest(claim.words, others, 1), COEXISTS)).items():
                yield Example(*against_claim(self._amid(number, others), claim.words), label)

    def _amid(self, number: int, others: Collection[int]) -> str:
        """Return a text, now and then in one breath with others that are beside the point."""
        is_turn = self._story.texts[number].speaker == "user"
        turns = [each for each in others if each != number and self._story.texts[each].speaker == "user"]
        parts = [number, *self._some(turns, self._chance.choice([0, 0, 0, 0, 0, 0, 1, 2]) * is_turn)]
        self._chance.shuffle(parts)
        joint = self._chance.choice(
            [". ", ", ", ". also "] if self._texts[number].isascii() else ["。", "，", "。对了"]
        )
        return joint.join(self._texts[each] for each in parts)

    def _nearest(self, words: str, numbers: Iterable[int], count: int) -> list[int]:
        return sorted(numbers, key=lambda number: -self._nearness(words, number))[:count]

    def _nearness(self, words: str, number: int) -> float:
        return np.dot(self._vectors[words], self._vectors[self._texts[number]]) + self._chance.gauss(0, _NOISE)

    def _some(self, among: Iterable, count: int) -> list:
        every = list(among)
        return self._chance.sample(every, min(count, len(every)))


def embedded(texts: Sequence[str]) -> np.ndarray:
    return np.asarray(_embedder().run([("document", each) for each in texts], bool))


@cache
def _embedder() -> Loaded:
    return Loaded(Role.EMBEDDER, Settings())
