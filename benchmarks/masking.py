"""How many secrets masking leaves, and how many other texts it alters.

    python -m benchmarks.masking [SET...]

A set has lines of {text, secret?}, or is a recall set, whose turns are taken to hold no secret. With none it takes the
three in `benchmarks/data/secrets`. Their values are invented, and are packed lest a scanner take them for leaks.
"""

import sys
from pathlib import Path

from benchmarks import sets
from cen_core.language.secrets import mask_secrets

OWN = Path(__file__).parent / "data" / "secrets"


def measure(rows: list[dict]) -> str:
    cases = [case for row in rows for case in row.get("turns", [row])]
    leaked = [each["secret"][-8:] in mask_secrets(each["text"])[0] for each in cases if "secret" in each]
    damaged = [mask_secrets(each["text"])[0] != each["text"] for each in cases if "secret" not in each]
    return f"leaked {sum(leaked)} of {len(leaked)}, damaged {sum(damaged)} of {len(damaged)}"


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(OWN.iterdir()):
        print(f"{path.name}: {measure(sets.read(path))}")
