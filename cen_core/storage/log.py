"""What a storage backend provides, and the header that chains one record to the next."""

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

SALT_SIZE = 16


class Header(NamedTuple):
    """A record without its payload. It stays when the payload is erased, so the chain stays whole."""

    writer: str
    sequence: int
    previous: bytes
    clock: int
    digest: bytes

    def hash(self) -> bytes:
        fields = f"{self.writer}:{self.sequence}:{self.previous.hex()}:{self.clock}:{self.digest.hex()}"
        return hashlib.sha256(fields.encode()).digest()


class Head(NamedTuple):
    """Where a writer stands: its last sequence number and header hash, and the highest clock that it has seen."""

    writer: str
    sequence: int
    hash: bytes
    clock: int


class Entry(NamedTuple):
    """A stored payload. `position` rises in the order in which this database received the records."""

    position: int
    clock: int
    payload: bytes


@dataclass(frozen=True, slots=True)
class Page:
    """Some entries, and how many erasures the log had been through when they were read."""

    entries: Sequence[Entry]
    erasures: int


def chain(head: Head, payloads: Sequence[bytes]) -> tuple[Head, list[tuple[Header, bytes]]]:
    """Return the new head, and for each payload its header and its salted form.

    The salt is stored with the payload and erased with it, so a header that is left confirms no guess.
    """
    records = []
    for payload in payloads:
        salted = os.urandom(SALT_SIZE) + payload
        clock = max(time.time_ns() // 1000, head.clock + 1)
        header = Header(head.writer, head.sequence + 1, head.hash, clock, hashlib.sha256(salted).digest())
        head = Head(head.writer, header.sequence, header.hash(), clock)
        records.append((header, salted))
    return head, records


class Log(Protocol):
    """One vault's append-only records and its disposable derived values. Every method may raise StorageError."""

    secret: bytes
    """Random bytes of this vault, which make the keys of derived values opaque."""

    async def append(self, payloads: Sequence[bytes]) -> None:
        """Add the payloads, all or none, and return once they are durable."""

    async def read(self, after: int, limit: int) -> Page:
        """Return up to `limit` entries past position `after`, leaving out the erased ones."""

    async def erase(self, positions: Sequence[int], payloads: Sequence[bytes], prefixes: Sequence[bytes], seen: int) -> bool:
        """Drop the payloads at `positions` and the values whose keys start with `prefixes`, and append `payloads`.

        No trace is left on disk. Return False, having done nothing, if the log has grown past position `seen`.
        """

    async def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return those derived values that exist."""

    async def put(self, values: Mapping[bytes, bytes], erasures: int) -> None:
        """Keep derived values, unless there has been an erasure since the count was `erasures`."""

    async def lease(self, holder: str, seconds: float) -> bool:
        """Take, renew or (with 0 seconds) give up the right to do background work; False if another holds it."""

    async def close(self) -> None: ...
