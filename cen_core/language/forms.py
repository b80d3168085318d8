"""Unicode's normal forms, in linear time."""

import re
import unicodedata
from typing import Literal

# Every combining mark is among these, and no word has 30 in a row.
_MANY_MARKS = r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){30})"


def normalize(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """As `unicodedata.normalize`, which takes quadratic time to sort a run of marks: a long run is taken in pieces."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in re.split(_MANY_MARKS, text))
