"""What the models' answers mean. The name and the numbers belong to the shipped adapters, and change with them.

The model cards, in `training/judge` and `training/reader`, say how they were chosen.
"""

import math
from typing import NamedTuple

MODEL = "judge-2"
"""Raise the number with a better adapter: what an earlier one decided is then looked at again."""

SURE = 0.97
NEARLY_SURE = 0.9
UNSURE = 0.2
UNSURE_OF_TURNS = 0.5
AGREES = 0.7
ARBITER_SURE = 0.85
"""Of the pairs that the arbiter decides alone. It retires nothing but a task."""
CLOSES = 0.75
"""From here, words that the tagger takes for "done" or "dropped" close a task."""
_ARBITER_ALONE = 0.89
_SECOND = 0.35
"""The weight of the arbiter's word on the way in."""
_NO_WORD = 1.0
"""What its logit of a change loses where the two texts share no word."""

ANSWERS = 0.3
MAY_ANSWER = 0.2
"""From these probabilities of the reader's, a text is taken to answer a question, or is not ruled out."""
AN_ITEM = 0.15
"""From here it is given with a list, where one that is missed costs more than one too many."""
OVERRIDES = 0.5
OVERRIDES_AGAIN = 0.25
REPLY_OVERRIDES = 0.7
"""Under a question. Less is asked of a pair that also clashed on the way in, and more of the assistant's word."""
VOTES_AGAIN = 0.85
"""From here, what was found on the way in has a vote under a question too."""
OUTDATES = 0.7
"""From here, a one-line fact that the judge was nearly sure of is withheld."""
SUPPORTS = 0.7
OPPOSES = 0.22
OPPOSES_ALONE = 0.75
"""Of a text and a claim. To call a claim false that nothing earlier supports takes more."""
_OF_ARBITER, _OF_READER, _OF_WORDS, _BIAS = 0.6, 0.6, 1.5, -1.56
_READ_ENOUGH = 2.5
"""From this logit on, a text is to the point, and being more so makes it no likelier to be a change."""


class Odds(NamedTuple):
    """The probabilities of what a newer statement does to an older one."""

    restates: float
    coexists: float
    replaces: float

    @property
    def is_finding(self) -> bool:
        return self.replaces >= UNSURE or self.restates >= AGREES

    def seconded(self, second: "Odds") -> "Odds":
        """Return these odds of the judge's, mixed with the arbiter's. Both must see an agreement."""
        mixed = [own ** (1 - _SECOND) * other**_SECOND for own, other in zip(self, second, strict=True)]
        restates, replaces = min(self.restates, second.restates), mixed[-1] / sum(mixed)
        return Odds(restates, max(1 - restates - replaces, 0), replaces)

    def with_no_word_in_common(self) -> "Odds":
        """Return these odds of the arbiter's for such a pair, where it is too soon sure. A doubt remains one."""
        replaces = max(sigmoid(logit(self.replaces) - _NO_WORD), min(self.replaces, UNSURE_OF_TURNS))
        return Odds(self.restates, 1 - self.restates - replaces, replaces)

    def raised_by(self, arbiter: "Odds") -> "Odds":
        """Return the arbiter's odds where it is sure of a change and these are not, but too low to retire anything."""
        replaces = min(arbiter.replaces, _ARBITER_ALONE)
        return Odds(0, 1 - replaces, replaces) if replaces >= max(ARBITER_SURE, self.replaces) else self


def under_question(question: str, later: str, earlier: str) -> tuple[str, str]:
    """Return the arbiter's pair for what a later text does to an earlier one's answer."""
    return f"{question} || {later}", earlier


def against_claim(text: str, claim: str) -> tuple[str, str]:
    """Return the arbiter's pair for a text's stance. Unlike two statements, these agree if the claim says less."""
    return text, f"Claim: {claim}"


def weighed(probability: float, read: float, shared: float, of_judge: float | None = None) -> float:
    """Return the arbiter's probability, given the reader's logit for a text and its share of the question's words.

    The arbiter takes a side on many a text that is beside the point, and those two tell which they are. Where the
    judge has a word on the pair, that counts as much as the arbiter's.
    """
    votes = [logit(each) for each in (probability, of_judge) if each is not None]
    return sigmoid(_OF_ARBITER * sum(votes) + _OF_READER * min(read, _READ_ENOUGH) + _OF_WORDS * shared + _BIAS)


def sigmoid(value: float) -> float:
    return 1 / (1 + math.exp(-value))


def logit(probability: float) -> float:
    """Return the log odds, kept finite at 0 and 1."""
    return math.log((probability + 0.01) / (1.01 - probability))
