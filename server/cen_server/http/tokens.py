"""Tokens, kept as digests beside the vaults: in `tokens.db`, or in the PostgreSQL database that all servers share."""

import asyncio
import hashlib
import json
import math
import secrets
import time
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Self

from cen_core.domain.errors import CenError, InputError
from cen_core.engine import Engine

_WINDOW = 60
_ROUNDING = 0.001


class ForbiddenError(CenError):
    """The token is valid, but not for this."""


@dataclass(frozen=True, kw_only=True)
class Grant:
    """What a token allows. It is the `Permit` of its requests."""

    vaults: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    """It also reaches the vaults whose names begin with one of these, so "" stands for all."""
    write: bool = False
    metrics: bool = False
    rate: int = 0
    """Requests a minute, over all servers. 0 sets no limit."""

    @property
    def sole_vault(self) -> str | None:
        return self.vaults[0] if len(self.vaults) == 1 and not self.prefixes else None

    def reaches(self, vault: str) -> bool:
        return vault in self.vaults or vault.startswith(self.prefixes)

    def __call__(self, vault: str, writes: bool) -> None:
        """Raise ForbiddenError unless it allows this. The message is the same whether or not the vault exists."""
        if not self.reaches(vault):
            reached = [*map(repr, self.vaults), *(f"any that begins with {each!r}" for each in self.prefixes)]
            raise ForbiddenError(
                f"`vault`: this token is not for that vault. It is for {', '.join(reached) or 'none'}."
            )
        if writes and not self.write:
            raise ForbiddenError("This token may only read. Nothing was written.")


EVERYTHING = Grant(prefixes=("",), write=True, metrics=True)


@dataclass(frozen=True)
class Token:
    digest: bytes
    name: str
    grant: Grant
    created: float
    revoked: float | None

    @classmethod
    def of(cls, digest: bytes, name: str, grant: str, created: float, revoked: float | None) -> Self:
        fields = json.loads(grant)
        fields |= {key: tuple(fields[key]) for key in ("vaults", "prefixes")}
        return cls(digest, name, Grant(**fields), created, revoked)


@dataclass
class _Share:
    """What this server holds of a token's allowance."""

    credit: int = 0
    empty_until: float = 0
    drawing: asyncio.Lock = field(default_factory=asyncio.Lock)


def digest_of(secret: str) -> bytes:
    """A token is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode()).digest()


class Tokens:
    """Use it as `async with Tokens(engine)`. Nothing is cached, so a revocation holds at once on every server.

    Every method may raise StorageError.
    """

    def __init__(self, engine: Engine) -> None:
        self._database = engine.backend.token_database()
        self._shares: defaultdict[bytes, _Share] = defaultdict(_Share)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._database.release()

    async def create(self, name: str, grant: Grant) -> str:
        """Return the secret of a new token, which is kept nowhere. Raise InputError if one in use has the name."""
        secret = "cen_" + secrets.token_urlsafe(32)
        sql = """INSERT INTO cen_tokens (digest, name, allows, created) VALUES (?, ?, ?, ?)
                 ON CONFLICT DO NOTHING RETURNING 1"""
        await self._database.connect(create=True)
        async with self._database.writing() as session:
            if not await session.run(sql, digest_of(secret), name, json.dumps(asdict(grant)), time.time()):
                raise InputError(f"There is a token named {name!r}. Revoke it first, or choose another name.")
        return secret

    async def revoke(self, name: str) -> None:
        """Raise InputError if no token in use has the name. Its row stays: revoking the last must not open a server."""
        sql = "UPDATE cen_tokens SET revoked = ? WHERE name = ? AND revoked IS NULL RETURNING 1"
        if await self._database.connect(create=False):
            async with self._database.writing() as session:
                if await session.run(sql, time.time(), name):
                    return
        raise InputError(f"No token in use is named {name!r}. `cen-memory tokens` lists them.")

    async def all(self) -> list[Token]:
        return await self._select("ORDER BY created")

    async def exist(self) -> bool:
        """Return whether a token was ever made."""
        return bool(await self._select("LIMIT 1"))

    async def find(self, secret: str) -> Token | None:
        return next(iter(await self._select("WHERE digest = ? AND revoked IS NULL", digest_of(secret))), None)

    async def spend(self, token: Token) -> int:
        """Count a request, and return 0; or, if it is over the token's rate, the seconds until one will not be.

        The allowance is one bucket in the database, which holds a minute's worth. A server draws a second's worth
        at a time, so that a busy token costs one write a second and not one a request.
        """
        if not (rate := token.grant.rate):
            return 0
        share, count = self._shares[token.digest], max(1, rate // _WINDOW)
        async with share.drawing:
            if not share.credit and time.time() >= share.empty_until:
                share.empty_until = await self._draw(token.digest, count * _WINDOW / rate)
                share.credit = 0 if share.empty_until else count
            if not share.credit:
                return max(1, math.ceil(share.empty_until - time.time()))
            share.credit -= 1
        return 0

    async def _draw(self, digest: bytes, seconds: float) -> float:
        """Return 0, or else the time from which the bucket has enough. `refilled` is when it will be full again."""
        async with self._database.writing() as session:
            sql = f"SELECT refilled FROM cen_tokens WHERE digest = ?{self._database.for_update}"
            rows, now = await session.run(sql, digest), time.time()
            refilled: float = max([now, *(row[0] for row in rows)]) + seconds
            if refilled > now + _WINDOW + _ROUNDING:
                return refilled - _WINDOW
            await session.run("UPDATE cen_tokens SET refilled = ? WHERE digest = ?", refilled, digest)
        return 0

    async def _select(self, clause: str, *values: object) -> list[Token]:
        if not await self._database.connect(create=False):
            return []
        async with self._database.reading() as session:
            rows = await session.run(f"SELECT digest, name, allows, created, revoked FROM cen_tokens {clause}", *values)
        return [Token.of(*row) for row in rows]
