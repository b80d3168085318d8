"""The records that make up a vault's log, and their stored form. Only a mention holds text; the others hold ids."""

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from cen_core.domain.atom import Atom, Derivation, Kind, Mention, Origin, Recorded
from cen_core.domain.claims import Span, State


class Relation(StrEnum):
    """What a newer statement does to an older one."""

    REPLACES = "replaces"
    SUPERSEDES = "supersedes"  # As sure as `replaces`, but the older text is a turn or holds other facts: it stays.
    CONTRADICTS = "contradicts"  # An open conflict.
    COEXISTS = "coexists"
    RESTATES = "restates"


class Author(StrEnum):
    """Who made a judgement, in rising order of authority."""

    JUDGE = "judge"
    LLM = "llm"
    RULE = "rule"
    CALLER = "caller"

    @property
    def rank(self) -> int:
        return list(Author).index(self)


class Clash(StrEnum):
    """How two statements conflict."""

    NEGATION = "negation"
    FACTUAL = "factual"
    TEMPORAL = "temporal"


@dataclass(frozen=True, slots=True, kw_only=True)
class Judgement(Recorded):
    """A decision on two mentions, which holds for their atoms. `time` is when it takes effect."""

    new: str
    old: str
    relation: Relation
    author: Author
    time: float
    clash: Clash | None = None
    probability: float = 1.0
    model: str | None = None
    """The judge or the LLM that decided."""
    new_span: Span | None = None
    old_span: Span | None = None
    """The statements that were compared, of texts that hold more. Two texts may have a judgement on each of those."""
    closes: State | None = None
    """The caller's word that the older is a task or a plan that is done, or dropped."""

    @property
    def generation(self) -> int:
        """That of the judge that decided, or 0 if another author did."""
        return generation(self.model) if self.author is Author.JUDGE else 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Review(Recorded):
    """The judge has compared this mention with its neighbours."""

    mention: str
    horizon: int | None = None
    """The highest clock of a mention that the judge's device had. None stands for the review's own clock."""
    model: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Link(Recorded):
    """One observation of a labelled edge between two atoms."""

    source: str
    target: str
    relation: str
    confidence: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Retraction(Recorded):
    """An atom is withdrawn or, with `restore`, made current again."""

    atom: str
    restore: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Pin(Recorded):
    """The user puts an atom in every context and protects it, or takes that back."""

    atom: str
    pinned: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Reflection(Recorded):
    """A statement was refused, for contradicting the atoms in `against` or, with none, for low confidence."""

    refused: str
    against: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Tombstone(Recorded):
    """These mentions were erased and may not come back."""

    mentions: tuple[str, ...]
    passed_on: bool = False
    """It only carries out another tombstone, so its clock is not when the text was erased."""
    texts: tuple[str, ...] = ()
    """Digests of their texts, under a key of the eraser's device. By them it knows another device's saying."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Holding(Recorded):
    """The import that is its batch has these mentions too, which an earlier import had brought."""

    mentions: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Strength(Recorded):
    """How far sleep has raised (up to 1) or faded (down to -1) an atom in rank."""

    atom: str
    value: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Undo(Recorded):
    """The records of this batch, or the mention with this id, no longer count."""

    of: str


Record = Mention | Judgement | Review | Link | Retraction | Pin | Reflection | Tombstone | Holding | Strength | Undo

# The relations of links that the engine itself makes and reads. A caller's link may have any other.
CAUSES = "causes"
CITES = "cites"
CONFIRMS = "confirms"
REFUTES = "refutes"
DERIVED_FROM = "derived_from"
QUOTES = "quotes"
"""How format 1 says what `Derivation` says."""
PROVENANCE = (DERIVED_FROM, QUOTES)

_TYPES: dict[str, type[Record]] = {
    "mention": Mention,
    "judgement": Judgement,
    "review": Review,
    "link": Link,
    "retraction": Retraction,
    "pin": Pin,
    "reflection": Reflection,
    "tombstone": Tombstone,
    "holding": Holding,
    "strength": Strength,
    "undo": Undo,
}
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_NAMES = {kind: name for name, kind in _TYPES.items()}
_READERS: dict[type[Record], dict[str, Any]] = {
    Mention: {
        "atom": lambda parts: Atom(Kind(parts[0]), *parts[1:]),
        "origin": Origin,
        "tags": tuple,
        "derived": lambda parts: Derivation(*parts),
    },
    Judgement: {
        "relation": Relation,
        "author": Author,
        "clash": Clash,
        "new_span": tuple,
        "old_span": tuple,
        "closes": State,
    },
    Reflection: {"against": tuple},
    Tombstone: {"mentions": tuple, "texts": tuple},
    Holding: {"mentions": tuple},
}


def generation(model: str | None) -> int:
    """Return the number that ends a judge's name, as in "judge-2". Format 1 names no model, and had the first."""
    number = (model or "").rpartition("-")[2]
    return min(int(number), 200) if number.isdecimal() and len(number) < 4 else 1


def atoms_named(record: Record) -> tuple[str, ...]:
    """Return the ids of the atoms that a record speaks of. Each would confirm a guess at an erased text."""
    match record:
        case Link():
            return record.source, record.target
        case Retraction() | Pin() | Strength():
            return (record.atom,)
        case Reflection():
            return record.refused, *record.against
    return ()


def renamed(record: Record, names: Mapping[str, str]) -> Record:
    """Return the record with other ids in place of some of its atoms' or mentions'."""
    match record:
        case Link():
            source, target = (names.get(each, each) for each in (record.source, record.target))
            return dataclasses.replace(record, source=source, target=target)
        case Judgement():
            new, old = (names.get(each, each) for each in (record.new, record.old))
            return dataclasses.replace(record, new=new, old=old)
        case Retraction() | Pin() | Strength():
            return dataclasses.replace(record, atom=names.get(record.atom, record.atom))
    return record


def encode(record: Record, *, dated: bool = False) -> bytes:
    """Return the record's payload: JSON in UTF-8, without empty fields. Unless `dated`, its clock is the header's."""
    fields: dict[str, object] = {"type": _NAMES[type(record)]}
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        if (dated or field.name != "clock") and value not in (None, ()):
            fields[field.name] = (value.kind, value.speaker, value.content) if isinstance(value, Atom) else value
    return _COMPACT.encode(fields).encode()


def decode(payload: bytes, clock: int) -> Record:
    """Return the record that `encode` stored. Raise ValueError, KeyError or TypeError if it is not one."""
    fields = json.loads(payload.decode())
    kind = _TYPES[fields.pop("type")]
    for name, read in _READERS.get(kind, {}).items():
        if name in fields:
            fields[name] = read(fields[name])
    if fields.get("origin") is Origin.SLEEP:
        fields.setdefault("derived", Derivation(Origin.SLEEP.value))
    return kind(**{"clock": clock} | fields)
