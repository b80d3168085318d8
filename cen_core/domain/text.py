"""A text in its normal form, without the traces of the program that saved it, safe to show, or cut to a size."""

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


# Colour codes, control characters, and halves of a character, which chat exports hold where a reply was cut off.
_NOT_TEXT = r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff]"


def plain(text: str) -> str:
    """Return the text without the traces of the program that saved it, so that it is the same from any."""
    return normalize("NFC", legible(text).replace("\r\n", "\n")).strip()


def legible(text: str) -> str:
    """Return the text without colour codes and control characters."""
    return re.sub(_NOT_TEXT, "", text).replace("\xa0", " ")


def literal(text: str) -> str:
    """Return one line of Markdown that shows the text as it is."""
    text = re.sub(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]", r"\\\g<0>", " ".join(visible(text).split()))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", text)


def visible(text: str) -> str:
    """Return the text without control characters: XML cannot hold them, and a terminal would obey them."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", text)


def clip(text: str, size: int) -> str:
    """Return as much of the text's beginning as fits in `size` bytes of UTF-8."""
    return text[:size].encode()[:size].decode(errors="ignore")
