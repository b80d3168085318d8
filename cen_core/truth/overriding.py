"""Of the memories that answer a question, which does a later one override? It holds for that question alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cen_core.domain.atom import Kind
from cen_core.domain.records import Author
from cen_core.domain.text import clip
from cen_core.language.clauses import joined_facts
from cen_core.language.passages import sentences
from cen_core.models import judging
from cen_core.models.judging import AGREES, ANSWERS, MAY_ANSWER, NEARLY_SURE, OUTDATES, OVERRIDES, OVERRIDES_AGAIN, Odds
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.claims import is_upcoming
from cen_core.truth.logged import Logged, logged, sequels
from cen_core.truth.occasions import is_hearsay, share_an_occasion
from cen_core.truth.testimony import READ_BYTES, Testimony, differ_in_a_number, hear, narrowed

_FOR_EACH = 2
"""With how many later sayings an earlier one is compared."""


@dataclass(slots=True)
class Rulings:
    """By the row of a memory."""

    logged: dict[int, Logged]
    overridden_by: dict[int, Testimony] = field(default_factory=dict)
    unaffected_by: dict[int, list[Testimony]] = field(default_factory=dict)
    """Its copies, and the later memories that say nothing else on this question."""
    answering: set[int] = field(default_factory=set)
    """The memories that were read, and may answer."""
    outdated: set[int] = field(default_factory=set)
    """The overridden one-line facts that the judge had all but retired."""


async def rule(view: View, models: VaultModels, question: str, heard: Sequence[Testimony], most: int) -> Rulings:
    """Compare at most so many pairs, the likeliest answers first. May raise ModelError."""
    found = Rulings(await logged(view, models, question, heard))
    likely = sorted((each for each in heard if each.probability >= ANSWERS), key=lambda each: -each.logit)
    heard = [*heard, *await hear(view, models, question, sequels(view, likely, found.logged))]
    sayings = _sayings([each for each in heard if each.probability >= MAY_ANSWER])
    found.answering = {each.row for saying in sayings for each in saying}
    for saying in sayings:
        found.unaffected_by |= {each.row: list(saying) for each in saying}
    answers = [saying for saying in sayings if saying[0].probability >= ANSWERS or saying[0] is sayings[0][0]]
    waiting = [(saying, _challengers(view, saying, sayings, heard, _doubters(found, saying))) for saying in answers]
    agreeing: list[tuple[Testimony, Testimony]] = []
    while turn := [(saying, later.pop(0)) for saying, later in waiting if later][:most]:
        most -= len(turn)
        cut = [await narrowed(models, question, [saying[0], later]) for saying, later in turn]
        pairs = [judging.under_question(clip(question, READ_BYTES), later.reading, old.reading) for old, later in cut]
        for (saying, _), (earlier, later), odds in zip(turn, cut, await models.arbitrate(pairs), strict=True):
            of_judge = await _judged(models, earlier, later)
            vote = _on_the_way_in(found, earlier, later) if of_judge is None else of_judge
            chance = later.weigh(_change(odds, earlier, later), question, vote)
            if chance >= _least_chance(earlier, later, _doubters(found, saying)):
                if chance >= OUTDATES and (of_judge or 0) >= NEARLY_SURE:
                    found.outdated.add(earlier.row)
                before = (each for each in heard if each.mention.order < later.mention.order)
                copies = (each for each in before if each.holds(earlier) or earlier.holds(each))
                found.overridden_by |= dict.fromkeys((each.row for each in (*saying, *copies)), later)
            else:
                for each in saying:
                    found.unaffected_by[each.row].append(later)
                agreeing += [(earlier, later)] * (odds.restates >= AGREES)
        waiting = [(saying, later) for saying, later in waiting if saying[0].row not in found.overridden_by]
    for one, other in (*agreeing, *(pair[::-1] for pair in agreeing)):  # What says the same has the same fate.
        if (overriding := found.overridden_by.get(one.row)) and _follows(view, overriding, other):
            found.overridden_by.setdefault(other.row, overriding)
    return found


def _follows(view: View, later: Testimony, earlier: Testimony) -> bool:
    return later.mention.order > earlier.mention.order and _may_override(view, later, earlier)


def is_open(view: View, earlier: int, later: int) -> bool:
    """Return False where the caller has had a word on the two, or has restored the earlier one since."""
    ruling = view.ruling(earlier, later)
    is_settled = ruling is not None and ruling.author is Author.CALLER
    return not is_settled and view.restored_at(earlier) < view.latest(later).clock


def _least_chance(earlier: Testimony, later: Testimony, doubters: set[int]) -> float:
    if is_hearsay(later.mention.atom, earlier.mention.atom):
        return judging.REPLY_OVERRIDES
    return OVERRIDES_AGAIN if later.row in doubters else OVERRIDES


def _doubters(found: Rulings, saying: list[Testimony]) -> set[int]:
    rows = {each.row for each in saying}
    return {other for row in rows & found.logged.keys() for other in found.logged[row].bearing} - rows


def _on_the_way_in(found: Rulings, earlier: Testimony, later: Testimony) -> float | None:
    """Return the probability of a change that the log has for the words that were asked about, if it is a high one."""
    part = found.logged[earlier.row].bearing.get(later.row) if earlier.row in found.logged else None
    return part.probability if part and part.probability >= judging.VOTES_AGAIN else None


async def _judged(models: VaultModels, earlier: Testimony, later: Testimony) -> float | None:
    """Return the judge's probability of a change, if both are stored one-line facts, which it knows best."""
    if not (_is_one_line(earlier) and _is_one_line(later)):
        return None
    (odds,) = await models.judge([(later.reading, earlier.reading)], background=False)
    return odds.replaces


def _is_one_line(testimony: Testimony) -> bool:
    atom = testimony.mention.atom
    return atom.kind is not Kind.EPISODE and len(sentences(atom.content)) == 1 and len(joined_facts(atom.content)) < 2


def _change(odds: Odds, earlier: Testimony, later: Testimony) -> float:
    """Return how likely the later overrides the earlier. To say the same with another number is to change it."""
    if differ_in_a_number(earlier, later):
        return odds.replaces + odds.restates
    return odds.replaces * (odds.restates < AGREES)


def _sayings(heard: list[Testimony]) -> list[list[Testimony]]:
    """Return the testimonies with their copies, the likeliest answers first."""
    sayings: list[list[Testimony]] = []
    for each in sorted(heard, key=lambda each: -each.logit):
        if saying := next((saying for saying in sayings if saying[0].is_copy_of(each)), None):
            saying.append(each)
        else:
            sayings.append([each])
    return sayings


def _challengers(
    view: View, saying: list[Testimony], sayings: list[list[Testimony]], heard: Sequence[Testimony], doubters: set[int]
) -> list[Testimony]:
    """Return the later sayings that may override this one: the likeliest answers, and those that the log names."""
    earlier, end = saying[0], max(each.mention.order for each in saying)
    firsts = (min(other, key=lambda each: each.mention.atom.is_assistant_turn) for other in sayings)
    later = [each for each in firsts if each.mention.order > end and _may_override(view, each, earlier)]
    later = sorted(later, key=lambda each: share_an_occasion(each.mention, earlier.mention))[:_FOR_EACH]
    named = (each for each in heard if each.row in doubters and each not in later)
    return [*later, *(each for each in named if is_open(view, earlier.row, each.row))]


def _may_override(view: View, later: Testimony, earlier: Testimony) -> bool:
    if Kind.PREDICTION in (later.mention.atom.kind, earlier.mention.atom.kind) or view.gives_orders(later.row):
        return False
    # A reply changes no rule, and one that claims nothing only echoes.
    old = earlier.mention.atom
    if is_hearsay(later.mention.atom, old) and (old.kind is Kind.RULE or view.tagged(later.row) == []):
        return False
    return is_open(view, earlier.row, later.row) and not is_upcoming(view, later.row, later.words)
