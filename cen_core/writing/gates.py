"""A store's way through the gates: saliency, confidence, conflicts, and then the log."""

import json
import time as clock
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

import numpy as np

from cen_core.domain.atom import Atom, Kind, Mention, Origin, mention_id
from cen_core.domain.clock import to_seconds
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import When
from cen_core.domain.records import CAUSES, Author, Clash, Judgement, Link, Record, Reflection, Relation
from cen_core.domain.replies import Conflict, Stored, Verdict
from cen_core.language.tokens import fold
from cen_core.models.jobs import Role
from cen_core.state import embedding
from cen_core.state.index import Index, documents
from cen_core.state.ledger import Ledger, is_judged
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing
from cen_core.truth import policy
from cen_core.truth.citations import citations
from cen_core.truth.comparison import Finding, compare
from cen_core.truth.verdicts import assess
from cen_core.writing.causes import links as stated_links
from cen_core.writing.intake import admit, govern

_SHOWN = 5


@dataclass(slots=True)
class Plan:
    """What the gates decided on a store. It takes effect once `records` are appended."""

    mention: Mention
    records: list[Record] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refusal: Stored | None = None
    is_known: bool = False
    threatened: list[str] = field(default_factory=list)
    """The atoms that are current, and that it may replace."""
    degraded: str | None = None


def drafted(
    atom: Atom, zone: tzinfo, time: When | None, expires: When | None, tags: Sequence[str], **labels: Any
) -> Mention:
    """Return a caller's store as a mention for the gates, said now unless it has a `time`."""
    said, ends = to_seconds(time, zone), to_seconds(expires, zone, end_of_day=True)
    said = clock.time() if said is None else said
    tags = tuple(dict.fromkeys(tags))
    return Mention(id="", atom=atom, origin=Origin.STORE, time=said, expires=ends, tags=tags, **labels)


async def store(
    replica: Replica, draft: Mention, replaces: Sequence[str] = (), caused_by: Sequence[str] = ()
) -> Stored:
    """Put a mention through the gates, and into the log if they let it pass. Its id is set here."""
    async with replica.writing:
        await replica.current()
        decided = await plan(replica, draft, replaces, caused_by)
        index = await replica.append(decided.records)
        row = None if decided.refusal or caused_by else index.ledger.find(decided.mention.atom.id)
        if row is not None and (stated := stated_links(index, [row])):
            index = await replica.append(stated)
    if decided.refusal:
        return decided.refusal
    atom = decided.mention.atom
    # The comparison has embedded a memory of one sentence. Other vectors follow in the background.
    vectors = [replica.recent.get((Role.EMBEDDER, ("document", text))) for text in documents(atom)]
    if not decided.is_known and all(vector is not None for vector in vectors):
        await embedding.keep(replica, replica.state, {atom: np.array(vectors)})
    return report(index, decided)


async def plan(replica: Replica, draft: Mention, replaces: Sequence[str], caused_by: Sequence[str]) -> Plan:
    """Decide on a store without writing. The caller holds `replica.writing`. Raise InputError for an unknown id."""
    settings, index = replica.settings, replica.state.index
    ledger = index.ledger
    replaced = [ledger.require(each, "replaces") for each in replaces]
    causes = [ledger.atoms.ids[ledger.require(each, "caused_by")] for each in caused_by]
    admission = admit(draft.atom.content, settings)
    if admission.refusal:
        return _refuse(draft, [f"not stored: {admission.refusal}"])
    atom = Atom(draft.atom.kind, draft.atom.speaker, admission.text)
    mention = govern(replace(draft, atom=atom, id=_new_id(ledger, atom, draft)), settings)
    if mention.confidence < settings.min_confidence and atom.kind is not Kind.PREDICTION:
        reason = f"not stored: its confidence is below the threshold of {settings.min_confidence}"
        return _refuse(mention, [reason], Reflection(refused=atom.id))
    if (row := ledger.find(atom.id)) in replaced:
        raise InputError("`replaces`: names this very memory. To make it current again, store it without `replaces`.")

    is_retry = ledger.mentions.ids.find(mention.id) is not None
    decided = Plan(mention, [] if is_retry else [mention], admission.notes, is_known=row is not None)
    keyed = _same_key(ledger, mention)
    if is_judged(mention):
        comparison = await compare(replica, mention, waiting=True)
        settled = {ledger.atoms.ids[each] for each in (*replaced, *keyed)}
        findings = [finding for other, finding in comparison.findings.items() if other not in settled]
        if refusal := _object(index, mention, findings, strict=settings.strict):
            return refusal
        decided.records += filter(None, map(policy.judgement, findings))
        decided.degraded = comparison.degraded
    standing = Standing(ledger)
    decided.records += (_on_callers_word(standing, mention, each) for each in replaced)
    decided.records += (Link(source=cause, target=atom.id, relation=CAUSES) for cause in causes if cause != atom.id)
    decided.records += citations(index, atom)
    judged = [ledger.atom_of(each.old) for each in decided.records if isinstance(each, Judgement)]
    rivals = dict.fromkeys([*judged, *keyed[-_SHOWN:], *(standing.rulings(row) if row is not None else ())])
    decided.threatened = [
        ledger.atoms.ids[each] for each in rivals if each is not None and standing.status(each).current
    ]
    return decided


def report(index: Index, decided: Plan) -> Stored:
    """Return the reply to a store whose records are in the index."""
    ledger, standing, atom = index.ledger, Standing(index.ledger), decided.mention.atom
    row = ledger.require(atom.id, "content")
    found = assess(standing, row)
    rivals = {each: rival for each in decided.threatened if (rival := ledger.find(each)) is not None}
    conflicts = open_conflicts(index, standing, row)
    if conflicts:
        found.reasons.append("to settle a conflict, call causal_learn with the relation `replaces` or `coexists`")
    return Stored(
        status="known" if decided.is_known else "stored",
        id=atom.id,
        verdict=found.verdict,
        confidence=round(found.confidence, 2),
        reasons=[*decided.notes, *found.reasons],
        replaced=[each for each, rival in rivals.items() if standing.status(rival).replaced],
        conflicts=conflicts,
        degraded=decided.degraded,
    )


def open_conflicts(index: Index, standing: Standing, row: int) -> list[Conflict]:
    """Return the memories that an atom may have made outdated, and that are still served."""
    rulings, status = standing.rulings(row), standing.status(row)
    superseded = [other for other in rulings if standing.status(other).superseded_by == row]
    return [
        Conflict.of(index.ledger.latest(other), index.zone, relation=rulings[other].clash or Clash.FACTUAL)
        for other in [*superseded, *status.conflicts][:_SHOWN]
        if standing.status(other).current
    ]


def _new_id(ledger: Ledger, atom: Atom, draft: Mention) -> str:
    """Return the id of this saying. A deliberate store brings back even the saying that was erased or retracted."""
    found = mention_id(atom, draft.time, draft.session, draft.source)
    row = ledger.find(atom.id)
    is_retracted = row is not None and Standing(ledger).status(row).retracted
    while found in ledger.tombstones or (is_retracted and ledger.mentions.ids.find(found) is not None):
        found = mention_id(atom, draft.time, draft.session, found)
    return found


def _same_key(ledger: Ledger, mention: Mention) -> list[int]:
    """Return the atoms with this mention's `about`, the latest last."""
    key = ledger.abouts.find(fold(mention.about).strip()) if mention.about else None
    if key is None:
        return []
    rows = np.flatnonzero(ledger.mentions.about.values == key)
    atoms: list[int] = ledger.mentions.atom[rows[ledger.mentions.moment[rows].argsort(kind="stable")]].tolist()
    return atoms


def _on_callers_word(standing: Standing, mention: Mention, row: int) -> Judgement:
    time = max(mention.moment, standing.takes_effect(row))
    old = standing.ledger.latest(row).id
    return Judgement(new=mention.id, old=old, relation=Relation.REPLACES, author=Author.CALLER, time=time)


def _object(index: Index, mention: Mention, findings: list[Finding], *, strict: bool) -> Plan | None:
    standing, ledger = Standing(index.ledger), index.ledger
    objections = [
        (finding, objection)
        for finding in findings
        if (objection := policy.objection(finding, strict=strict))
        and standing.status(ledger.require(finding.other.mention.atom.id, "content")).current
    ]
    if not objections:
        return None
    ids = [finding.other.mention.atom.id for finding, _ in objections]
    reasons = [f"not stored: it contradicts {what}, {each}" for each, (_, what) in zip(ids, objections, strict=True)]
    insisting = f"store it again with replaces={json.dumps(ids)}"
    if any(finding.other.mention.atom.kind is Kind.RULE for finding, _ in objections):
        reasons.append(f'if the rule has changed for good, {insisting} and kind="rule"; an exception needs no storing')
    else:
        reasons.append(f"if it is right, {insisting}")
    conflicts = [Conflict.of(finding.other.mention, index.zone, relation=finding.clash) for finding, _ in objections]
    return _refuse(mention, reasons, Reflection(refused=mention.atom.id, against=tuple(ids)), conflicts)


def _refuse(
    mention: Mention, reasons: list[str], reflection: Reflection | None = None, conflicts: Sequence[Conflict] = ()
) -> Plan:
    refusal = Stored(
        status="refused",
        id=mention.atom.id,
        verdict=Verdict.ERROR,
        confidence=0,
        reasons=reasons,
        conflicts=list(conflicts),
    )
    return Plan(mention, [reflection] if reflection else [], refusal=refusal)
