"""What ships for each default model, in `shipped/`: a graph without weights, its blueprint, and perhaps an adapter.

`training/export.py` writes the first two.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from cen_core.domain.settings import Role

SHIPPED = Path(__file__).with_name("shipped")
_CONFIGURATION = ("config.json", "modules.json", "1_Pooling/config.json", "sentence_bert_config.json")


class Blueprint(NamedTuple):
    """Which published model a graph was made from, and what running it takes."""

    name: str
    revision: str
    files: list[str]
    configuration: dict[str, Any]
    identity: str
    vocabulary: int
    """Equal for models that cut a text into the same pieces."""
    special_tokens: list[int]
    """Those of a pair: before it, between its texts, and after it."""
    max_tokens: int
    weights: list[str]
    """The holes in the graph. `weights.py` explains their names."""

    @classmethod
    def of(cls, role: Role) -> "Blueprint":
        return cls(**json.loads((SHIPPED / f"{role.base}.json").read_bytes()))

    def fits(self, folder: Path) -> bool:
        """Return whether the graph computes the model in this folder."""
        return configuration(folder) == self.configuration and all((folder / name).exists() for name in self.files)


def configuration(folder: Path) -> dict[str, Any]:
    """Return the files that say what a model computes, by name."""
    names = (*_CONFIGURATION, "config_sentence_transformers.json")
    return {name: json.loads((folder / name).read_bytes()) for name in names if (folder / name).exists()}
