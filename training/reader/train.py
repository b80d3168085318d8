"""Train an adapter: python -m training.reader.train {reader,arbiter,judge} OUTPUT"""

import argparse
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from training import adapting
from training.adapting import Recipe
from training.judge.examples import Examples
from training.judge.pairs import LABELS, read_groups
from training.reader import examples, stories
from training.reader.examples import COEXISTS, Example
from training.reader.stories import Story

READER = Recipe(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    rank=32,
    maps=r".*layer\.([2-9]|1[01])\..*(query|key|value|dense)",
    batch_tokens=1600,
)
ARBITER = Recipe(
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    rank=16,
    maps=r".*layer\.([3-9]|1[01])\..*(_proj|dense)|pooler\.dense",
    batch_tokens=720,
)
DRILL = 6
LAST_ROUND = 34


def share_of(number: int, parts: int) -> list[Story]:
    """Return one round's stories. In `parts` rounds each comes once, and a drill more often."""
    return [
        story
        for story in stories.everything()
        if not examples.is_held_out(story)
        and (zlib.crc32(story.texts[-1].words.encode()) - number) % (DRILL if "drills" in story.source else parts) == 0
    ]


def for_reader(number: int, chance: Random) -> list[Example]:
    """Texts that answer a question or speak to a claim, and most that do not; some amid other talk."""
    some = share_of(number, 36)
    drawn = [each for story in some for each in examples.answers(story)]
    drawn += [each for story in some for each in examples.bears_on(story) if chance.random() < 0.5]
    drawn = [each for each in drawn if each.label or chance.random() < 0.65]
    strangers = [Example(one.first, other.second, 0) for one, other in _unrelated(drawn, 0.3, chance)]
    return [_amid(each, chance.choice(drawn).second, chance) for each in drawn] + strangers


def _unrelated(drawn: list[Example], share: float, chance: Random) -> Iterator[tuple[Example, Example]]:
    """Yield examples with others by the same writer. In a vault, most of what is read is beside the point."""
    for place in chance.sample(range(len(drawn)), int(share * len(drawn))):
        yield drawn[place], drawn[(place + chance.choice([-1, 1]) * chance.randint(30, 60)) % len(drawn)]


def _amid(example: Example, other: str, chance: Random) -> Example:
    if chance.random() > 0.1 or other.isascii() != example.second.isascii():
        return example
    return example._replace(second=" ".join(chance.sample([example.second, other], 2)))


def for_arbiter(number: int, chance: Random) -> list[Example]:
    """Pairs under a question, claims, and some of the judge's one-line pairs, which teach plain changes cheaply."""
    some, lines = share_of(number, 72), Examples()
    asked = [each for story in some for each in examples.overrides(story, chance)]
    claimed = [each for story in some for each in examples.stances(story, chance) if chance.random() < 0.4]
    plain = [lines.vary(pair, chance) for pair in chance.sample(lines.pairs, len(asked) // 5)]
    strangers = [
        Example(f"{one.first.partition(' || ')[0]} || {other.first.partition(' || ')[2]}", one.second, COEXISTS)
        for one, other in _unrelated(asked, 0.25, chance)
    ]
    strangers += [Example(other.first, one.second, COEXISTS) for one, other in _unrelated(claimed, 0.2, chance)]
    drawn = [*asked, *claimed, *strangers]
    if number == LAST_ROUND:  # It dwells on the kinds that are still missed.
        drawn, plain = chance.sample(drawn, len(drawn) // 3), 2 * read_groups([stories.FOLDER.with_name("pairs.txt")])
    return [*drawn, *(Example(pair.new, pair.old, LABELS.index(pair.label)) for pair in plain)]


def for_judge(_: int, chance: Random) -> list[Example]:
    lines = Examples()
    varied = (lines.vary(pair, chance) for pair in chance.sample(lines.pairs, 800))
    return [Example(pair.new, pair.old, LABELS.index(pair.label)) for pair in varied]


JOBS: dict[str, tuple[Recipe, Callable[[int, Random], list[Example]]]] = {
    "reader": (READER, for_reader),
    "arbiter": (ARBITER, for_arbiter),
    "judge": (ARBITER, for_judge),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("output", type=Path)
    parser.add_argument("--start", type=Path, help="an adapter to continue from")
    parser.add_argument("--rounds", type=int, nargs=2, default=[0, LAST_ROUND + 1], help="the first round, and the end")
    parser.add_argument("--rates", type=float, nargs=2, default=[6e-4, 1e-4], help="the first and last learning rate")
    given = parser.parse_args()
    adapting.fit(*JOBS[given.job], given.output, start=given.start, rounds=range(*given.rounds), rates=given.rates)
