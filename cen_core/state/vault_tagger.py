"""The tagger as one vault uses it: atoms get their claims from the cache, or else from the model."""

from collections.abc import Mapping

import numpy as np

from cen_core.domain.arrays import Rows
from cen_core.domain.atom import Atom, Kind
from cen_core.domain.claims import Claim, Intent, Span
from cen_core.domain.errors import StorageError
from cen_core.domain.settings import Role
from cen_core.domain.text import clip
from cen_core.language.passages import chunk_groups
from cen_core.models import tagging
from cen_core.models.models import Models
from cen_core.state.activity import Activity
from cen_core.state.claims import packed
from cen_core.state.history import History
from cen_core.state.state import State
from cen_core.storage.seam import Seam

_PASSAGES, _OF_THE_ASSISTANT = 24, 3
"""How much of a text is tagged: its start, and its last passage. A long reply is advice, but for its two ends."""
_AT_ONCE = 32
_WHILE_WAITING = 8
_LOOK_UP = 2000
_QUERY_BYTES = 300


class VaultTagger:
    """A method that runs the model raises ModelError if that is not there."""

    def __init__(self, shared: Models, state: State, seam: Seam | None, activity: Activity) -> None:
        self._shared, self._state, self._index, self._seam, self._activity = shared, state, state.index, seam, activity

    @property
    def is_usable(self) -> bool:
        return self._shared.is_on(Role.TAGGER) and Role.TAGGER not in self._shared.failures

    async def intent(self, query: str) -> Intent | None:
        """Return what a query asks for. A long text is a request or a paste, and asks for none of those things."""
        text, memo = query.strip(), self._state.memo("intents")
        if text not in memo and clip(text, _QUERY_BYTES) == text:
            (row,) = await self._shared.run(Role.TAGGER, [(tagging.QUERY, tagging.worded(text, [(0, len(text))]))])
            memo[text] = tagging.intent(row)
        return memo.get(text)

    async def next_missing(self) -> Rows:
        """Return some atoms that have no claims even in the cache: the latest first, and imported ones last."""
        missing = self._index.untagged()[::-1]
        missing = missing[History(self._state.ledger).are_imported(missing).argsort(kind="stable")]
        lacking = await self._look_up(missing[:_AT_ONCE])
        return self._first(lacking, _AT_ONCE) if len(lacking) else (await self._look_up(missing[:_LOOK_UP]))[:0]

    async def tag_latest(self) -> None:
        """Tag the little that has just come in, for a caller who waits."""
        if self._shared.is_on(Role.TAGGER) and len(missing := self._index.untagged()[::-1][:_LOOK_UP]):
            await self.tag(self._first(await self._look_up(missing), _WHILE_WAITING), background=False)

    async def tag(self, atoms: Rows, *, background: bool) -> None:
        """Give these atoms their claims, unless they have them or need none."""
        ledger = self._state.ledger
        rows = await self._look_up(atoms[np.isin(atoms, self._index.untagged())])
        groups = {atom: _groups(atom) for atom in (ledger.latest(row).atom for row in rows.tolist())}
        pairs = [(_voice(atom), tagging.worded(atom.content, each)) for atom, some in groups.items() for each in some]
        answers = iter(await self._shared.run(Role.TAGGER, pairs, background=background) if pairs else ())
        await self._keep(
            {
                atom.id: [claim for chunks in some for claim in tagging.claims(chunks, next(answers))]
                for atom, some in groups.items()
            }
        )

    async def _keep(self, claims: Mapping[str, list[Claim]]) -> None:
        held = {atom: packed(each) for atom, each in claims.items() if self._state.ledger.find(atom) is not None}
        self._place(held)
        if self._seam and held:
            try:
                await self._seam.put({(atom, tagging.MODEL): each for atom, each in held.items()}, self._state.epoch)
            except StorageError as error:  # They are in use all the same.
                self._activity.failures["cache"] = str(error)

    async def _look_up(self, rows: Rows) -> Rows:
        """Place the cached claims of these atoms, and return the atoms that have none."""
        ids = self._state.ledger.atoms.ids
        if self._seam and len(rows):
            named = [ids[row] for row in rows.tolist()]
            values = await self._seam.get([(atom, tagging.MODEL) for atom in named])
            self._place({atom: value for atom, value in zip(named, values, strict=True) if value is not None})
        lacking: Rows = rows[(ids.at(rows) != b"") & ~self._index.claims.tagged[rows]]
        return lacking

    def _place(self, claims: Mapping[str, bytes]) -> None:
        for atom, each in claims.items():
            if (row := self._state.ledger.find(atom)) is not None:  # It may have been removed meanwhile.
                self._index.claims.set(row, each)
                self._state.unsaved += 1

    def _first(self, atoms: Rows, passages: int) -> Rows:
        sizes = self._index.first[atoms + 1] - self._index.first[atoms]
        return atoms[: sizes.cumsum().searchsorted(passages) + 1]


def _groups(atom: Atom) -> list[list[Span]]:
    groups = chunk_groups(atom.content, tagging.MOST_CHUNKS)
    most = _OF_THE_ASSISTANT if atom.is_assistant_turn else _PASSAGES
    return groups if len(groups) <= most else [*groups[: most - 1], groups[-1]]


def _voice(atom: Atom) -> str:
    if atom.person not in ("user", "assistant"):
        return "person"
    return atom.person if atom.kind is Kind.EPISODE else "note"
