"""The caller's word on how two memories are related: a cause, an outcome, or the end of a conflict."""

from dataclasses import dataclass, field, replace

from cen_core.domain.atom import Atom, Kind, Mention, Origin, is_id
from cen_core.domain.errors import InputError
from cen_core.domain.records import (
    CAUSES,
    CONFIRMS,
    PROVENANCE,
    REFUTES,
    Author,
    Judgement,
    Link,
    Relation,
)
from cen_core.language.tokens import bare, fold, pattern, terms
from cen_core.state.view import View
from cen_core.truth.timing import callers_word
from cen_core.writing.intake import admit, drafted
from cen_core.writing.transaction import Transaction
from cen_core.writing.writer import Writer

_SPELLINGS = {
    CAUSES: "cause caused leads_to led_to results_in 导致 引起 造成 因果",
    CONFIRMS: "confirm confirmed 证实",
    REFUTES: "refute refuted 证伪",
    Relation.REPLACES.value: "replace replaced supersedes 取代 替代",
    Relation.COEXISTS.value: "coexist 共存",
}
_CAUSED_BY = ("caused_by", "because_of", "due_to", "results_from", "由于", "源于")
_RULINGS = (Relation.REPLACES, Relation.COEXISTS, Relation.CONTRADICTS)
_OUTCOMES = (CONFIRMS, REFUTES)
_LOOKED_AT = 50


@dataclass(frozen=True, kw_only=True)
class Learned:
    cause: str
    effect: str
    relation: str
    confidence: float
    count: int
    """How often the edge has been observed."""
    stored: list[str] = field(default_factory=list)
    """The texts that were new, and are now memories."""
    notes: list[str] = field(default_factory=list)
    degraded: str | None = None


async def learn(writer: Writer, cause: str, effect: str, relation: str, confidence: float) -> Learned:
    """Record one observation of an edge, and any new text, all or none. Raise InputError if a text is refused."""
    async with writer.transaction() as writes:
        learned = await relate(writes, cause, effect, relation, confidence)
    return counted(await writer.view(), learned)


def counted(view: View, learned: Learned) -> Learned:
    """Return the reply with the edge's sums, once the observation is in the view."""
    edge = view.graph.edge(learned.cause, learned.effect, learned.relation)
    return replace(learned, confidence=round(edge.confidence, 3), count=edge.count) if edge else learned


async def relate(writes: Transaction, cause: str, effect: str, relation: str, confidence: float) -> Learned:
    """Add an edge between two ids or texts to a transaction."""
    label, view = _label(relation, writes), writes.view
    if label in _CAUSED_BY:
        return await relate(writes, effect, cause, CAUSES, confidence)
    ruling = next((each for each in _RULINGS if each == label), None)
    refused = {each.refused for each in view.reflections() if view.find(each.refused) is None}
    if cause.strip() in refused or (effect.strip() in refused and ruling is not Relation.REPLACES):
        raise InputError("That id is of a refused statement, whose text was not kept. Give the text in its place.")
    ends = _Ends(writes)
    if effect.strip() in refused:  # The stored memory is upheld, which closes the reflection.
        upheld = writes.require(cause, "cause").atom.id
        writes.add(Link(source=upheld, target=effect.strip(), relation=label))
        return Learned(cause=upheld, effect=effect.strip(), relation=label, confidence=1, count=1)
    known = ends.find(effect, "effect")
    # A memory given in other words would be stored anew and settled, and the one that was meant stay as it is.
    if not known and _settles_nothing(label, ends.find(cause, "cause")):
        raise InputError(f"`effect`: `{label}` needs a memory, and none has just these words. Give its id.")
    if ruling and known:
        target = await ends.get(effect, "effect")
        source = await ends.get(cause, "cause", settled=target)
    else:
        source = await ends.get(cause, "cause")
        target = await ends.get(effect, "effect", settled=source if ruling else None)
    if source.atom.id == target.atom.id:
        raise InputError("`cause` and `effect` are the same memory. Give two different ones.")
    if label in _OUTCOMES and source.atom.kind is Kind.PREDICTION is not target.atom.kind:
        source, target = target, source
        ends.notes.append("the prediction was taken as `effect`, and what happened as `cause`")
    if ruling:
        writes.add(callers_word(view, source, target, ruling))
    else:
        writes.add(Link(source=source.atom.id, target=target.atom.id, relation=label, confidence=confidence))
    return Learned(
        cause=source.atom.id,
        effect=target.atom.id,
        relation=label,
        confidence=1 if ruling else confidence,
        count=1,
        stored=ends.stored,
        notes=ends.notes,
        degraded=ends.degraded,
    )


def _settles_nothing(label: str, cause: Mention | None) -> bool:
    """Return whether the label needs a stored memory as its effect, where the `cause` cannot stand in for that."""
    if label in _OUTCOMES:
        return cause is None or cause.atom.kind is not Kind.PREDICTION
    return label == Relation.REPLACES or (label == Relation.COEXISTS and cause is None)


class _Ends:
    """Finds the memory that an id or a text means, and stores a text that is new as a fact."""

    def __init__(self, writes: Transaction) -> None:
        self._writes = writes
        self.stored: list[str] = []
        self.notes: list[str] = []
        self.degraded: str | None = None

    def find(self, given: str, argument: str) -> Mention | None:
        if is_id(given):
            return self._writes.require(given, argument)
        text = admit(given, self._writes.settings).text
        return next(filter(None, (_holding(view, text) for view in self._writes.views)), None)

    async def get(self, given: str, argument: str, settled: Mention | None = None) -> Mention:
        """The gates do not hold a new text against the memory that the caller has `settled` it with."""
        if found := self.find(given, argument):
            return found
        draft = drafted(Atom(Kind.FACT, None, given), Origin.STORE, self._writes.settings.timezone, None)
        decided = await self._writes.plan(draft, [settled.atom.id] if settled else ())
        if decided.refusal:
            raise InputError(f"`{argument}`: {decided.refusal.reasons[0]}. Nothing was written.")
        self._writes.add(*(r for r in decided.records if not (isinstance(r, Judgement) and r.author is Author.CALLER)))
        self.stored.append(decided.mention.atom.id)
        self.notes += decided.notes
        self.degraded = self.degraded or decided.degraded
        return decided.mention


def _label(relation: str, writes: Transaction) -> str:
    label = "_".join(fold(relation).replace("-", " ").split())
    label = next((name for name, spellings in _SPELLINGS.items() if label in spellings.split()), label)
    # A label is stored with the edge, where no mask and no erasure of a text would reach it.
    admission = admit(relation, writes.settings)
    if label in PROVENANCE:
        raise InputError(f"`relation`: {label} is kept for what sleep makes. Use another, such as based_on.")
    if admission.refusal or admission.masked or not pattern(r"[^\W\d]{1,32}").fullmatch(label):
        raise InputError("`relation`: must be a short label of letters, such as causes, prevents or confirms.")
    return label


def _holding(view: View, text: str) -> Mention | None:
    """Return the latest memory with just these words, whatever their case and final stop, unless it is retracted."""
    own = terms(text)
    passages = view.passages.words.holding_all(own)
    passages = passages[view.passages.words.lengths[passages] == len(own)]
    rows = [*view.passages.atom[passages[::-1][:_LOOKED_AT]].tolist(), view.find(Atom(Kind.FACT, None, text).id)]
    for row in rows:
        if row is not None and bare(view.atom(row).content) == bare(text):
            status = view.status(row)
            if not status.retracted:
                return status.mention
    return None
