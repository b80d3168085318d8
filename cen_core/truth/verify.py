"""Truth grounding: checks a claim against the vault, and writes nothing. The latest text that speaks to it decides."""

import asyncio
from dataclasses import replace

from cen_core.domain.atom import Atom, Kind, Mention, Origin
from cen_core.domain.errors import ModelError
from cen_core.domain.records import Clash, Relation
from cen_core.domain.replies import Conflict, Memory, Verdict, Verified
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.comparison import claim_by_rules
from cen_core.truth.occasions import is_hearsay
from cen_core.truth.stances import Stance, stances
from cen_core.truth.statements import Statement, sentences_of
from cen_core.truth.verdicts import Assessment, assess, independent

_SHOWN = 5
_STATEMENTS = 8
_UNCOVERED = 0.2


async def verify(view: View, models: VaultModels, text: str, speaker: str | None) -> Verified:
    """Return whether the claim held at the view's moment. Its secrets must be masked as a memory's are."""
    # The space gives it an id of its own, so that a memory with the very same words counts as a neighbour.
    claim = Mention(id="", atom=Atom(Kind.FACT, speaker, text + " "), origin=Origin.STORE, time=view.moment)
    same = [row for kind in Kind if (row := view.find(Atom(kind, speaker, text).id)) is not None]
    parts, verdicts, degraded = sentences_of(claim), [], None
    for part in parts[:_STATEMENTS]:
        found = {}
        try:
            if view and not degraded:
                async with asyncio.timeout(models.shared.patience):
                    found = await stances(view, models, part)
        except (ModelError, TimeoutError) as error:
            degraded = f"compared by the exact rules alone: {str(error) or 'the models took too long'}"
        verdicts.append(_decide(view, found | _by_rules(view, part) | {row: Stance(None, text) for row in same}))
    if not parts:
        verdicts.append(_decide(view, {row: Stance(None, text) for row in same}))
        if not verdicts[0].support and verdicts[0].verdict is Verdict.UNCERTAIN:
            return replace(verdicts[0], reasons=["it states nothing to check: to ask a question, search"])
    return replace(_together(verdicts, len(parts)), degraded=degraded)


def _by_rules(view: View, part: Statement) -> dict[int, Stance]:
    findings = claim_by_rules(view, part).findings
    return {
        view.require(each.other.mention.atom.id, "content"): Stance(each.clash, each.other.text) for each in findings
    }


def _decide(view: View, found: dict[int, Stance]) -> Verified:
    """Return the verdict on one statement, given what each memory says to it."""
    support: list[int] = []
    against: dict[int, Stance] = {}
    outdated: list[str] = []
    for row in sorted(filter(lambda row: _counts(view, row), found), key=lambda row: _weight(view, row)):
        stance, status = found[row], view.status(row)
        if not status.current:
            if stance.clash is None:
                outdated.append(f"it matches {view.id(row)}, which is outdated: {assess(view, row).reasons[-1]}")
                support = [] if status.replaced else support
                against |= _successor(view, row, found)
        elif stance.clash is None:
            against = {other: each for other, each in against.items() if _outweighs(view, other, row)}
            support += [row] * (not view.atom(row).is_assistant_turn or not against)
        else:
            support = [other for other in support if not stance.is_firm or _stands(view, other, row)]
            against[row] = stance
    firm = [row for row, stance in against.items() if stance.is_firm and _may_refute(view, row, found)]
    if support:
        assessed = _supported(view, support)
    elif firm or outdated:
        assessed = Assessment(Verdict.ERROR, 0, outdated[-_SHOWN:])
    else:
        assessed = Assessment(Verdict.UNCERTAIN, _UNCOVERED, [] if against else ["the vault does not cover it"])
    shown = list(against)[::-1][:_SHOWN]
    for row in shown:
        assessed.doubt(f'{view.id(row)} {"says" if row in firm else "may say"} otherwise: "{against[row].words}"', 0.7)
    return Verified(
        verdict=assessed.verdict,
        confidence=round(assessed.confidence, 2),
        reasons=assessed.reasons,
        support=[Memory.of(view.status(row).mention) for row in support[::-1][:_SHOWN]],
        conflicts=[Conflict.of(view.status(row).mention, relation=against[row].clash) for row in shown],
    )


def _may_refute(view: View, row: int, found: dict[int, Stance]) -> bool:
    """The assistant can take back its own word, and only cast doubt on any other."""
    supporting = [other for other, stance in found.items() if stance.clash is None]
    is_own = bool(supporting) and all(view.atom(other).is_assistant_turn for other in supporting)
    return is_own or not view.atom(row).is_assistant_turn


def _counts(view: View, row: int) -> bool:
    status = view.status(row)
    return status.latest is not None and not status.retracted and view.kind(row) is not Kind.PREDICTION


def _weight(view: View, row: int) -> tuple[bool, tuple[float, int, str]]:
    """What comes later in this order overrules."""
    status = view.status(row)
    return status.current, status.mention.order


def _outweighs(view: View, opposing: int, supporting: int) -> bool:
    """Return whether a memory still speaks against the claim, although a later one is for it."""
    return is_hearsay(view.atom(supporting), view.atom(opposing)) or view.status(opposing).pinned


def _stands(view: View, supporting: int, opposing: int) -> bool:
    """Return whether a memory still supports the claim, although a later one is against it."""
    ruling = view.ruling(supporting, opposing)
    return view.status(supporting).pinned or (ruling is not None and ruling.relation is Relation.COEXISTS)


def _successor(view: View, row: int, found: dict[int, Stance]) -> dict[int, Stance]:
    successor = view.head(row) if view.status(row).replaced else None
    if successor is None or not view.status(successor).current or successor in found:
        return {}
    ruling, words = view.ruling(row, successor), view.atom(successor).content
    return {successor: Stance((ruling and ruling.clash) or Clash.TEMPORAL, words)}


def _supported(view: View, support: list[int]) -> Assessment:
    assessed = {row: assess(view, row) for row in support}
    row = max(assessed, key=lambda each: (assessed[each].verdict is Verdict.GROUNDED, assessed[each].confidence))
    found = assessed[row]
    seconds = [other for other in support if independent(view.status(row).mention, view.status(other).mention)]
    if found.lacks_only_a_witness and seconds:
        found = Assessment(Verdict.GROUNDED, (1 + found.confidence) / 2, [f"agrees with {view.id(seconds[0])}"])
    found.reasons.insert(0, f"supported by {view.id(row)}")
    return found


def _together(verdicts: list[Verified], asserted: int) -> Verified:
    """A claim is as good as the worst of its statements."""
    order = (Verdict.ERROR, Verdict.UNCERTAIN, Verdict.GROUNDED)
    worst = min(verdicts, key=lambda each: (order.index(each.verdict), each.confidence))
    covered = [each for each in verdicts if each.support]
    support = list({memory.id: memory for each in covered for memory in each.support}.values())[:_SHOWN]
    conflicts = list({memory.id: memory for each in verdicts for memory in each.conflicts}.values())[:_SHOWN]
    if 0 < len(covered) < asserted and worst.verdict is not Verdict.ERROR:
        reasons = [*covered[0].reasons, f"only {len(covered)} of its {asserted} statements are supported"]
        worst = replace(worst, verdict=Verdict.UNCERTAIN, reasons=reasons)
    return replace(worst, support=[] if worst.verdict is Verdict.ERROR else support, conflicts=conflicts)
