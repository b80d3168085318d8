"""What an import or a sync did."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Skipped:
    count: int = 0
    faulty: bool = False
    """Whether the file is to blame."""
    places: list[str] = field(default_factory=list)
    """The first few."""


@dataclass(slots=True)
class Imported:
    """What an import did or, in a dry run, would do."""

    dry_run: bool = False
    formats: dict[str, int] = field(default_factory=dict)
    """How many files of each were read."""
    added: int = 0
    known: int = 0
    """Memories that the vault already had."""
    outdated: int = 0
    """Memories from an earlier import of the same notes, which no longer hold them."""
    relations: int = 0
    """Edges and, from our own export, judgements and retractions."""
    masked: int = 0
    """Memories in which a secret was masked."""
    skipped: dict[str, Skipped] = field(default_factory=dict)
    """By reason."""
    notices: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """One for each file that could not be read to its end. What came before that place is imported.

    There is one too if nothing could be imported.
    """


@dataclass(slots=True)
class Synced:
    """What a round did, in records. `waiting` counts the bundles that are not whole yet, or await another."""

    received: int = 0
    sent: int = 0
    erased: int = 0
    waiting: int = 0
    others: int = 0
    """How many other writers the folder has runs of."""
    refused: list[str] = field(default_factory=list)
    """Bundles that were sealed with the right key, but hold malformed or forged records."""

    def refusals(self) -> list[str]:
        return [f"{path} holds malformed or forged records. Remove it." for path in self.refused]
