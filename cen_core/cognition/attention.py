"""The few memories that the context puts before the agent: those that match, weighed by their saliency."""

from collections.abc import Iterator, Sequence
from itertools import islice

from cen_core.cognition.saliency import SALIENT, SaliencyMap
from cen_core.domain.atom import Kind, person
from cen_core.language.orders import gives_orders
from cen_core.state.filters import Filters
from cen_core.state.view import View

_MEMORIES = 8
_UNASKED_MEMORIES = 12
_LATEST = 100
_OWN_SPEAKER = 3


def salient(
    view: View,
    matches: dict[int, float],
    in_focus: Sequence[str],
    speaker: str | None,
    *,
    unasked: bool,
) -> list[int]:
    """Return the best of the matches. If `unasked`, the latest memories join them, and a turn must be salient."""
    if unasked:
        matches = _latest(view, speaker) | {row: 1 + score for row, score in matches.items()}
    saliency, weights = SaliencyMap(view, in_focus), {}
    for row, match in matches.items():
        if not (status := view.status(row)).current or status.pinned:
            continue
        mention, salience = status.mention, saliency.of(row).score
        atom, strength = mention.atom, view.strength(mention.atom.id)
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
    ranked = _distinct(view, sorted(weights, key=lambda row: -weights[row]), unasked=unasked)
    harmless = (row for row in ranked if not gives_orders(view.atom(row).content))
    return list(islice(harmless, _UNASKED_MEMORIES if unasked else _MEMORIES))


def _latest(view: View, speaker: str | None) -> dict[int, float]:
    """Return the latest facts and episodes, of the speaker too, each with a weight that falls with its age."""
    weights: dict[int, float] = {}
    for filters in (
        Filters(kind=Kind.FACT),
        Filters(kind=Kind.EPISODE),
        *([Filters(speaker=speaker)] if speaker else ()),
    ):
        rows = view.history.newest_first(filters)[0]
        latest = rows[~view.are_replaced(rows)][:_LATEST]
        weights |= {row: 1 - age / (2 * _LATEST) for age, row in enumerate(latest.tolist())}
    return weights


def _distinct(view: View, rows: list[int], *, unasked: bool) -> Iterator[int]:
    """Leave out the episodes whose words sleep has settled among the rows and, if `unasked`, any restatement."""
    mentions = {row: view.status(row).mention for row in rows}
    settled = [each.atom.content for each in mentions.values() if each.derived is not None]
    restated: set[int] = set()
    for row, mention in mentions.items():
        is_settled = mention.atom.kind is Kind.EPISODE and any(text in mention.atom.content for text in settled)
        if not is_settled and row not in restated:
            restated.update(view.status(row).agrees if unasked else ())
            yield row
