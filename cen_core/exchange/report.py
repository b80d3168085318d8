"""What an import did or, in a dry run, would do."""

from dataclasses import dataclass, field

from cen_core.exchange.found import Skip, plain

_EXAMPLES = 5


@dataclass(slots=True)
class Skipped:
    count: int = 0
    faulty: bool = False
    """Whether the file is to blame."""
    places: list[str] = field(default_factory=list)
    """The first few."""


@dataclass(slots=True)
class Report:
    dry_run: bool = False
    formats: dict[str, int] = field(default_factory=dict)
    """How many files of each were read."""
    added: int = 0
    known: int = 0
    """Memories that the vault already had."""
    relations: int = 0
    """Edges and, from our own export, judgements and retractions."""
    masked: int = 0
    """Memories in which a secret was masked."""
    skipped: dict[str, Skipped] = field(default_factory=dict)
    """By reason."""
    notices: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """One for each file that could not be read to its end. What came before that place is imported."""

    def skip(self, skip: Skip, file: str = "") -> None:
        skipped = self.skipped.setdefault(skip.reason, Skipped(faulty=skip.faulty))
        skipped.count += 1
        if (skip.where or skip.faulty) and len(skipped.places) < _EXAMPLES:
            skipped.places.append(plain(", ".join(filter(None, (file, skip.where)))))
