"""Masks secrets in a text before it is stored. It needs no model.

A secret has one of the `shapes`, or `looks` like one and has one of the `ties` to one of the `names`.
Each pattern repeats possessively or within a bound, so masking takes linear time.
"""

from cen_core.language.secrets.names import named
from cen_core.language.secrets.shapes import shaped
from cen_core.language.secrets.values import MASK_OPENING

_PASSES = 4
"""A mask is shorter than its secret, and may bring another value within reach of a name."""


def mask_secrets(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the text with each secret replaced by "[masked KIND]", and the kinds that were found, each once.

    The kinds are "API key", "token", "private key", "password", "card number" and "wallet phrase". Masking a masked
    text changes nothing.
    """
    kinds: dict[str, None] = {}
    for _ in range(_PASSES):
        parts, copied = list[str](), 0
        for start, end, kind in sorted([*shaped(text), *named(text)], key=lambda each: (each.start, -each.end)):
            if start >= copied:
                parts += text[copied:start], f"{MASK_OPENING}{kind}]"
                kinds[kind] = None
            copied = max(copied, end)
        if not parts:
            break
        text = "".join(parts) + text[copied:]
    return text, tuple(kinds)
