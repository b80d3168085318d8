"""How records are chained and signed.

Each header holds the hash of its writer's header before, so one signature on the last record of a run covers the run.
Only headers are signed: erasing or encrypting a payload breaks nothing.
"""

import hashlib
import os
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from cen_core.storage.cipher import Cipher, derive

SALT_SIZE = 16
_DIGEST_SIZE = 32
# A run is checked and sent whole, so these bound the memory that an audit or a sync needs.
_RUN_RECORDS = 1000
_RUN_BYTES = 1 << 20


class Body(NamedTuple):
    """A record before it has a place in a chain: a payload, or a receipt."""

    digest: bytes
    payload: bytes | None = None
    receipt: bytes | None = None


class Row(NamedTuple):
    """A stored record. The first five fields are its header, which stays when the payload is erased."""

    writer: bytes
    sequence: int
    previous: bytes
    clock: int
    digest: bytes
    signature: bytes | None = None
    receipt: bytes | None = None
    """The digests of the records that its writer erased. It tells an erasure from a payload that was cut out."""
    payload: bytes | None = None

    def hash(self) -> bytes:
        fields = f"{self.writer.hex()}:{self.sequence}:{self.previous.hex()}:{self.clock}:{self.digest.hex()}"
        return hashlib.sha256(fields.encode()).digest()

    @property
    def is_emptied(self) -> bool:
        return self.payload is None and self.receipt is None

    @property
    def erases(self) -> list[bytes]:
        return digests_in(self.receipt or b"")


class Head(NamedTuple):
    """Where a writer stands: its last sequence number and header hash."""

    sequence: int
    hash: bytes


class Signer:
    """The identity under which one device writes to one vault."""

    def __init__(self, device_secret: bytes, seed: bytes) -> None:
        self.seed = seed
        self._key = Ed25519PrivateKey.from_private_bytes(derive(device_secret, b"writer" + seed))
        self.public_key = self._key.public_key().public_bytes_raw()
        self.id = writer_id(self.public_key)

    def chain(self, head: Head, clock: int, bodies: Sequence[Body]) -> Iterator[Row]:
        """Yield the bodies as signed runs that follow `head`, each with a clock later than `clock`."""
        sequence, previous = head
        first, size = sequence + 1, 0
        for left, body in zip(range(len(bodies) - 1, -1, -1), bodies, strict=True):
            sequence, clock = sequence + 1, max(time.time_ns() // 1000, clock + 1)
            row = Row(self.id, sequence, previous, clock, body.digest, None, body.receipt, body.payload)
            previous, size = row.hash(), size + len(body.payload or body.receipt or b"")
            if not left or sequence - first + 1 == _RUN_RECORDS or size >= _RUN_BYTES:
                row = row._replace(signature=self._key.sign(_statement(first, previous)))
                first, size = sequence + 1, 0
            yield row


@dataclass(frozen=True, slots=True)
class Run:
    """The records that one signature covers, with their payloads salted but not sealed."""

    public_key: bytes
    rows: Sequence[Row]

    @property
    def id(self) -> bytes:
        return self.rows[-1].hash()

    @property
    def parent(self) -> bytes:
        """The id of the run before it; empty for a vault's first."""
        return self.rows[0].previous

    def is_signed(self) -> bool:
        """Return whether its headers are an unbroken chain that the key's holder signed."""
        writer, previous = writer_id(self.public_key), self.parent
        for row in self.rows:
            if row.writer != writer or row.previous != previous:
                return False
            previous = row.hash()
        try:
            key = Ed25519PublicKey.from_public_bytes(self.public_key)
            key.verify(self.rows[-1].signature or b"", _statement(self.rows[0].sequence, previous))
        except (InvalidSignature, ValueError):
            return False
        return not any(row.signature for row in self.rows[:-1])

    def without(self, erased: Collection[bytes]) -> "Run":
        return Run(self.public_key, [row._replace(payload=None) if row.digest in erased else row for row in self.rows])


def writer_id(public_key: bytes) -> bytes:
    return hashlib.sha256(public_key).digest()[:16]


def payload_body(payload: bytes, cipher: Cipher) -> Body:
    """Return a payload's body. The salt is sealed and erased with the payload, so the digest confirms no guess."""
    salted = os.urandom(SALT_SIZE) + payload
    digest = hashlib.sha256(salted).digest()
    return Body(digest, cipher.seal(salted, digest))


def receipt_bodies(digests: Sequence[bytes]) -> list[Body]:
    receipts = (b"".join(digests[start : start + _RUN_RECORDS]) for start in range(0, len(digests), _RUN_RECORDS))
    return [receipt_body(receipt) for receipt in receipts]


def receipt_body(receipt: bytes) -> Body:
    return Body(hashlib.sha256(b"receipt:" + receipt).digest(), receipt=receipt)


def digests_in(receipt: bytes) -> list[bytes]:
    return [receipt[start : start + _DIGEST_SIZE] for start in range(0, len(receipt), _DIGEST_SIZE)]


def is_intact(row: Row) -> bool:
    """Return whether what an unsealed row holds is what its header promises."""
    if row.receipt is not None:
        return row.payload is None and receipt_body(row.receipt).digest == row.digest
    return row.payload is None or hashlib.sha256(row.payload).digest() == row.digest


def _statement(first: int, last_hash: bytes) -> bytes:
    # The run's start is signed too, or else a writer's next signature would adopt a record slipped in before it.
    return f"cen-memory run:{first}:{last_hash.hex()}".encode()
