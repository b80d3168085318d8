"""The ledger's two tables. A row keeps its number for good, so whatever is removed leaves an empty one."""

from enum import IntEnum

import numpy as np

from cen_core.domain.arrays import NONE
from cen_core.domain.atom import Kind, Origin
from cen_core.state.columns import Blobs, Column, Ids, Saved

KINDS = tuple(Kind)
ORIGINS = tuple(Origin)
NO_KIND = 255
NEVER_JUDGED = 255


class Fate(IntEnum):
    """What has become of a mention's record. Only one that counts has an atom."""

    COUNTS = 0
    COPY = 1  # Another record has the same id.
    VOID = 2  # It was undone, or came after its tombstone. The log still holds its text.
    GONE = 3


class Atoms(Saved):
    """A row for each atom, in order of arrival. Moment, offset and session are those of its latest mention."""

    def __init__(self) -> None:
        self.ids = Ids(19)
        self.kind = Column(np.uint8)
        self.speaker = Column(np.int32)
        self.born = Column(np.int32)
        """How many mentions had arrived before it."""
        self.first = Column(np.int32)
        """The mention that arrived first."""
        self.last = Column(np.int32)
        """The mention that arrived last, from which `Mentions.sibling` leads to all others."""
        self.latest = Column(np.int32)
        self.moment = Column(np.float64)
        self.offset = Column(np.int32)
        self.session = Column(np.int32)
        self.before = Column(np.int32, none=NONE)
        """The turn that it follows. These two columns are the `follows` edges."""
        self.after = Column(np.int32, none=NONE)
        # `succession` keeps the rest, and only for the atoms that other records bear on.
        self.place_time = Column(np.float64)
        self.place_clock = Column(np.int64)
        self.successor = Column(np.int32)
        """One more than the row of the first atom that replaces it, or 0."""
        self.replaced_from = Column(np.float64)

    def __len__(self) -> int:
        """Return the number of rows, the empty ones too."""
        return len(self.ids)


class Mentions(Saved):
    """A row for each mention's record, in order of arrival."""

    def __init__(self) -> None:
        self.ids = Ids(24)
        self.payload = Blobs()
        self.blob = Column(np.int32)
        """Where in `payload` its record is: in the same row, unless it has changed places with a copy's."""
        self.fate = Column(np.uint8)
        self.position = Column(np.uint32)
        self.batch = Column(np.int32)
        self.clock = Column(np.int64)
        self.atom = Column(np.int32)
        self.sibling = Column(np.int32)
        """The atom's mention that arrived before it or, for a copy, the row that counts in its stead."""
        self.moment = Column(np.float64)
        self.offset = Column(np.int32)
        self.expires = Column(np.float64)
        self.session = Column(np.int32)
        self.about = Column(np.int32)
        self.origin = Column(np.uint8)
        self.derived = Column(np.bool_)
        self.highest_clock = Column(np.int64)
        """The highest up to here. A review from before it was made on a device that lacked some of these rows."""
        self.reviewed = Column(np.uint8)
        """The generation of the latest judge that is done with it, 0 for none, or `NEVER_JUDGED`."""
        self.tagged = Column(np.int32, 2)
        """(mention, tag) pairs."""
        self.mending = Column(np.int32, 2)
        """(mention, the mention whose wording it mends, or `NONE` if that was not there or has gone) pairs."""
        self.pin_copies = Column(np.int32)
        """The self memories that the page wrote in format 1, which pinned by copying."""

    @property
    def of_the_record(self) -> tuple[Column, ...]:
        """The columns that two records of one saying may differ in, labels aside."""
        return self.blob, self.position, self.batch, self.clock, self.moment, self.offset, self.origin

    def __len__(self) -> int:
        """Return the number of rows, whether or not they count."""
        return len(self.ids)
