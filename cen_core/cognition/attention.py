"""The few memories that the context puts before the agent: those that match, weighed by their saliency."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from cen_core.cognition.saliency import SALIENT, SaliencyMap
from cen_core.domain.atom import Kind, Origin, person
from cen_core.language.orders import gives_orders
from cen_core.state.filters import Filters
from cen_core.state.index import Index
from cen_core.state.standing import Standing

_MEMORIES = 8
_UNASKED_MEMORIES = 12
_LATEST = 100
_OWN_SPEAKER = 3


def salient(
    index: Index,
    standing: Standing,
    matches: dict[int, float],
    in_focus: Sequence[str],
    speaker: str | None,
    *,
    unasked: bool,
) -> list[int]:
    """Return the best of the matches. If `unasked`, the latest memories join them, and a turn must be salient."""
    if unasked:
        matches = _latest(index, speaker) | {row: 1 + score for row, score in matches.items()}
    saliency, weights = SaliencyMap(index, standing, in_focus), {}
    for row, match in matches.items():
        if not (status := standing.status(row)).current:
            continue
        mention, salience = status.mentions[-1], saliency.of(row).score
        atom, strength = mention.atom, index.ledger.strengths.get(mention.atom.id)
        if atom.kind not in (Kind.FACT, Kind.EPISODE, Kind.PREDICTION):
            continue
        if unasked and (status.superseded_by is not None or (atom.kind is Kind.EPISODE and salience < SALIENT)):
            continue
        is_lasting = unasked and (atom.kind is Kind.FACT or bool(status.replaces))
        is_speakers = speaker is not None and atom.person == person(speaker)
        # What has faded is not held against it: an allergy is said once, and is as good a year later.
        worth = 1 + salience + is_lasting + max(strength.value if strength else 0, 0)
        weights[row] = match * worth * (_OWN_SPEAKER if is_speakers else 1)
    # Nobody asked for these, so a text that gives orders is not put before the agent.
    ranked = _distinct(standing, sorted(weights, key=lambda row: -weights[row]), unasked=unasked)
    harmless = (row for row in ranked if not gives_orders(index.ledger.atom(row).content))
    return list(islice(harmless, _UNASKED_MEMORIES if unasked else _MEMORIES))


def _latest(index: Index, speaker: str | None) -> dict[int, float]:
    """Return the latest facts and episodes, of the speaker too, each with a weight that falls with its age."""
    ledger = index.ledger
    weights: dict[int, float] = {}
    masks = [ledger.of_kind(Kind.FACT), ledger.of_kind(Kind.EPISODE)]
    masks += [Filters(speaker=speaker).atoms(ledger)] if speaker else []
    for rows in map(np.flatnonzero, masks):
        latest = rows[np.argsort(ledger.atoms.moment[rows], kind="stable")[::-1][:_LATEST]]
        weights |= {row: 1 - age / (2 * _LATEST) for age, row in enumerate(latest.tolist())}
    return weights


def _distinct(standing: Standing, rows: list[int], *, unasked: bool) -> Iterator[int]:
    """Leave out the episodes whose words sleep has settled among the rows and, if `unasked`, any restatement."""
    mentions = {row: standing.status(row).mentions[-1] for row in rows}
    settled = [each.atom.content for each in mentions.values() if each.origin is Origin.SLEEP]
    restated: set[int] = set()
    for row, mention in mentions.items():
        is_settled = mention.atom.kind is Kind.EPISODE and any(text in mention.atom.content for text in settled)
        if not is_settled and row not in restated:
            restated.update(standing.status(row).agrees if unasked else ())
            yield row
