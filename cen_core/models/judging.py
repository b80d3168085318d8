"""What the judge's answers mean. The name and the thresholds belong to the shipped adapter, and change with it.

Its model card, in `training/judge`, says how the thresholds were chosen.
"""

from typing import NamedTuple

MODEL = "judge-1"
"""Raise the number with a better adapter: what an earlier one decided is then looked at again."""

SURE = 0.97
UNSURE = 0.2
UNSURE_OF_TURNS = 0.5
AGREES = 0.5


class Odds(NamedTuple):
    """The probabilities of what a newer statement does to an older one."""

    restates: float
    coexists: float
    replaces: float
