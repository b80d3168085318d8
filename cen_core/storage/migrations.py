"""The SQLite schema, as numbered steps. A vault's format version is the number of steps that it has been through.

A released step is never edited. A new kind of record needs a step too, even an empty one, so that an older
version refuses the vault and does not misread it.
"""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE vault (
            name BLOB NOT NULL,
            secret BLOB NOT NULL,
            writer TEXT NOT NULL,
            sequence INTEGER NOT NULL DEFAULT 0,
            hash BLOB NOT NULL DEFAULT x'',
            clock INTEGER NOT NULL DEFAULT 0,
            erasures INTEGER NOT NULL DEFAULT 0,
            scrubbed INTEGER NOT NULL DEFAULT 0,
            lease_holder TEXT NOT NULL DEFAULT '',
            lease_until REAL NOT NULL DEFAULT 0
        )""",
        """CREATE TABLE records (
            position INTEGER PRIMARY KEY,
            writer TEXT NOT NULL,
            sequence INTEGER NOT NULL,
            previous BLOB NOT NULL,
            clock INTEGER NOT NULL,
            digest BLOB NOT NULL,
            signature BLOB,
            payload BLOB,
            UNIQUE (writer, sequence)
        )""",
        "CREATE TABLE derived (key BLOB PRIMARY KEY, value BLOB NOT NULL)",
    ),
)
