"""The schema of both backends, as numbered steps. A database's format is the number of steps that it has been through.

A released step is never edited. A new kind of record needs a step too, even an empty one, so that an older
version refuses the vault and does not misread it.
"""

from cen_core.domain.errors import StorageError
from cen_core.storage.database import Session

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE cen_vaults (
            id BIGINT PRIMARY KEY,
            slot BYTEA NOT NULL UNIQUE,
            wrapped_key BYTEA,
            name BYTEA NOT NULL,
            secret BYTEA NOT NULL,
            seed BYTEA NOT NULL,
            pairing BYTEA,
            position BIGINT NOT NULL,
            clock BIGINT NOT NULL,
            erasures BIGINT NOT NULL,
            lease_holder TEXT NOT NULL DEFAULT '',
            lease_until DOUBLE PRECISION NOT NULL DEFAULT 0
        )""",
        """CREATE TABLE cen_writers (
            vault BIGINT NOT NULL,
            public_key BYTEA NOT NULL,
            voucher BYTEA NOT NULL,
            sequence BIGINT NOT NULL,
            hash BYTEA NOT NULL,
            PRIMARY KEY (vault, public_key)
        )""",
        """CREATE TABLE cen_records (
            vault BIGINT NOT NULL,
            position BIGINT NOT NULL,
            writer BYTEA NOT NULL,
            sequence BIGINT NOT NULL,
            previous BYTEA NOT NULL,
            clock BIGINT NOT NULL,
            digest BYTEA NOT NULL,
            signature BYTEA,
            receipt BYTEA,
            payload BYTEA,
            PRIMARY KEY (vault, position)
        )""",
        "CREATE INDEX cen_receipts ON cen_records (vault) WHERE receipt IS NOT NULL",
        """CREATE TABLE cen_derived (
            vault BIGINT NOT NULL,
            key BYTEA NOT NULL,
            value BYTEA NOT NULL,
            PRIMARY KEY (vault, key)
        )""",
        """CREATE TABLE cen_tokens (
            digest BYTEA PRIMARY KEY,
            name TEXT NOT NULL,
            allows TEXT NOT NULL,
            created DOUBLE PRECISION NOT NULL,
            revoked DOUBLE PRECISION,
            refilled DOUBLE PRECISION NOT NULL DEFAULT 0
        )""",
        "CREATE UNIQUE INDEX cen_token_names ON cen_tokens (name) WHERE revoked IS NULL",
    ),
    # Records gain fields and the pin. They are signed, so the old ones stay as they are.
    (
        "ALTER TABLE cen_vaults ADD COLUMN zone TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE cen_vaults ADD COLUMN scrubbed BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE cen_vaults ADD COLUMN rewritten BIGINT NOT NULL DEFAULT -1",
        "UPDATE cen_vaults SET scrubbed = erasures",
        """CREATE TABLE cen_removals (
            vault BIGINT NOT NULL,
            erasure BIGINT NOT NULL,
            position BIGINT NOT NULL,
            PRIMARY KEY (vault, erasure, position)
        )""",
    ),
)


def latest_format() -> int:
    return len(MIGRATIONS)


def check_format(place: object, number: int) -> None:
    """Raise StorageError if a format is newer than this program."""
    if number > latest_format():
        raise StorageError(
            f"{place} has format {number}, and this version reads up to {latest_format()}: upgrade cen-memory."
        )


async def migrate(session: Session, number: int) -> None:
    """Take a database of this format through the steps that it lacks, in the caller's transaction."""
    for step in MIGRATIONS[number:]:
        for statement in step:
            await session.run(statement)
