"""Settles what recurs in episodes into semantic memory. It writes no sentence: it quotes the most central one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from cen_core.domain.arrays import Floats, best
from cen_core.domain.atom import Atom, Derivation, Kind, Mention, Origin, mention_id
from cen_core.domain.claims import Sort
from cen_core.domain.pacing import paced
from cen_core.domain.records import DERIVED_FROM, Link, Record
from cen_core.domain.settings import Settings
from cen_core.language.orders import gives_orders
from cen_core.language.tokens import pattern
from cen_core.language.topics import topic_terms, topic_words
from cen_core.retrieval import quantum
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.claims import ONE_LINE, claims_of, quote
from cen_core.truth.verdicts import independent
from cen_core.writing.intake import admit, govern

OCCASIONS = 3
"""On how many independent occasions a thing must have been said."""
ALIKE = 0.55
ENTROPY = 0.55
"""The most that a cluster's entropy may be, as a share of that of as many unrelated states."""

_IN_EACH, _IN_ALL = 0.5, 0.6
"""How much of the quoted sentence must be in each source, and in all together: more than its subject."""
_BY_WORDS = 12
_BY_MEANING = 6
_FROM_EACH = 8
_DENIAL = r"(?i)\b(?:not|no|never|cannot|quit|stopped)\b|n['’]t\b|[不没]"


@dataclass(frozen=True, slots=True)
class Sentence:
    row: int
    text: str


@dataclass(frozen=True, slots=True)
class Cluster:
    """Sentences that say one thing, the most central first, and the entropy of their mixed state."""

    members: list[Sentence]
    entropy: float
    occasions: int


async def clusters(view: View, models: VaultModels, atoms: Sequence[int]) -> list[Cluster]:
    """Return the recurring clusters around these episodes, the lowest entropy first. May raise ModelError."""
    seeds = [seed for row in atoms if _is_source(view, row) for seed in _sentences(view, row)[:_FROM_EACH]]
    # Words and counts sift first, as few sentences recur and each vector costs.
    groups = [
        group
        async for seed in paced(seeds)
        if _is_source(view, seed.row) and _occasions(view, group := _gather(view, seed)) >= OCCASIONS
    ]
    vectors = await _vectors(view, models, [each for group in groups for each in group if view.status(each.row).latest])
    groups = [group for group in groups if all(view.status(each.row).latest for each in group)]  # None was erased.
    found = (_cluster(view, group, np.array([vectors[each] for each in group])) for group in groups)
    return sorted(filter(None, found), key=lambda cluster: cluster.entropy)


def records(view: View, settings: Settings, cluster: Cluster, promised: dict[Sentence, str]) -> list[Record]:
    """Return a new semantic memory with links to its sources, or the links that the one for this cluster lacks.

    `promised` holds the sentences that were settled by records that the vault does not have, and is added to.
    """
    central = cluster.members[0]
    facts = {each: Atom(Kind.FACT, view.atom(each.row).speaker, each.text) for each in cluster.members}
    if any(view.was_erased(_saying(fact)) for fact in facts.values()):
        return []
    settled = {each: promised.get(each) or _settled_as(view, each) for each in cluster.members}
    made: list[Record] = []
    if (memory := next(filter(None, settled.values()), None)) is None:
        fact, said = facts[central], view.latest(central.row)
        if admit(fact.content, settings).text != fact.content or view.find(fact.id) is not None:
            return []
        memory = fact.id
        start = max(said.atom.content.find(central.text), 0)
        derived = Derivation(Origin.SLEEP.value, said.id, start, start + len(central.text))
        unrecorded = replace(said, session=None, about=None, mends=None, clock=0, written=None)
        name = _saying(fact)
        while view.history.is_undone(name):  # It went with an import, and has other sources now.
            name = mention_id(fact, None, None, name)
        made.append(govern(replace(unrecorded, id=name, atom=fact, origin=Origin.SLEEP, derived=derived), settings))
    for each in (each for each, known in settled.items() if known is None):
        promised[each], source = memory, view.id(each.row)
        if not view.graph.edge(memory, source, DERIVED_FROM):
            made.append(Link(source=memory, target=source, relation=DERIVED_FROM))
    return made


def _saying(fact: Atom) -> str:
    """Its id depends on no time, so that a settled memory that was erased is known again, and stays away."""
    return mention_id(fact, None, None, Origin.SLEEP)


def _settled_as(view: View, sentence: Sentence) -> str | None:
    """Return the memory that sleep made from this sentence. A turn of several sentences can feed several."""
    own = topic_terms(sentence.text)
    for edge in view.graph.touching(view.id(sentence.row)):
        if edge.relation == DERIVED_FROM and (row := view.find(edge.source)) is not None:
            theirs = topic_terms(view.atom(row).content)
            most = max(len(theirs & topic_terms(each.text)) for each in _sentences(view, sentence.row))
            if len(theirs & own) == most:
                return edge.source
    return None


def _is_source(view: View, row: int) -> bool:
    status = view.status(row)
    is_own_turn = status.current and view.kind(row) is Kind.EPISODE and not view.atom(row).is_assistant_turn
    return is_own_turn and status.superseded_by is None


def _sentences(view: View, row: int) -> list[Sentence]:
    """Return a memory's claims of what lastingly holds."""
    content, is_own = view.atom(row).content, view.kind(row) is not Kind.EPISODE
    lasting = (each.span for each in claims_of(view, row) if is_own or each.sort in (Sort.FACT, Sort.VITAL))
    return [Sentence(row, quote(content, [span])) for span in lasting if span[1] - span[0] <= ONE_LINE]


def _may_agree(one: str, other: str) -> bool:
    """Return False if just one of two sentences denies, or if each has a number or a name that the other lacks."""
    if bool(pattern(_DENIAL).search(one)) != bool(pattern(_DENIAL).search(other)):
        return False
    values = (set(pattern(r"\d+|(?<=[^.!?])\b[A-Z]\w+").findall(each)) for each in (one, other))
    own, others = ({value.casefold() for value in each} for each in values)
    return all(value in other.casefold() for value in own) or all(value in one.casefold() for value in others)


def _gather(view: View, seed: Sentence) -> list[Sentence]:
    """Return the seed, and the nearest sentence of each of its speaker's episodes and facts that may say the same."""
    own = topic_terms(seed.text)
    passages, counts = np.unique(view.passages.words.find(sorted(own)).rows, return_counts=True)
    wanted = (counts >= 2) & (view.passages.speakers(passages) == view.speakers[view.atom(seed.row).person])
    worded = best(passages[wanted], counts[wanted] + 1 / view.passages.words.lengths[passages[wanted]], _BY_WORDS)
    meant: set[int] = set()
    if (vector := _own_vector(view, seed)) is not None and view.passages.vectors is not None:
        rows, cosines = view.passages.vectors.search(vector)
        near = view.passages.vectors.space.similarity(cosines) >= ALIKE
        meant = set(view.passages.atom[best(rows[near], cosines[near], _BY_MEANING)].tolist())
    group = [seed]
    for row in sorted({*view.passages.atom[worded].tolist(), *meant} - {seed.row}):
        mention = view.latest(row)
        is_fact = mention.atom.kind in (Kind.FACT, Kind.RULE) and mention.derived is None
        if mention.atom.person == view.atom(seed.row).person and (is_fact or _is_source(view, row)):
            shared = {each: len(own & topic_terms(each.text)) for each in _sentences(view, row)}
            nearest = max(shared, key=shared.__getitem__, default=None)
            if nearest and (shared[nearest] >= 2 or row in meant) and _may_agree(seed.text, nearest.text):
                group.append(nearest)
    return group


def _cluster(view: View, group: list[Sentence], states: Floats) -> Cluster | None:
    assert view.passages.vectors is not None
    alike = view.passages.vectors.space.similarity(states @ states[0]) >= ALIKE
    members, states = [each for each, kept in zip(group, alike, strict=True) if kept], states[alike]
    occasions = _occasions(view, members)
    if occasions < OCCASIONS or not all(_is_source(view, each.row) for each in members):
        return None  # Too rare, or else it is stored as a fact already.
    entropy = float(quantum.entropy(states))
    if entropy > ENTROPY * np.log(max(len(members), OCCASIONS)):
        return None
    for place in np.argsort(-(states @ states.T).mean(1), kind="stable").tolist():
        central = members[place]
        others = [each for each in members if each != central and _restates(each.text, central.text)]
        occasions = _occasions(view, [central, *others])
        recurs = not others or _held(central.text, " ".join(each.text for each in others)) >= _IN_ALL
        if occasions >= OCCASIONS and recurs and not gives_orders(central.text):
            return Cluster([central, *others], max(entropy, 0), occasions)
    return None


def _restates(text: str, central: str) -> bool:
    # Chinese has no capitals to mark a name, so any run may be one, and must be much the same in both.
    theirs, names = topic_terms(text), (topic_terms(word) for word in topic_words(central) if not word.isascii())
    is_same_thing = all(2 * len(name & theirs) >= len(name) for name in names)
    return is_same_thing and _may_agree(central, text) and _held(central, text) >= _IN_EACH


def _held(sentence: str, other: str) -> float:
    """Return the share of a sentence's words that another text holds. Half of a long name counts for little."""
    theirs = topic_terms(other)
    return fmean((len(word & theirs) / len(word)) ** 2 for word in map(topic_terms, topic_words(sentence)) if word)


def _occasions(view: View, group: list[Sentence]) -> int:
    witnesses: list[Mention] = []
    for mention in (mention for each in group for mention in view.mentions(each.row, 50)):
        if all(independent(mention, witness) for witness in witnesses):
            witnesses.append(mention)
    return len(witnesses)


def _own_vector(view: View, sentence: Sentence) -> Floats | None:
    """Return the index's vector of a sentence that is a whole memory."""
    atom, first = view.atom(sentence.row), view.passages.first[[sentence.row]]
    if (
        view.passages.vectors is None
        or atom.content.strip() != sentence.text
        or not view.passages.vectors.present[first[0]]
    ):
        return None
    vector: Floats = view.passages.vectors.get(first)[0]
    return vector / np.linalg.norm(vector)


async def _vectors(view: View, models: VaultModels, some: list[Sentence]) -> dict[Sentence, Floats]:
    # A speaker's name in front would make all of their sentences look alike.
    known = {each: _own_vector(view, each) if view.atom(each.row).person == "user" else None for each in some}
    pairs = list({("document", each.text): None for each, vector in known.items() if vector is None})
    rows = await models.shared.embed(pairs, background=True) if pairs else ()
    made = {text: row for (_, text), row in zip(pairs, rows, strict=True)}
    return {each: made[each.text] if vector is None else vector for each, vector in known.items()}
