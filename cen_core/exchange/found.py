"""What a reader finds in a file."""

from dataclasses import dataclass

from cen_core.domain.atom import Kind, digest
from cen_core.domain.records import Record
from cen_core.domain.text import plain


@dataclass(frozen=True, slots=True, kw_only=True)
class Saying:
    """A turn or a fact. Its texts are made `plain`."""

    key: tuple[object, ...]
    """What tells it from other sayings of the same text, in this file and in any later export."""
    content: str
    kind: Kind = Kind.FACT
    speaker: str | None = None
    time: float | None = None
    session: str | None = None
    source: str | None = None
    tags: tuple[str, ...] = ()
    expires: float | None = None
    about: str | None = None
    blocks: tuple[str, ...] = ()
    """The parts of a reply, if it has several. A hook may have recorded some before the log had all."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "content", plain(self.content))
        object.__setattr__(self, "tags", tuple(dict.fromkeys(filter(None, map(plain, self.tags)))))
        for name in ("speaker", "session", "source"):
            object.__setattr__(self, name, plain(getattr(self, name) or "") or None)

    @property
    def id(self) -> str:
        """The id of its mention. It is made before any mask or new name, so a second import adds nothing."""
        return digest(self.key, " ".join(self.content.split()), size=15)


@dataclass(frozen=True, slots=True)
class Tie:
    """A labelled edge between two sayings."""

    source: Saying
    target: Saying
    relation: str


@dataclass(frozen=True, slots=True)
class Skip:
    """Something that is left out. `faulty` says that the file is to blame, so that the user should look at it."""

    reason: str
    where: str = ""
    faulty: bool = False


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the user should know about a file."""

    text: str


Found = Saying | Tie | Skip | Notice | Record
