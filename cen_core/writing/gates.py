"""A store's way through the gates: intake, confidence and conflicts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cen_core.domain.atom import Atom, Kind, Mention, mention_id
from cen_core.domain.claims import State
from cen_core.domain.errors import InputError
from cen_core.domain.records import CAUSES, Clash, Judgement, Link, Record, Reflection, Relation
from cen_core.domain.replies import Conflict, Stored, Verdict
from cen_core.domain.settings import Settings
from cen_core.state.hush import Hush
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth import policy
from cen_core.truth.citations import citations
from cen_core.truth.claims import AGENDA, claims_of, is_turn
from cen_core.truth.comparison import Finding, compare
from cen_core.truth.occasions import subject_terms
from cen_core.truth.timing import callers_word, is_said_behind
from cen_core.truth.verdicts import assess
from cen_core.writing import causes
from cen_core.writing.intake import REPEATS, admit, forbidden_label, govern

_SHOWN = 5


@dataclass(slots=True)
class Plan:
    """What the gates decided on a store. It takes effect once `records` are committed."""

    mention: Mention
    records: list[Record] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refusal: Stored | None = None
    is_known: bool = False
    threatened: list[str] = field(default_factory=list)
    """The atoms that are current, and that it may replace."""
    degraded: str | None = None


@dataclass(frozen=True, slots=True)
class _Objection:
    """A memory that a store may not contradict, and why not."""

    memory: Mention
    protection: str
    clash: Clash = Clash.FACTUAL


async def plan(
    view: View,
    models: VaultModels,
    settings: Settings,
    draft: Mention,
    replaces: Sequence[str],
    hush: Hush,
    *,
    insists: bool = False,
) -> Plan:
    """Decide on a store without writing. If the user `insists`, no conflict refuses it.

    Raise InputError for an unknown id.
    """
    replaced = [view.latest(view.require(each, "replaces")) for each in replaces]
    admission = admit(draft.atom.content, settings, answers=draft.mends is not None, is_spoken=not insists)
    atom = Atom(draft.atom.kind, draft.atom.speaker, admission.text)
    is_echo = not insists and hush.is_repeated_by(atom, is_stored=True)
    if refusal := admission.refusal or forbidden_label(draft, settings) or (REPEATS if is_echo else None):
        return _refuse(draft, [f"not stored: {refusal}"])
    mention = govern(replace(draft, atom=atom), settings)
    atom, mention = mention.atom, replace(mention, id=draft.id or _new_id(view, mention.atom, mention))
    if mention.confidence < settings.min_confidence and atom.kind is not Kind.PREDICTION and not insists:
        reason = f"not stored: its confidence is below the threshold of {settings.min_confidence}"
        return _refuse(mention, [reason], Reflection(refused=atom.id))
    if any(each.atom == atom for each in replaced):
        raise InputError("`replaces`: names this very memory. To make it current again, store it without `replaces`.")

    comparison = await compare(view, models, mention, waiting=True) if mention.is_judged else None
    named = {each.atom.id for each in replaced}
    findings = [
        finding
        for finding in (comparison.findings if comparison else ())
        if (row := view.find(other := finding.other.mention.atom.id)) is not None
        and other not in named
        and not (mention.about and view.has_key(row, mention.about))
    ]
    rivals = [row for row in _rivals(view, mention) if view.id(row) not in named]
    if not insists and (objections := _objections(view, mention, findings, rivals, strict=settings.strict)):
        return _refuse_for(mention, objections)

    is_retry = view.mention(mention.id) is not None
    decided = Plan(mention, [] if is_retry else [mention], admission.notes, is_known=view.find(atom.id) is not None)
    decided.degraded = comparison.degraded if comparison else None
    decided.records += filter(None, (policy.judgement(each) for each in findings if not each.repeats_a_ruling(view)))
    replaced += (view.latest(row) for row in rivals if is_said_behind(view, mention, row))
    decided.records += (callers_word(view, mention, each) for each in replaced)
    decided.records += citations(view, atom)
    judged = [view.atom_of(each.old) for each in decided.records if isinstance(each, Judgement)]
    threatened = dict.fromkeys([*judged, *rivals])
    decided.threatened = [view.id(row) for row in threatened if row is not None and view.status(row).current]
    return decided


def link_causes(view: View, decided: Plan, caused_by: Sequence[str]) -> None:
    """Add the causes that the caller names, by their ids, or else those that the text states."""
    atom = decided.mention.atom
    decided.records += (Link(source=cause, target=atom.id, relation=CAUSES) for cause in caused_by if cause != atom.id)
    decided.records += () if caused_by else causes.links(view, atom)


def close(view: View, decided: Plan, atom: str, state: State) -> None:
    """Add the caller's word that a task or a plan is done or dropped. Of several in one text, it is the one named."""
    row, own = view.require(atom, state), subject_terms(decided.mention.atom.content)
    old, claims = view.latest(row), claims_of(view, row)
    word = replace(callers_word(view, decided.mention, old), closes=state)
    if old.atom == decided.mention.atom:
        raise InputError(f"`{state}`: names this very memory. Say in `content` what became of it.")
    if is_turn(old) or len(claims) > 1:
        tasks = [each.span for each in claims if each.sort in AGENDA] or [each.span for each in claims]
        shared = {span: len(own & subject_terms(old.atom.content[slice(*span)])) for span in tasks}
        if len(shared) > 1 and sorted(shared.values())[-2] == max(shared.values()):
            raise InputError(f"`{state}`: {atom} holds several things. Name the one that you mean in `content`.")
        word = replace(word, relation=Relation.SUPERSEDES, old_span=max(shared, key=shared.__getitem__, default=None))
    decided.records.append(word)
    decided.threatened += [] if old.atom.id in decided.threatened else [old.atom.id]


def is_news(view: View, judgement: Judgement) -> bool:
    """Return False if the two memories have a ruling of the same or a higher authority."""
    new, old = (view.atom_of(mention) for mention in (judgement.new, judgement.old))
    ruling = None if new is None or old is None else view.ruling(old, new, judgement.old_span)
    if ruling is None or ruling.judgement is None:
        return ruling is None
    return (ruling.author.rank, ruling.judgement.generation) < (judgement.author.rank, judgement.generation)


def report(view: View, decided: Plan) -> Stored:
    """Return the reply to a store that has been committed."""
    if decided.refusal:
        return decided.refusal
    if (row := view.find(decided.mention.atom.id)) is None:
        return _refusal(decided.mention, ["not stored: another call erased it meanwhile"])
    found, conflicts = assess(view, row), still_served(view, row)
    if conflicts:
        found.reasons.append("to settle a conflict, call causal_learn with the relation `replaces` or `coexists`")
    return Stored(
        status="known" if decided.is_known else "stored",
        id=view.id(row),
        verdict=found.verdict,
        confidence=round(found.confidence, 2),
        reasons=[*decided.notes, *found.reasons],
        replaced=[
            each for each in decided.threatened if (old := view.find(each)) is not None and view.status(old).replaced
        ],
        conflicts=conflicts,
        degraded=decided.degraded,
    )


def still_served(view: View, row: int) -> list[Conflict]:
    """Return the memories that an atom may have made outdated, and that are still served."""
    superseded = [other for other in view.compared(row) if view.status(other).superseded_by == row]
    return [
        Conflict.of(
            view.latest(other), relation=((ruling := view.ruling(row, other)) and ruling.clash) or Clash.FACTUAL
        )
        for other in [*superseded, *view.status(row).conflicts][:_SHOWN]
        if view.status(other).current
    ]


def _new_id(view: View, atom: Atom, draft: Mention) -> str:
    """Return the id of this saying. A deliberate store brings back even the saying that was erased or retracted."""
    found, row = mention_id(atom, draft.time, draft.session, draft.source), view.find(atom.id)
    is_retracted = row is not None and view.status(row).retracted
    while view.was_erased(found) or (is_retracted and view.mention(found)):
        found = mention_id(atom, draft.time, draft.session, found)
    return found


def _rivals(view: View, mention: Mention) -> list[int]:
    """Return the current atoms that are known to exclude this one: by its key, or by a ruling on an earlier saying."""
    row, found = view.find(mention.atom.id), view.holders(mention.about) if mention.about else []
    if row is not None:
        others = [*view.compared(row), view.head(row)]
        found += (other for other in others if other is not None and _excludes(view, row, other))
    return [other for other in dict.fromkeys(found) if other != row]


def _excludes(view: View, row: int, other: int) -> bool:
    ruling = view.ruling(row, other)
    return bool(ruling and ruling.relation in (Relation.REPLACES, Relation.SUPERSEDES) and view.status(other).current)


def _objections(
    view: View, mention: Mention, findings: list[Finding], rivals: list[int], *, strict: bool
) -> list[_Objection]:
    found = {
        finding.other.mention.atom.id: _Objection(finding.other.mention, protection, finding.clash)
        for finding in findings
        if (protection := policy.objection(finding, strict=strict))
        and finding.clash
        and (other := view.find(finding.other.mention.atom.id)) is not None
        and view.status(other).current
    }
    for row in rivals:
        pinned = view.latest(row)
        if view.status(row).pinned and (mention.moment >= pinned.moment or is_said_behind(view, mention, row)):
            found.setdefault(pinned.atom.id, _Objection(pinned, policy.PINNED))
    return list(found.values())


def _refuse_for(mention: Mention, objections: list[_Objection]) -> Plan:
    ids = [each.memory.atom.id for each in objections]
    reasons = [f"not stored: it contradicts {each.protection}, {each.memory.atom.id}" for each in objections]
    insisting = f"store it again with replaces={json.dumps(ids)}"
    if any(each.memory.atom.kind is Kind.RULE for each in objections):
        reasons.append(f'if the rule has changed for good, {insisting} and kind="rule"; an exception needs no storing')
    else:
        reasons.append(f"if it is right, {insisting}")
    conflicts = [Conflict.of(each.memory, relation=each.clash) for each in objections]
    return _refuse(mention, reasons, Reflection(refused=mention.atom.id, against=tuple(ids)), conflicts)


def _refuse(
    mention: Mention, reasons: list[str], reflection: Reflection | None = None, conflicts: Sequence[Conflict] = ()
) -> Plan:
    return Plan(mention, [reflection] if reflection else [], refusal=_refusal(mention, reasons, conflicts))


def _refusal(mention: Mention, reasons: list[str], conflicts: Sequence[Conflict] = ()) -> Stored:
    return Stored(
        status="refused",
        id=mention.atom.id,
        verdict=Verdict.ERROR,
        confidence=0,
        reasons=reasons,
        conflicts=list(conflicts),
    )
