"""Links the causes that a turn states to the earlier memories that they name."""

from collections.abc import Sequence

import numpy as np

from cen_core.atom import Kind, Origin
from cen_core.columns import NONE, Floats
from cen_core.errors import ModelError
from cen_core.language.causes import Stated, stated_causes
from cen_core.language.cues import Cue
from cen_core.language.passages import sentences
from cen_core.language.tokens import name_terms, pattern
from cen_core.language.topics import topic_terms
from cen_core.models.jobs import Role
from cen_core.records import CAUSES, Link
from cen_core.replica import Replica
from cen_core.retrieval import embedding
from cen_core.retrieval.hybrid import best
from cen_core.retrieval.index import Index
from cen_core.standing import Standing

# A clause names a memory if the share of its words that the memory holds, plus their similarity, comes to this.
NAMES = 1.15

_WORDS_ALONE = 0.7
_MEANING_ALONE = 0.7
_PART_OF_IT, _MOST_OF_IT = 0.25, 0.7
_NAMED = 0.7
_JUST_BEFORE = 0.5
_CANDIDATES = 6
_FROM_EACH = 4
_READ = 4000
_SINGULAR = r"(?i)\b(?:i|my|me)\b|我(?!们)"


async def link(replica: Replica, atom_ids: Sequence[str]) -> tuple[list[Link], str | None]:
    """Return the new edges that these atoms state and, if they were found by words alone, why."""
    ledger = replica.state.index.ledger
    stated = {
        each: found[:_FROM_EACH]
        for each in atom_ids
        if (row := ledger.find(each)) is not None and (found := stated_causes(ledger.atom(row).content[:_READ]))
    }
    clauses = list({pair.cause: None for each in stated.values() for pair in each if _can_name(pair.cause)})
    vectors, degraded = {}, None
    if clauses and replica.models.is_on(Role.EMBEDDER):
        try:
            rows = await embedding.embed(replica, [("document", clause) for clause in clauses])
            vectors = dict(zip(clauses, rows, strict=True))
        except ModelError as error:
            degraded = f"stated causes were linked by their words alone: {error}"
    index = replica.state.index
    standing = Standing(index.ledger)
    links = {
        (each.source, each.target): each
        for atom, pairs in stated.items()
        if (row := index.ledger.find(atom)) is not None
        for pair in pairs
        for each in _links(index, standing, row, pair, vectors)
    }
    # A chain runs one way, and a saying that is met again is no new observation.
    known = {pair for pair in links for way in (pair, pair[::-1]) if index.ledger.graph.edge(*way, CAUSES)}
    return [each for pair, each in links.items() if pair not in known], degraded


def _links(index: Index, standing: Standing, row: int, stated: Stated, vectors: dict[str, Floats]) -> list[Link]:
    """The turn is the effect of the memory that its cause names, and explains the memory that its effect names."""
    ids, before = index.ledger.atoms.ids, int(index.ledger.atoms.before[row])
    cause = _named(index, standing, row, stated.cause, vectors.get(stated.cause), _PART_OF_IT)
    effect = _named(index, standing, row, stated.effect, None, _MOST_OF_IT)
    links = []
    if cause is not None:
        links.append(Link(source=ids[cause], target=ids[row], relation=CAUSES, confidence=_NAMED))
    elif not stated.cause and before != NONE and _tells_something(index.ledger.atom(before).content):
        links.append(Link(source=ids[before], target=ids[row], relation=CAUSES, confidence=_JUST_BEFORE))
    if effect is not None and effect != cause and stated.cause:
        links.append(Link(source=ids[row], target=ids[effect], relation=CAUSES, confidence=_NAMED))
    return links


def _named(index: Index, standing: Standing, row: int, clause: str, vector: Floats | None, share: float) -> int | None:
    """Return the earlier atom that the clause names. Where words alone tell, they must be a `share` of its own."""
    if not _can_name(clause):
        return None
    own, end = sorted(topic_terms(clause)), int(index.first[row])
    scores = index.words.scores(index.words.find(own))[:end]
    worded = np.flatnonzero(scores > 0)
    passages = best(worded, scores[worded], _CANDIDATES)
    near: dict[int, float] = {}
    if vector is not None and (vectors := index.vectors) is not None:
        passages = np.union1d(passages, best(*vectors.search(vector, np.arange(len(index)) < end), _CANDIDATES))
        embedded = passages[vectors.present[passages]]
        similarities = vectors.space.similarity(vectors.cosines(embedded, vector))
        near = dict(zip(embedded.tolist(), similarities.tolist(), strict=True))
    fits = {}
    for passage in passages.tolist():
        atom, (held, exactness) = int(index.atom[passage]), _overlap(set(own), index.text(passage))
        similarity = near.get(passage, 0)
        is_named = (held >= _WORDS_ALONE and exactness >= share) or similarity >= _MEANING_ALONE
        is_named |= held + similarity >= NAMES
        if is_named and _may_be_named(standing, atom, row, clause):
            fits[atom] = held + exactness + similarity
    return max(fits, key=fits.__getitem__, default=None)


def _overlap(own: set[str], text: str) -> tuple[float, float]:
    """Return the share of the clause's terms in the nearest sentence, and the share of its main clause in them."""
    found = (0.0, 0.0)
    for sentence in sentences(text):
        if not Cue.QUESTION.search(sentence):
            # A sentence that gives the same reason is a sibling, and not the cause itself.
            main = topic_terms(next((each.effect for each in stated_causes(sentence) if each.effect), sentence))
            found = max(found, (len(own & main) / len(own), len(own & main) / max(len(main), 1)))
    return found


def _may_be_named(standing: Standing, atom: int, row: int, clause: str) -> bool:
    status, own = standing.status(atom), standing.ledger.latest(row)
    mention = status.mentions[-1]
    is_anothers = mention.atom.person != own.atom.person and not own.atom.is_assistant_turn
    is_singular = pattern(_SINGULAR).search(clause)
    return not (
        status.retracted
        or mention.origin is Origin.SLEEP
        or mention.atom.kind is Kind.PREDICTION
        or (is_anothers and is_singular and not mention.atom.is_assistant_turn)
        or not _tells_something(mention.atom.content)
        or any(_same_reason(clause, each) for each in stated_causes(mention.atom.content[:_READ]))
    )


def _same_reason(clause: str, stated: Stated) -> bool:
    own = topic_terms(clause)
    return 2 * len(own & topic_terms(stated.cause)) >= len(own) and own.isdisjoint(topic_terms(stated.effect))


def _can_name(clause: str) -> bool:
    """Return whether a clause says enough to pick out a memory: two topic words, or a name."""
    own = topic_terms(clause)
    return len(own) >= 2 or not own.isdisjoint(name_terms(clause[1:]))


def _tells_something(text: str) -> bool:
    return any(len(topic_terms(each)) >= 2 and not Cue.QUESTION.search(each) for each in sentences(text[:_READ]))
