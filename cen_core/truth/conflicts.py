"""The conflicts that are open, and the caller's word on one."""

from cen_core.domain.records import Author, Judgement, Relation
from cen_core.state.standing import Standing


def unsettled(standing: Standing) -> list[Judgement]:
    """Return the judgements behind the open conflicts, the latest first. Each is a `contradicts` edge."""
    ledger, found = standing.ledger, []
    for judgement in ledger.all_judgements():
        new, old = ledger.atom_of(judgement.new), ledger.atom_of(judgement.old)
        if judgement.relation is not Relation.CONTRADICTS or new is None or old is None:
            continue
        status = standing.status(new)
        if status.current and old in status.conflicts and standing.rulings(new)[old] is judgement:
            found.append(judgement)
    return sorted(found, key=lambda judgement: -judgement.clock)


def settlement(standing: Standing, new: int, old: int, relation: Relation) -> Judgement:
    """Return the caller's judgement that one atom replaces another, or coexists with it, whichever was said later."""
    ledger = standing.ledger
    time = max(standing.takes_effect(new), standing.takes_effect(old))
    return Judgement(
        new=ledger.latest(new).id, old=ledger.latest(old).id, relation=relation, author=Author.CALLER, time=time
    )
