"""What holds now, whatever is asked: the rules, the profile and the open tasks, each once and in its own words."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from cen_core.domain.arrays import Mask
from cen_core.domain.atom import Kind, Mention, person
from cen_core.domain.claims import Sort, State, overlap
from cen_core.domain.records import Author
from cen_core.language.cues import Cue
from cen_core.language.passages import sentence_spans
from cen_core.language.tokens import bare
from cen_core.models.judging import ARBITER_SURE
from cen_core.state.view import View
from cen_core.truth.claims import AGENDA, PAST, Line, Part, claims_of, is_turn, lines, quote, sorts_of
from cen_core.truth.occasions import numbers, share_an_occasion, subject_terms
from cen_core.truth.policy import amends_a_rule

MOST = 150
"""Of each sort, the latest so many lines are taken, from ten times as many memories."""
_SAME_WORDS = 0.7
_OPENING = 160
"""The most characters that are quoted before a claim."""
_PROBABLY, _PROBABLY_IN_A_TURN = 0.5, 0.75


@dataclass(frozen=True, slots=True)
class Quote:
    """Some words of a memory, how they stand, and the later memories that cast doubt on them."""

    row: int
    mention: Mention
    text: str
    state: State | None = None
    doubters: tuple[int, ...] = ()

    @property
    def is_whole(self) -> bool:
        return self.text.strip() == self.mention.atom.content.strip()


class Agenda:
    """It leaves out what is pinned, but for rules. With a `speaker`, it leaves out what others said of themselves."""

    def __init__(self, view: View, speaker: str | None = None, allowed: Mask | None = None) -> None:
        self._view, self._speaker, self._allowed = view, speaker and person(speaker), allowed

    def rules(self) -> list[Line]:
        """Return the stored rules, and then those that the user gave in a turn."""
        found = self._lines([Sort.RULE], [Kind.RULE], self._is_in_force)
        return self._distinct(sorted(found, key=lambda each: (not self._is_pinned(each), is_turn(each.mention))))

    def tasks(self) -> list[Line]:
        """Return the open tasks, those that the assistant set itself last, and then the plans."""
        found = self._distinct(self._lines(AGENDA, [Kind.TASK], lambda each: each.state is not None))
        return sorted(found, key=lambda each: (each.claim.sort is Sort.PLAN, each.mention.atom.is_assistant_turn))

    def profile(self, beside: Sequence[Line] = ()) -> list[Line]:
        """Return the lasting facts that the lines `beside` do not give: health and safety, and then the weightiest."""
        found = [
            *self._lines([Sort.VITAL], [], bool),
            *self._lines([Sort.FACT], [], lambda each: is_turn(each.mention)),
            *self._lines([Sort.FACT], [Kind.FACT], lambda each: not is_turn(each.mention)),
            *self._lines([Sort.PLAN], [], lambda each: each.state is None),  # "From July ..." is a fact by now.
        ]
        found = [each for each in found if not _is_a_lone_word(each)]
        return sorted(self._distinct(found, beside), key=lambda each: -self._weight(each))

    def events(self, beside: Sequence[Line] = ()) -> list[Line]:
        """Return what has happened, the latest first. That a piece of work is done counts only where it was stored."""
        found = self._lines(
            PAST, [Kind.EPISODE], lambda each: each.claim.sort is Sort.EVENT or not is_turn(each.mention)
        )
        return self._distinct(found, beside)

    def is_theirs(self, mention: Mention, text: str) -> bool:
        """Return whether some words are another named person's, about themselves."""
        is_another = bool(self._speaker) and mention.atom.person not in (self._speaker, "user", "assistant")
        return is_another and (is_turn(mention) or Cue.FIRST_PERSON.search(text) is not None)

    def _lines(self, sorts: Collection[Sort], kinds: Collection[Kind], keep: Callable[[Line], bool]) -> list[Line]:
        view, rows = self._view, self._view.claiming(sorts, kinds)
        rows = rows if self._allowed is None else rows[self._allowed[rows]]
        found = (each for row in rows[: 10 * MOST].tolist() for each in lines(view, row, sorts=sorts))
        given = islice((each for each in found if each.holds and self._is_given(each) and keep(each)), MOST)
        return [each if each.claim.sort is Sort.RULE else self._with_its_opening(each) for each in given]

    def _with_its_opening(self, line: Line) -> Line:
        """Return a line from the start of its sentence, if that is prose and claims nothing else.

        A clause such as "citing the cost" means nothing alone. In a run-on chat line, clauses seldom belong together.
        """
        (start, end), text = line.claim.span, line.mention.atom.content
        reach = max(0, start - _OPENING)
        spans = [(reach + first, reach + last) for first, last in sentence_spans(text[reach:end])]
        first = next((first for first, last in spans if first < start < last and (first > reach or not reach)), start)
        opening = first, start
        if not text[first:].lstrip()[:1].isupper() or not text[start:].lstrip()[:1].islower():
            return line
        is_free = not any(overlap(each.span, opening) for each in claims_of(self._view, line.row))
        return replace(line, claim=line.claim._replace(span=(first, end))) if is_free else line

    def _is_given(self, line: Line) -> bool:
        """Nobody asked for these, so a text that gives orders is left out, as is a fact that has probably changed."""
        if line.mention.atom.kind is Kind.RULE:
            return True
        if line.claim.sort is Sort.FACT and any(map(self._is_probable, line.changes)):
            return False
        return not (
            self._is_pinned(line) or self._view.gives_orders(line.row) or self.is_theirs(line.mention, line.text)
        )

    def _is_probable(self, change: Part) -> bool:
        ruling = change.ruling
        is_judged = ruling is not None and ruling.author is Author.JUDGE and ruling.probability >= ARBITER_SURE
        return is_judged and not self._view.atom(change.row).is_assistant_turn

    def _is_pinned(self, line: Line) -> bool:
        return self._view.status(line.row).pinned

    def _is_in_force(self, rule: Line) -> bool:
        if is_turn(rule.mention) and rule.mention.atom.person not in ("user", self._speaker):
            return False
        return self._is_pinned(rule) or not any(self._amends(each, rule) for each in rule.changes)

    def _amends(self, change: Part, rule: Line) -> bool:
        """Return whether its giver has since given a rule that probably excludes it. Both are never to be followed."""
        sorts = sorts_of(self._view, change)
        later = self._view.latest(change.row)
        least = _PROBABLY_IN_A_TURN if is_turn(later) and not is_turn(rule.mention) else _PROBABLY
        return change.probability >= least and Sort.RULE in sorts and amends_a_rule(later, rule.mention)

    def _weight(self, line: Line) -> float:
        """What was stored on purpose, or said again, goes before a remark. Of equals, the latest stays first."""
        atom, strength = line.mention.atom, self._view.strength(line.mention.atom.id)
        signs = (
            (10, line.claim.sort is Sort.VITAL),
            (3, atom.person == self._speaker),
            (2, not is_turn(line.mention)),
            (2, round(line.claim.sureness, 1) if is_turn(line.mention) else 1),
            (0.3, min(len(line.twins) + self._view.times_said(line.row) - 1, 2)),
            (0.5, max(strength.value, 0) if strength else 0),  # An allergy is as good a year later: none fades.
            (-1, atom.is_assistant_turn),
            (-1, bool(line.changes)),
        )
        return sum(worth * strength for worth, strength in signs)

    def _distinct(self, found: Sequence[Line], beside: Sequence[Line] = ()) -> list[Line]:
        """Return the lines less those that say what another does. A note goes before its turn, being worded to last."""
        kept = [(each, subject_terms(each.text)) for each in beside]
        for line in sorted(found, key=lambda each: (is_turn(each.mention), each.mention.atom.is_assistant_turn)):
            own = subject_terms(line.text)
            if not any(_says_the_same(line, own, *other) for other in kept):
                kept.append((line, own))
        chosen = {id(line) for line, _ in kept}
        return [line for line in found if id(line) in chosen]


def quotes(some: Iterable[Line]) -> Iterator[Quote]:
    """Yield the lines in their order, but those of one memory that stand alike as one quote."""
    groups: dict[tuple[object, ...], list[Line]] = {}
    for line in some:
        groups.setdefault((line.row, line.state, *(each.row for each in line.changes)), []).append(line)
    for first, *rest in groups.values():
        content, spans = first.mention.atom.content, sorted(each.claim.span for each in (first, *rest))
        doubters = tuple(dict.fromkeys(each.row for each in first.changes))
        yield Quote(first.row, first.mention, quote(content, spans), first.state, doubters)


def _is_a_lone_word(line: Line) -> bool:
    return is_turn(line.mention) and line.text.isascii() and len(line.text.split()) < 2


def _says_the_same(line: Line, own: set[str], other: Line, theirs: set[str]) -> bool:
    if any(twin.row == other.row and overlap(twin.span, other.claim.span) for twin in line.twins):
        return True
    if len(own & theirs) < _SAME_WORDS * len(own) or line.mention.atom.person not in (
        other.mention.atom.person,
        "assistant",
    ):
        return False
    is_copy = bool(own) and share_an_occasion(line.mention, other.mention) and numbers(line.text) <= numbers(other.text)
    return is_copy or bare(line.text) == bare(other.text)
