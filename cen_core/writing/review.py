"""The judge's backlog: the mentions that it has yet to compare with their neighbours, or that an earlier judge did."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cen_core.domain.arrays import Rows
from cen_core.domain.atom import Mention, Origin
from cen_core.domain.records import Judgement, Relation, Review, generation
from cen_core.language.cues import Cue
from cen_core.models import judging
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth import policy
from cen_core.truth.comparison import compare, compare_again
from cen_core.writing.gates import is_news
from cen_core.writing.writer import Writer

_LOOKED_AT = 256


def backlog(view: View, *origins: Origin, atoms: Collection[int] | None = None) -> Rows:
    """Return the mentions that the present judge has not reviewed, in order of arrival."""
    return view.history.backlog(generation(judging.MODEL), *origins, atoms=atoms)


def new_stores(view: View) -> Rows:
    """Return the stores that no judge has reviewed."""
    return view.history.backlog(1, Origin.STORE)


def most_urgent(view: View, retrieved: Collection[str], count: int, *, imported: bool) -> list[Mention]:
    """Return mentions to review: new stores, retrieved ones, turns, what an earlier judge saw, and `imported` ones."""
    history, rows, turns = view.history, backlog(view), view.history.backlog(1, Origin.TURN)
    changes = [row for row in turns[-_LOOKED_AT:].tolist() if Cue.UPDATE.search(history.mention(row).atom.content)]
    served = backlog(view, atoms=[row for row in map(view.find, retrieved) if row is not None])
    seen = rows[history.reviewed(rows)]
    decided = np.intersect1d(seen, backlog(view, atoms=history.judged_atoms())) if len(seen) else seen
    queues = new_stores(view), served, changes, decided, turns, seen, rows if imported else ()
    return list(
        map(history.mention, list(dict.fromkeys(int(row) for queue in queues for row in queue[:count]))[:count])
    )


async def judge(view: View, models: VaultModels, mention: Mention) -> list[Judgement]:
    """Return what the judge makes of a mention, and of what an earlier judge had. May raise ModelError."""
    findings = (await compare(view, models, mention, waiting=False)).findings
    found = list(filter(None, map(policy.judgement, findings)))
    row = view.atom_of(mention.id)
    for earlier in [] if row is None else [each for each in view.judgements(row) if each.new == mention.id]:
        renewed = replace(earlier, relation=Relation.COEXISTS, model=judging.MODEL, clash=None, probability=1.0)
        is_open = earlier.generation and is_news(view, renewed) and all(each.old != earlier.old for each in found)
        if is_open and (other := view.atom_of(earlier.old)) is not None:
            finding = await compare_again(view, models, mention, other)
            found.append((finding and policy.judgement(finding)) or replace(renewed, clock=0, written=None, batch=None))
    return [each for each in found if not _is_overruled(view, each)]


def _is_overruled(view: View, judgement: Judgement) -> bool:
    """Return whether the caller has restored the older memory since the newer was said. That word stands."""
    new, old = view.mention(judgement.new), view.atom_of(judgement.old)
    return judgement.clash is not None and new is not None and old is not None and view.restored_at(old) > new.clock


async def review(writer: Writer, mentions: list[Mention], batch: str | None = None) -> list[Judgement]:
    """Judge these mentions, and record it. The caller holds the lease. May raise ModelError."""
    view, found, reviews = await writer.view(), list[Judgement](), []
    for mention in (each for each in mentions if view.mention(each.id)):
        reviews.append(Review(mention=mention.id, horizon=view.history.highest_clock(), model=judging.MODEL))
        found += await judge(view, writer.models, mention)
    async with writer.transaction() as writes:
        view = writes.view
        found = [each for each in found if view.mention(each.new) and view.mention(each.old) and is_news(view, each)]
        # An undo of the batch takes back what was found, and does not put the mentions back in the backlog.
        writes.add(*(replace(each, batch=batch) for each in found), *reviews)
    return found
