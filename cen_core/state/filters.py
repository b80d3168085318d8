"""A caller's filters, as a mask that applies before any top k is cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cen_core.domain.arrays import NONE, Array, Mask
from cen_core.domain.atom import Kind, person
from cen_core.domain.clock import Bound
from cen_core.language.tokens import fold
from cen_core.state.columns import Names
from cen_core.state.ledger import Ledger


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """An atom passes if one of its mentions meets them all, and has every one of `tags`. Times are inclusive."""

    tags: Sequence[str] = ()
    kind: Kind | None = None
    speaker: str | None = None
    session: str | None = None
    since: Bound | None = None
    until: Bound | None = None
    as_of: Bound | None = None

    def __bool__(self) -> bool:
        others = self.kind, self.speaker, self.session, self.since, self.until, self.as_of
        return bool(self.tags) or any(value is not None for value in others)

    def mentions(self, ledger: Ledger) -> Mask:
        """Return which mentions pass."""
        mentions = ledger.mentions
        passing: Mask = mentions.atom.values != NONE
        if not passing.any():
            return passing
        for tag in self.tags:
            tagged = np.zeros(len(mentions), bool)
            tagged[mentions.tagged[_is(mentions.tagged[:, 1], ledger.tags, fold(tag)), 0]] = True
            passing &= tagged
        if self.kind is not None:
            passing &= ledger.of_kind(self.kind)[mentions.atom.values]
        if self.speaker is not None:
            passing &= _is(ledger.atoms.speaker.values, ledger.speakers, person(self.speaker))[mentions.atom.values]
        if self.session is not None:
            passing &= _is(mentions.session.values, ledger.sessions.names, self.session)
        if self.since is not None:
            passing &= self.since.distance(mentions.moment.values, mentions.offset.values) >= 0
        for end in (self.until, self.as_of):
            if end is not None:
                passing &= end.distance(mentions.moment.values, mentions.offset.values) <= 0
        return passing

    def atoms(self, ledger: Ledger) -> Mask:
        """Return which atoms pass."""
        passing = np.zeros(len(ledger.atoms), bool)
        passing[ledger.mentions.atom[self.mentions(ledger)]] = True
        return passing


def _is(numbers: Array, names: Names, name: str) -> Mask:
    number = names.find(name)
    return np.zeros(len(numbers), bool) if number is None else numbers == number
