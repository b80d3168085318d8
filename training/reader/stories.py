"""Read the stories in `data/stories`. Given files, check them and print their counts."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).parent / "data" / "stories"


@dataclass(frozen=True)
class Text:
    speaker: str
    words: str


@dataclass(frozen=True)
class Question:
    words: str
    #: Chains hold side by side. In a chain each stage overrides those before it; the texts of a stage agree.
    chains: list[list[list[int]]]

    @property
    def answers(self) -> set[int]:
        return {text for chain in self.chains for stage in chain for text in stage}

    @property
    def overrides(self) -> set[tuple[int, int]]:
        """Pairs of an earlier text and a later one that overrides it."""
        return {
            (old, new)
            for chain in self.chains
            for place, stage in enumerate(chain)
            for later in chain[place + 1 :]
            for old in stage
            for new in later
        }

    @property
    def agreements(self) -> set[tuple[int, int]]:
        return {(a, b) for chain in self.chains for stage in chain for a in stage for b in stage if a < b}


@dataclass(frozen=True)
class Claim:
    words: str
    supporting: set[int]
    opposing: set[int]


@dataclass
class Story:
    """Texts are numbered from 0 here, and from 1 in the files."""

    language: str
    source: str
    texts: list[Text] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)

    def add(self, line: str) -> None:
        if text := re.fullmatch(r"(\d+) ([^:]{1,30}): (.+)", line):
            if int(text[1]) != len(self.texts) + 1:
                raise ValueError("texts are numbered 1, 2, 3")
            self.texts.append(Text(text[2], text[3].replace("\\n", "\n")))
        elif labelled := re.fullmatch(r"([?!]) (.+) \| (.+)", line):
            mark, words, label = labelled.groups()
            (self._add_question if mark == "?" else self._add_claim)(words, "" if label == "-" else label)
        else:
            raise ValueError("not a text, a question or a claim")

    def _add_question(self, words: str, label: str) -> None:
        chains = [
            [[self._text(number) for number in stage.split("=")] for stage in chain.split(">")]
            for chain in label.split("+")
            if label
        ]
        question = Question(words, chains)
        if any(old >= new for old, new in question.overrides):
            raise ValueError("only a later text can override")
        self.questions.append(question)

    def _add_claim(self, words: str, label: str) -> None:
        if not re.fullmatch(r"([+-]\d+ ?)*", label):
            raise ValueError("a stance is +N or -N")
        supporting, opposing = ({self._text(s[1:]) for s in label.split() if s[0] == sign} for sign in "+-")
        self.claims.append(Claim(words, supporting, opposing))

    def _text(self, number: str) -> int:
        if not 1 <= int(number) <= len(self.texts):
            raise ValueError(f"there is no text {number}")
        return int(number) - 1


def read(path: Path) -> Iterator[Story]:
    """Yield the stories of a file. Raises ValueError, with the line, for one that is malformed."""
    for block in re.split(r"\n\s*\n", path.read_text(encoding="utf-8").strip()):
        head, *lines = map(str.strip, block.splitlines())
        if head not in ("story en", "story zh", "story mixed"):
            raise ValueError(f"{path.name}: a story starts with its language: {head}")
        story = Story(head.removeprefix("story "), path.stem)
        for line in lines:
            try:
                story.add(line)
            except ValueError as error:
                raise ValueError(f"{path.name}: {error}: {line}") from error
        yield story


def everything() -> list[Story]:
    return [story for path in sorted(FOLDER.glob("*.txt")) for story in read(path)]


if __name__ == "__main__":
    stories = [story for name in sys.argv[1:] for story in read(Path(name))] or everything()
    questions = [question for story in stories for question in story.questions]
    print(f"{len(stories)} stories {dict(Counter(story.language for story in stories))}")
    print(f"{sum(len(story.claims) for story in stories)} claims, {len(questions)} questions:")
    print(f"  {sum(bool(question.overrides) for question in questions)} with an override")
    print(f"  {sum(len(q.answers) > 1 and not q.overrides for q in questions)} where several texts all hold")
    print(f"  {sum(not question.chains for question in questions)} that nothing answers")
