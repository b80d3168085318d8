"""What a finding may do to the older memory. Losing a true memory is worse than flagging a stale one."""

import math

from cen_core.domain.atom import Kind, Mention, Origin, Tier
from cen_core.domain.claims import Sort
from cen_core.domain.records import Author, Judgement, Relation
from cen_core.language.clauses import joined_facts
from cen_core.language.cues import Cue
from cen_core.language.topics import topic_terms
from cen_core.models import judging
from cen_core.truth.claims import AGENDA, is_turn, validity_of
from cen_core.truth.comparison import Finding
from cen_core.truth.occasions import numbers, share_an_occasion, subject_terms
from cen_core.truth.statements import Statement

CLEARLY_MORE = 0.35
PINNED = "a pinned memory"

_DOUBTS_THE_SELF = 0.75
"""The probability from which the judge may cast doubt on a rule, a pin or a self memory."""
_DOUBTS_A_RULE = 0.5
"""The same, for the words of whoever gave the rule."""
_ENDED_BY: dict[Sort | None, set[Sort | None]] = {
    Sort.TASK: {Sort.DONE, Sort.DROPPED},
    Sort.RULE: {Sort.RULE, Sort.FACT, Sort.DROPPED, None},
}
"""The sorts of claim that may cast a mere doubt on a task or a rule. Of other doubts, nearly all are wrong."""


def protection(new: Mention, old: Mention, *, pinned: bool) -> str | None:
    """Return why `old` yields to `new` on the caller's word alone, or None if it has no such protection."""
    if pinned:
        return PINNED
    if old.atom.kind.tier is Tier.SELF and not amends_a_rule(new, old):
        return "a rule" if old.atom.kind is Kind.RULE else "a self memory"
    if old.confidence - new.confidence > CLEARLY_MORE:
        return "a memory held with clearly more confidence"
    return None


def objection(finding: Finding, *, strict: bool) -> str | None:
    """Return what a store contradicts, if the gate refuses it for that. An update is not an error."""
    own, other = finding.own.mention, finding.other.mention
    if finding.clash is None or not finding.is_sure or other.atom.is_assistant_turn:
        return None
    if finding.own_is_newer or other.atom.kind.tier is Tier.SELF:
        if protected := protection(own, other, pinned=finding.other.pinned):
            return protected
        if strict and finding.author is not Author.RULE and not Cue.UPDATE.search(finding.own.text):
            return "a stored memory without being marked as an update"
    return None


def judgement(finding: Finding) -> Judgement | None:
    """Return the record of a finding, or None if it changes nothing."""
    new, old = finding.in_order
    relation = Relation.RESTATES if finding.clash is None else _of_a_clash(finding)
    if relation is None or old.mention.atom.kind is Kind.PREDICTION:
        return None
    return Judgement(
        new=new.mention.id,
        old=old.mention.id,
        relation=relation,
        author=finding.author,
        time=finding.since,
        clash=finding.clash,
        probability=finding.probability,
        model=judging.MODEL if finding.author is Author.JUDGE else None,
        new_span=new.span,
        old_span=old.span,
    )


def _of_a_clash(finding: Finding) -> Relation | None:
    new, old = finding.in_order
    if old.sort is Sort.RULE and _is_dated(new) and not _is_dated(old):
        return None  # An exception for a time leaves the rule as it is.
    if old.sort is Sort.RULE and new.mention.atom.is_assistant_turn:
        return None  # What the assistant does may break a rule, and never changes it.
    if not finding.is_sure:
        return None if _is_idle(finding) else Relation.CONTRADICTS
    if new.mention.atom.is_assistant_turn and not (old.sort in AGENDA or old.mention.atom.is_assistant_turn):
        return Relation.CONTRADICTS
    is_a_remark = is_turn(new.mention) and new.sort not in (Sort.RULE, Sort.DROPPED) and finding.author is Author.JUDGE
    if old.sort is Sort.RULE and (
        (is_a_remark and not is_turn(old.mention)) or not amends_a_rule(new.mention, old.mention)
    ):
        return Relation.CONTRADICTS
    may_retire = finding.probability >= judging.SURE and (finding.is_for_the_judge or old.sort is Sort.TASK)
    hides = old.whole and (finding.author is Author.RULE or (may_retire and may_hide(new.text, old.mention)))
    return outcome(new.mention, old.mention, hides=hides and not new.mention.atom.is_assistant_turn, pinned=old.pinned)


def _is_dated(statement: Statement) -> bool:
    return validity_of(statement.mention, statement.text, statement.sort).until < math.inf


def may_hide(new: str, old: Mention) -> bool:
    """Return whether a model's word may hide a one-sentence memory: it is no turn, and has no fact that `new` omits."""
    facts, told = joined_facts(old.atom.content), topic_terms(new)
    is_covered = len(facts) < 2 or all(2 * len(fact & told) >= len(fact) for fact in facts)
    return is_covered and old.atom.kind is not Kind.EPISODE


def outcome(new: Mention, old: Mention, *, hides: bool, pinned: bool) -> Relation:
    """Return what a sure clash comes to. Unless it `hides` the older text, that stays, below its successor."""
    # An import of unknown date counts as said when it was learned, which says nothing of which is newer.
    if protection(new, old, pinned=pinned) or new.time is None or new.atom.kind is Kind.WORKING:
        return Relation.CONTRADICTS
    return Relation.REPLACES if hides else Relation.SUPERSEDES


def amends_a_rule(new: Mention, old: Mention) -> bool:
    """Whoever gave a rule may give another in its place, or say so in a turn. A text from elsewhere may not."""
    if new.atom.person != old.atom.person or old.atom.kind is Kind.SELF:
        return False
    if new.origin is Origin.STORE:
        is_of_a_turn = is_turn(old) and new.source is None
        return is_of_a_turn or (new.atom.kind is old.atom.kind is Kind.RULE and new.source == old.source)
    return is_turn(new) and (is_turn(old) or (new.origin is Origin.TURN and old.source is None))


def _is_idle(finding: Finding) -> bool:
    """Return whether a clash that the judge is unsure of is not worth the caller's time."""
    new, old = finding.in_order
    is_of_self = old.mention.atom.kind.tier is Tier.SELF and not amends_a_rule(new.mention, old.mention)
    is_hearsay = any(each.mention.atom.is_assistant_turn for each in (new, old)) and old.sort not in AGENDA
    least = _DOUBTS_THE_SELF if old.pinned or is_of_self else _DOUBTS_A_RULE * (old.sort is Sort.RULE)
    is_beside = old.sort in _ENDED_BY and new.sort not in _ENDED_BY[old.sort]
    return is_hearsay or is_beside or finding.probability < least or _is_its_note(new, old)


def _is_its_note(note: Statement, turn: Statement) -> bool:
    """Return whether a statement was stored just after a turn, in mostly its words and with no other number."""
    own, said = subject_terms(note.text), turn.mention.atom.content
    is_in_its_words = 2 * len(own & topic_terms(said)) > len(own) and numbers(note.text) <= numbers(said)
    return is_in_its_words and not is_turn(note.mention) and share_an_occasion(note.mention, turn.mention)
