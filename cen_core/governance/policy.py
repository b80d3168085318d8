"""What a finding may do to the older memory. Losing a true memory is worse than flagging a stale one."""

from cen_core.atom import Kind, Mention, Tier
from cen_core.governance.comparison import Finding
from cen_core.language.cues import Cue
from cen_core.records import Author, Judgement, Relation

CLEARLY_MORE = 0.35


def protection(new: Mention, old: Mention) -> str | None:
    """Return why `old` yields to `new` on the caller's word alone, or None if it has no such protection."""
    if old.atom.kind.tier is Tier.SELF:
        return "a rule" if old.atom.kind is Kind.RULE else "a self memory"
    if old.confidence - new.confidence > CLEARLY_MORE:
        return "a memory held with clearly more confidence"
    return None


def objection(finding: Finding, *, strict: bool) -> str | None:
    """Return what a store contradicts, if the gate refuses it for that. An update is not an error."""
    own, other = finding.own.mention, finding.other.mention
    if finding.clash is None or not finding.is_sure or other.atom.is_assistant_turn:
        return None
    if finding.in_order[0] is finding.own or other.atom.kind.tier is Tier.SELF:
        if protected := protection(own, other):
            return protected
        if strict and finding.author is not Author.RULE and not Cue.UPDATE.search(finding.own.text):
            return "a stored memory without being marked as an update"
    return None


def judgement(finding: Finding) -> Judgement | None:
    """Return the record of a finding, or None if it changes nothing."""
    new, old = finding.in_order
    if new.mention.atom.is_assistant_turn or old.mention.atom.kind is Kind.PREDICTION:
        return None
    relation = Relation.RESTATES
    if finding.clash is not None:
        hides = old.whole and (finding.author is Author.RULE or old.mention.atom.kind is not Kind.EPISODE)
        relation = outcome(new.mention, old.mention, hides=hides) if finding.is_sure else Relation.CONTRADICTS
    elif not (new.whole or old.whole):
        return None  # One sentence in common says little of two long texts.
    return Judgement(
        new=new.mention.id,
        old=old.mention.id,
        relation=relation,
        author=finding.author,
        time=new.mention.moment,
        clash=finding.clash,
        probability=finding.probability,
    )


def outcome(new: Mention, old: Mention, *, hides: bool) -> Relation:
    """Return what a sure clash comes to. Unless it `hides` the older text, that stays, below its successor."""
    # An import of unknown date counts as said when it was learned, which says nothing of which is newer.
    if protection(new, old) or new.time is None or new.atom.kind is Kind.WORKING:
        return Relation.CONTRADICTS
    return Relation.REPLACES if hides else Relation.SUPERSEDES
