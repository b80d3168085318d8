"""The kinds of array that the engine passes around, and the choice of the best rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

NONE = -1
"""The row that stands for no row."""


def best(rows: Rows, scores: Array, count: int) -> Rows:
    """Return the `count` rows with the highest scores, in no order."""
    return rows if len(rows) <= count else rows[scores.argpartition(-count)[-count:]]


def ranked(rows: Rows, scores: Array, count: int) -> list[int]:
    """Return the `count` rows with the highest scores, the best first."""
    places = best(np.arange(len(rows)), scores, count)
    ordered: list[int] = rows[places[np.argsort(-scores[places], kind="stable")]].tolist()
    return ordered
