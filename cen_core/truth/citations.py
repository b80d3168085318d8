"""Finds the turns that cite a memory: by its id, by its words, or by the provision that it sets out."""

from cen_core.domain.atom import Atom, Kind
from cen_core.domain.records import CITES, Link
from cen_core.language.cues import Cue
from cen_core.language.tokens import fold, pattern, terms
from cen_core.state.view import View

_CANDIDATES = 12
_OPENING = 60
_LONGEST = 4000
_NUMBERS = ("one two three four five six seven eight nine ten eleven twelve", "一 二 三 四 五 六 七 八 九 十 十一 十二")


def citations(view: View, atom: Atom) -> list[Link]:
    """Return the new `cites` edges between this atom and those in the index, whichever of them came first."""
    index, text = view.passages, atom.content[:_LONGEST]
    rows = {row for named in pattern(r"at_[a-z2-7]{16}").findall(text) if (row := view.find(named)) is not None}
    if Cue.PROVISION.search(text) or (atom.kind is Kind.EPISODE and Cue.CITATION.search(text)):
        rows.update(index.atom[index.words.best(terms(text), _CANDIDATES)].tolist())
    pairs = [pair for other in map(view.atom, sorted(rows)) for pair in ((atom, other), (other, atom))]
    return [
        Link(source=turn.id, target=memory.id, relation=CITES)
        for turn, memory in pairs
        if turn.id != memory.id and cites(turn, memory) and not view.graph.edge(turn.id, memory.id, CITES)
    ]


def cites(turn: Atom, memory: Atom) -> bool:
    """Return whether a turn refers to a memory without disputing it."""
    text = turn.content[:_LONGEST]
    if turn.kind is not Kind.EPISODE or Cue.DISPUTE.search(text) or Cue.QUESTION.search(text):
        return False
    if provision := _sets_out(memory):
        shared = set(terms(Cue.PROVISION.remove(text))) & set(terms(Cue.PROVISION.remove(memory.content[:_LONGEST])))
        if provision == _provision(text) and not _sets_out(turn) and sum(len(term) > 1 for term in shared):
            return True
    # The assistant has ids and words from us, so its repeating them is an echo.
    if turn.is_assistant_turn:
        return False
    if memory.id in text:
        return True
    own = (
        set(terms(memory.content[:_LONGEST]))
        if memory.kind is not Kind.EPISODE and Cue.CITATION.search(text)
        else set()
    )
    return len(own) >= 4 and own <= set(terms(text))


def _sets_out(atom: Atom) -> str | None:
    """Return the provision whose text this is: one named at its start and, in a turn, followed by a colon."""
    opening = atom.content[:_OPENING]
    found = Cue.PROVISION.search(opening)
    if found is None or (
        atom.kind is Kind.EPISODE and not pattern(r"[^,，.。]{0,30}[:：]").match(opening, found.end())
    ):
        return None
    return None if atom.kind is Kind.EPISODE and Cue.CITATION.search(opening[: found.start()]) else _provision(opening)


def _provision(text: str) -> str | None:
    if (found := Cue.PROVISION.search(text)) is None:
        return None
    digits = {word: str(number) for words in _NUMBERS for number, word in enumerate(words.split(), 1)}
    parts = pattern(r"[a-z]+|[\d.]+|[一二三四五六七八九十百零]+|\S").findall(fold(found[0]))
    return " ".join(digits.get(part, part) for part in parts)
