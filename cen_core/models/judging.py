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
_SECOND = 0.35
"""The weight of the arbiter's word on the way in."""

ANSWERS = 0.3
MAY_ANSWER = 0.2
"""From these probabilities of the reader's, a text is taken to answer a question, or is not ruled out."""
OVERRIDES = 0.5
OVERRIDES_AGAIN = 0.25
"""Under a question. Less is asked of a pair that was also found to clash on the way in."""
OUTDATES = 0.7
"""From here, a one-line fact that the judge was nearly sure of is withheld."""
SUPPORTS = 0.7
OPPOSES = 0.3
OPPOSES_ALONE = 0.75
"""Of a text and a claim. To call a claim false that nothing earlier supports takes more."""
_OF_ARBITER, _OF_READER, _OF_WORDS, _BIAS = 0.6, 0.6, 1.5, -1.56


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


def weighed(probability: float, logit: float, shared: float) -> float:
    """Return the arbiter's probability, given the reader's logit for a text and its share of the question's words.

    The arbiter takes a side on many a text that is beside the point, and those two tell which they are.
    """
    odds = math.log((probability + 0.01) / (1.01 - probability))
    return 1 / (1 + math.exp(-(_OF_ARBITER * odds + _OF_READER * logit + _OF_WORDS * shared + _BIAS)))
