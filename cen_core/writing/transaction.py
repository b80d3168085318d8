"""Several writes that reach the log together or not at all, and that meet each other at the gates on their way."""

import time
from collections.abc import Sequence
from dataclasses import replace

from cen_core.domain import claims
from cen_core.domain.atom import Mention
from cen_core.domain.records import Record
from cen_core.domain.settings import Settings
from cen_core.state.hush import Hush
from cen_core.state.state import State
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.writing import gates
from cen_core.writing.turns import Heard, Listener


class Transaction:
    """`Writer.transaction` gives it. No reader of the vault sees its records until they are committed."""

    def __init__(self, view: View, models: VaultModels, settings: Settings, hush: Hush) -> None:
        self.view, self.models, self.settings, self._hush = view, models, settings, hush
        self.records: list[Record] = []
        self.said: list[Mention] = []
        """The new sayings, which are followed up once they are committed."""
        self.noticed: list[Record] = []
        """What came of that."""
        self._listener = Listener(view, settings, hush)
        self.unsaid = self._listener.unsaid
        self._draft: State | None = None

    def add(self, *records: Record) -> None:
        self.records += records

    async def record(self, draft: Mention, *, restored: bool = False) -> Heard:
        """Add what may be kept of a saying. A `restored` one is from an export, which has all that followed from it."""
        heard = await self._listener.hear(draft, restored=restored)
        self.records += heard.mentions
        self.said += () if restored else heard.mentions
        return heard

    async def plan(
        self,
        draft: Mention,
        replaces: Sequence[str] = (),
        caused_by: Sequence[str] = (),
        *,
        done: Sequence[str] = (),
        dropped: Sequence[str] = (),
        insists: bool = False,
    ) -> gates.Plan:
        """Put a store through the gates of the vault and of the earlier writes. `add` its records to keep it."""
        ids = [self.require(each, "replaces").atom.id for each in replaces]
        causes = list(dict.fromkeys(self.require(each, "caused_by").atom.id for each in caused_by))
        held = [each for each in ids if self.view.find(each) is not None]
        decided = await gates.plan(self.view, self.models, self.settings, draft, held, self._hush, insists=insists)
        if self.records and not decided.refusal:
            decided = await self._plan_among_own(decided, ids)
        if not decided.refusal:
            gates.link_causes(self.view, decided, causes)
            for atom, state in (
                dict.fromkeys(done, claims.State.DONE) | dict.fromkeys(dropped, claims.State.DROPPED)
            ).items():
                gates.close(self.view, decided, atom, state)
        return decided

    @property
    def views(self) -> list[View]:
        """The vault's and, once there are records, one of those alone."""
        return [self.view, View(self._own)] if self.records else [self.view]

    def require(self, atom_id: str, argument: str) -> Mention:
        """Return the latest mention of an atom, here or in the vault. Raise InputError if there is none."""
        view = next((each for each in self.views[1:] if each.find(atom_id.strip().lower()) is not None), self.view)
        return view.latest(view.require(atom_id, argument))

    async def embed(self, *, waiting: bool = True) -> VaultModels:
        """Give the own records their vectors: those that the gates made or, if `waiting`, all. May raise ModelError."""
        view, models = View(self._own), self.models.over(self._own)
        await models.attach()
        atoms = map(view.atom, view.passages.unembedded().tolist())
        await models.keep({atom: made for atom in atoms if (made := models.recent(atom)) is not None})
        while waiting and len(missing := await models.next_missing()):
            await models.fill(missing)
        return models

    @property
    def _own(self) -> State:
        state = self._draft = self._draft or State(self.settings.timezone)
        for record in self.records[state.position :]:
            state.apply(state.position + 1, replace(record, clock=max(state.highest_clock + 1, time.time_ns() // 1000)))
        return state

    async def _plan_among_own(self, decided: gates.Plan, replaces: Sequence[str]) -> gates.Plan:
        view, models = View(self._own), await self.embed(waiting=False)
        own = [each for each in replaces if view.find(each) is not None]
        inner = await gates.plan(view, models, self.settings, decided.mention, own, self._hush)
        if inner.refusal:
            return inner
        decided.records += (record for record in inner.records if not isinstance(record, Mention))
        decided.threatened += inner.threatened
        decided.is_known |= inner.is_known
        decided.degraded = decided.degraded or inner.degraded
        return decided
