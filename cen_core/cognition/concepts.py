"""The network of concepts: names and terms that recur, joined where they occur together.

It is read from the index and never stored, so it is always current and an erasure leaves nothing of it behind.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from cen_core.domain.arrays import Rows
from cen_core.domain.errors import InputError
from cen_core.domain.pacing import paced
from cen_core.domain.replies import Memory
from cen_core.language.tokens import HAN, fold, pattern, terms
from cen_core.language.topics import topic_words
from cen_core.state.lexical import idf
from cen_core.state.view import View

RECURS = 3

_READ = 200
_SHOWN = 10
_MOST_WORDS = 200
_LONGEST_WORD = 6
_HOLDS_TOGETHER = 0.7


@dataclass(frozen=True)
class Neighbour:
    concept: str
    together: int
    """In how many of the memories that were read the two occur together."""


@dataclass(frozen=True, kw_only=True)
class Concept:
    concept: str
    count: int
    """How many current memories name it, counted up to 200."""
    related: list[Neighbour] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    """What sleep has settled first, then the latest."""
    path: list[str] = field(default_factory=list)
    """The concepts that lead to the other one that was asked about."""
    notes: list[str] = field(default_factory=list)


def words_in(view: View, text: str) -> dict[str, int]:
    """Return a text's topic words, each with the number of passages that hold its rarest term."""
    found = list(dict.fromkeys(topic_words(text)))[:_MOST_WORDS]
    own = list(dict.fromkeys(term for word in found for term in terms(word)))
    holding = dict(zip(own, view.passages.words.find(own, commonest=0).holding.tolist(), strict=True))
    words = (word for each in found for word in (_cut(each, holding) if pattern(f"[{HAN}]").match(each) else [each]))
    return {word: min((holding.get(term, 0) for term in terms(word)), default=0) for word in words}


def weigh(view: View, texts: Iterable[tuple[str, float]], fewest: float = 0) -> dict[str, float]:
    """Return the topic words of weighted texts with their sums of weight, by that sum times their rarity.

    The forms of one word count as the first of them. Those whose sum is under `fewest` are left out.
    """
    return _weigh_words(view, ((words_in(view, text), weight) for text, weight in texts), fewest)


def _weigh_words(view: View, texts: Iterable[tuple[dict[str, int], float]], fewest: float) -> dict[str, float]:
    sums: dict[tuple[str, ...], float] = {}
    forms: dict[tuple[str, ...], tuple[str, float]] = {}
    for words, weight in texts:
        for key, (word, holding) in {_key(each[0]): each for each in words.items()}.items():
            if not (word.isdecimal() or fold(word) in view.speakers):
                sums[key] = sums.get(key, 0) + weight
                forms.setdefault(key, (word, 1 + idf(view.passages.size, holding)))
    keys = sorted((key for key in sums if sums[key] >= fewest), key=lambda key: -sums[key] * forms[key][1])
    return {forms[key][0]: sums[key] for key in keys}


async def leading(view: View) -> list[str]:
    """Return the concepts that recur most in the latest memories."""
    passages = _current(view, np.arange(len(view.passages)))
    texts = list(map(view.passages.text, passages))  # Before a pause, in which one may be erased.
    return list(_weigh_words(view, [(words_in(view, text), 1) async for text in paced(texts)], RECURS))[:_SHOWN]


def describe(view: View, name: str, to: str | None) -> Concept:
    """Return a concept and, with `to`, the way to another. Raise InputError if no current memory names one."""
    passages = _require(view, name, "id")
    mentions = [view.latest(atom) for atom in dict.fromkeys(view.passages.atom[passages].tolist())]
    mentions.sort(key=lambda mention: (mention.derived is None, -mention.moment))
    related = _related(view, passages, name)
    path = _path(view, name, to) if to else []
    return Concept(
        concept=name.strip(),
        count=len(mentions),
        related=[Neighbour(word, int(count)) for word, count in related.most_common(_SHOWN)],
        memories=[Memory.of(mention) for mention in mentions[:_SHOWN]],
        path=path,
        notes=["no memory names both, and no concept lies between them"] if to and not path else [],
    )


def _path(view: View, start: str, end: str) -> list[str]:
    first, last = _require(view, start, "id"), _require(view, end, "to")
    if len(np.intersect1d(view.passages.words.holding_all(terms(start)), last)):
        return [start, end]
    ours, theirs = (weigh(view, ((view.passages.text(row), 1) for row in rows)) for rows in (first, last))
    reached = set(map(_key, theirs))
    between = sorted((word for word in ours if _key(word) in reached), key=str.islower)  # A name tells more.
    return [start, between[0], end] if between else []


def _related(view: View, passages: list[int], name: str) -> Counter[str]:
    own = set(terms(name))
    found = weigh(view, ((view.passages.text(row), 1) for row in passages), min(2, len(passages) - 1))
    others = [word for word in found if not own.issuperset(terms(word))][:_SHOWN]
    return Counter({word: int(found[word]) for word in others})


def _require(view: View, name: str, argument: str) -> list[int]:
    if not (passages := _current(view, view.passages.words.holding_all(terms(name)))):
        raise InputError(
            f"`{argument}`: no current memory has that id or names that concept. Use an id from a result, as at_...,"
            " or a name that a memory holds."
        )
    return passages


def _current(view: View, rows: Rows) -> list[int]:
    return [row for row in rows[::-1][: 2 * _READ].tolist() if view.status(int(view.passages.atom[row])).current][
        :_READ
    ]


def _key(word: str) -> tuple[str, ...]:
    return tuple(terms(word))


def _cut(run: str, holding: dict[str, int]) -> list[str]:
    """Cut a run of Chinese at the vault's own counts: a word is a stretch of pairs that are about equally common."""
    counts = [holding.get(run[place : place + 2], 0) for place in range(min(len(run), _MOST_WORDS) - 1)]
    if not counts:
        return []
    start = end = counts.index(peak := max(counts))
    while end + 1 < len(counts) and counts[end + 1] >= _HOLDS_TOGETHER * peak:
        end += 1
    while start and counts[start - 1] >= _HOLDS_TOGETHER * peak:
        start -= 1
    word = run[start : end + 2]
    own = [word] if len(word) <= _LONGEST_WORD else []
    return [*_cut(run[:start], holding), *own, *_cut(run[end + 2 : _MOST_WORDS], holding)]
