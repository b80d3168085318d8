"""Links the causes that a turn or a stored memory states to the earlier memories that they name.

It goes by words. An embedder puts "I hurt my knee" nearer to "I hurt my shoulder" than to most of its paraphrases.
"""

from cen_core.domain.atom import Atom, Kind
from cen_core.domain.records import CAUSES, Link
from cen_core.language.causes import Stated, stated_causes
from cen_core.language.cues import Cue
from cen_core.language.passages import sentences
from cen_core.language.tokens import name_terms, pattern
from cen_core.language.topics import topic_terms
from cen_core.state.view import View

HELD = 0.55
"""The share of a clause's topic terms that a sentence must hold to be named by it."""

_PART_OF_IT, _MOST_OF_IT = 0.2, 0.7
_NAMED = 0.7
_JUST_BEFORE = 0.5
_CANDIDATES = 8
_FROM_EACH = 4
_READ = 4000
_SINGULAR = r"(?i)\b(?:i|my|me)\b|我(?!们)"


def links(view: View, atom: Atom) -> list[Link]:
    """Return the new `causes` edges that an atom states, whether or not the vault has it yet."""
    stated = stated_causes(atom.content[:_READ])[:_FROM_EACH]
    found = {(link.source, link.target): link for each in stated for link in _links(view, atom, each)}
    # A chain runs one way, and a saying that is met again is no new observation.
    known = {pair for pair in found for way in (pair, pair[::-1]) if view.graph.edge(*way, CAUSES)}
    return [each for pair, each in found.items() if pair not in known]


def _links(view: View, atom: Atom, stated: Stated) -> list[Link]:
    """The turn is the effect of the memory that its cause names, and explains the memory that its effect repeats."""
    before = None if (row := view.find(atom.id)) is None else view.turn_before(row)
    cause = _named(view, atom, stated.cause, _PART_OF_IT)
    effect = _named(view, atom, stated.effect, _MOST_OF_IT) if stated.cause else None
    found = []
    if cause is not None:
        found.append(Link(source=view.id(cause), target=atom.id, relation=CAUSES, confidence=_NAMED))
    elif not stated.cause and before is not None and _ends_in_a_statement(view.atom(before).content):
        found.append(Link(source=view.id(before), target=atom.id, relation=CAUSES, confidence=_JUST_BEFORE))
    if effect is not None and effect != cause:
        found.append(Link(source=atom.id, target=view.id(effect), relation=CAUSES, confidence=_NAMED))
    return found


def _named(view: View, speaking: Atom, clause: str, share: float) -> int | None:
    """Return the earlier atom that the clause names. The terms that they have in common are a `share` of its own."""
    own = topic_terms(clause)
    names = {term for term in own & name_terms(clause[1:]) if term.isascii() and not term.isdecimal()}
    if len(own) < 2 and not names:
        return None
    fits: dict[int, float] = {}
    index, row = view.passages, view.find(speaking.id)
    for passage in index.words.best(sorted(own), _CANDIDATES, None if row is None else index.first[row]):
        atom = int(index.atom[passage])
        for sentence in sentences(index.text(passage)) if _may_be_named(view, atom, speaking, clause) else ():
            # A sentence that gives the same reason is a sibling, and not the cause itself.
            main = next((each.effect for each in stated_causes(sentence) if each.effect), sentence)
            theirs = set() if Cue.QUESTION.search(sentence) else topic_terms(main)
            held, exactness = len(own & theirs) / len(own), len(own & theirs) / max(len(theirs), 1)
            # "Because we went with Kafka" names the decision for Kafka, in whatever words that was taken.
            is_that_decision = names and names <= theirs and held >= 1 / 3 and Cue.DECISION.search(main)
            if (held >= HELD or is_that_decision) and exactness >= share:
                fits[atom] = max(fits.get(atom, 0), held + exactness)
    return max(sorted(fits, reverse=True), key=fits.__getitem__, default=None)


def _may_be_named(view: View, atom: int, own: Atom, clause: str) -> bool:
    status = view.status(atom)
    mention = status.mention
    is_anothers = mention.atom.person != own.person and not (own.is_assistant_turn or mention.atom.is_assistant_turn)
    return not (
        status.retracted
        or mention.derived
        or mention.atom.kind is Kind.PREDICTION
        or (is_anothers and pattern(_SINGULAR).search(clause))
    )


def _ends_in_a_statement(text: str) -> bool:
    return any(len(topic_terms(each)) >= 2 and not Cue.QUESTION.search(each) for each in sentences(text[-_READ:])[-1:])
