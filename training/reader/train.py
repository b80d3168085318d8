"""Train an adapter: python -m training.reader.train {reader,arbiter,judge} OUTPUT"""

import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from training import adapting
from training.adapting import Recipe
from training.embedder import pairs
from training.judge.examples import Examples
from training.judge.pairs import LABELS, read_groups
from training.reader import examples, stories
from training.reader.clutter import cluttered
from training.reader.examples import COEXISTS, Example
from training.reader.stories import Story
from training.reader.threads import Thread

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
THREADS_FROM = 40
"""The rounds before this one take stories alone, and those from here on mostly threads."""
DRILL, THREAD_PARTS = 6, 40
OTHER_WORDS, FOR_EACH_ROUND = range(62, 73), 750
"""In these rounds the embedder's pairs replace half of the reader's examples. Later ones bring back its caution."""
CLUTTER_FROM, CLUTTERED, REMINDERS = 78, 450, 160
"""From this round on, so many questions also meet a messy turn, and so many of the embedder's pairs come again."""
REASONS_FROM, REASON_PARTS = 97, 7
"""Most threads leave a "why" unanswered. From this round on, those that answer it come often."""


def share_of(number: int, parts: int) -> tuple[list[Story], list[Story]]:
    """Return one round's stories and threads. In `parts` rounds each story comes once, and a drill more often."""
    thinning = 1 if number < THREADS_FROM else 3
    drawn: tuple[list[Story], list[Story]] = [], []
    for story in stories.everything():
        is_thread = story.source.startswith("threads")
        period = THREAD_PARTS if is_thread else thinning * (DRILL if "drills" in story.source else parts)
        if "reasons" in story.source:
            period = REASON_PARTS if number >= REASONS_FROM else 0
        is_due = period > 0 and (zlib.crc32(story.texts[-1].words.encode()) - number) % period == 0
        if is_due and not examples.is_held_out(story) and (number >= THREADS_FROM or not is_thread):
            drawn[is_thread].append(story)
    return drawn


def for_reader(number: int, chance: Random) -> list[Example]:
    """Texts that answer a question or speak to a claim, and most that do not; some amid other talk."""
    some, threads = share_of(number, 36)
    drawn = [each for story in some for each in examples.answers(story)]
    drawn += [each for story in some for each in examples.bears_on(story) if chance.random() < 0.5]
    drawn = [each for each in drawn if each.label or chance.random() < 0.65]
    strangers = [Example(one.first, other.second, 0) for one, other in _unrelated(drawn, 0.3, chance)]
    drawn = [_amid(each, chance.choice(drawn).second, chance) for each in drawn] + strangers
    if number in OTHER_WORDS:
        drawn = [*drawn[::2], *_in_other_words((number - OTHER_WORDS.start) * FOR_EACH_ROUND, FOR_EACH_ROUND, chance)]
        threads = threads[::2]
    drawn += (each for story in threads for each in Thread(story, chance).for_reader())
    if number >= CLUTTER_FROM:
        drawn += cluttered(chance.sample([each for each in drawn if each.label], CLUTTERED), chance)
        drawn += _in_other_words(-(number - CLUTTER_FROM + 2) * REMINDERS, REMINDERS, chance)
    return drawn


def _in_other_words(start: int, count: int, chance: Random) -> Iterator[Example]:
    """Yield requests with the memory that bears on each, and with another by the same writer."""
    every = [each for each in pairs.in_other_words() if not each.is_held_out]
    for place in Random(0).sample(range(len(every)), len(every))[start:][:count]:
        pair, other = every[place], every[(place + chance.choice([-1, 1]) * chance.randint(8, 300)) % len(every)]
        # A chat's message does not name its writer, whom a question may ask about.
        named = re.search(r"\b(?:has|does|did|is|was|can|will) ([A-Z][a-z]+)|([A-Z][a-z]+)'s\b", pair.request)
        name = named and pair.source == "chat-en" and (named[1] or named[2])
        speaker = f"{name}: " if name and name not in f"Who What Where How {pair.memory}" else ""
        yield Example(pair.request, speaker + pair.memory, 1)
        yield Example(pair.request, speaker + other.memory, 0)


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
    (some, threads), lines = share_of(number, 72), Examples()
    asked = [each for story in some for each in examples.overrides(story, chance)]
    claimed = [each for story in some for each in examples.stances(story, chance) if chance.random() < 0.4]
    plain = [lines.vary(pair, chance) for pair in chance.sample(lines.pairs, len(asked) // 4)]
    strangers = [
        Example(f"{one.first.partition(' || ')[0]} || {other.first.partition(' || ')[2]}", one.second, COEXISTS)
        for one, other in _unrelated(asked, 0.25, chance)
    ]
    strangers += [Example(other.first, one.second, COEXISTS) for one, other in _unrelated(claimed, 0.2, chance)]
    plain += chance.sample(read_groups([stories.FOLDER.with_name("pairs.txt")]), 20)
    drawn = [*asked, *claimed, *strangers, *(each for story in threads for each in Thread(story, chance).for_arbiter())]
    return [*drawn, *(Example(pair.new, pair.old, LABELS.index(pair.label)) for pair in plain)]


def for_judge(_: int, chance: Random) -> list[Example]:
    lines = Examples()
    varied = (lines.vary(pair, chance) for pair in chance.sample(lines.pairs, 800))
    return [Example(pair.new, pair.old, LABELS.index(pair.label)) for pair in varied]


JOBS: dict[str, tuple[Recipe, Callable[[int, Random], list[Example]], int]] = {
    "reader": (READER, for_reader, 111),
    "arbiter": (ARBITER, for_arbiter, 74),
    "judge": (ARBITER, for_judge, 24),
}
"""Each with the number of rounds that its shipped adapter had."""

if __name__ == "__main__":
    parser = adapting.options(__doc__, None, (6e-4, 1e-4))
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    recipe, draw, count = JOBS[given.job]
    rounds = range(*given.rounds or [count])
    adapting.fit(adapting.Adapted(recipe, given.start), draw, given.output, rounds, given.rates)
