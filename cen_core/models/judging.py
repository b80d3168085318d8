"""What the judge's answers mean. The name and the thresholds belong to the shipped adapter, and change with it.

Its model card, in `training/judge`, says how the thresholds were chosen.
"""

from typing import NamedTuple

MODEL = "judge-2"
"""Raise the number with a better adapter: what an earlier one decided is then looked at again."""

SURE = 0.97
UNSURE = 0.2
UNSURE_OF_TURNS = 0.5
AGREES = 0.5
_SECOND = 0.5
"""The weight of the arbiter's word on the way in."""

ANSWERS = 0.3
MAY_ANSWER = 0.2
"""From these probabilities of the reader's, a text is taken to answer a question, or is not ruled out."""
OVERRIDES = 0.3
OVERRIDES_AGAIN = 0.25
"""Under a question. Less is asked of a pair that was also found to clash on the way in."""
SUPPORTS = 0.5
OPPOSES = 0.3
OPPOSES_FIRMLY = 0.4


class Odds(NamedTuple):
    """The probabilities of what a newer statement does to an older one."""

    restates: float
    coexists: float
    replaces: float

    def seconded(self, second: "Odds") -> "Odds":
        """Return these odds of the judge's, mixed with the arbiter's."""
        mixed = [own ** (1 - _SECOND) * other**_SECOND for own, other in zip(self, second, strict=True)]
        return Odds(*(each / sum(mixed) for each in mixed))
