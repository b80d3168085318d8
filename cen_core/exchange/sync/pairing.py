"""The key that the devices of one vault share, and the code in which a person carries it from one to the next."""

import base64
import hashlib
import re
import unicodedata

from cen_core.domain.errors import InputError, StorageError
from cen_core.storage.log import PAIRING, VaultRow
from cen_core.storage.seam import Seam

KEY_SIZE = 22
_CHECK_SIZE = 3
_GROUP = 5
_LOOKALIKES = str.maketrans("018", "OIB")  # Base 32 has none of these digits.


def spell_code(key: bytes) -> str:
    letters = base64.b32encode(key + _check(key)).decode()
    return "-".join(letters[start : start + _GROUP] for start in range(0, len(letters), _GROUP))


def read_code(code: str) -> bytes:
    """Return the key in a code, however it was spaced or cased. Raise InputError if it was mistyped."""
    letters = re.sub(r"\W", "", unicodedata.normalize("NFKC", code)).upper().translate(_LOOKALIKES)
    try:
        spelled = base64.b32decode(letters)
    except ValueError:
        spelled = b""
    key = spelled[:KEY_SIZE]
    if spelled[KEY_SIZE:] != _check(key):
        raise InputError("That pairing code is mistyped. It has eight groups of five, as `cen-memory pair` shows it.")
    return key


def pairing_key(seam: Seam, vault: VaultRow) -> bytes | None:
    try:
        return vault.pairing and seam.cipher.open(vault.pairing, PAIRING)
    except ValueError:
        raise StorageError(f"The pairing of the vault in {seam.log.database.place} is damaged: pair again.") from None


async def set_pairing(seam: Seam, key: bytes | None) -> None:
    """Keep the key with the vault, sealed if the vault is encrypted; None ends the pairing."""
    async with seam.log.locked() as (session, vault):
        sealed = key and seam.cipher.seal(key, PAIRING)
        await session.run("UPDATE cen_vaults SET pairing = ? WHERE id = ?", sealed, vault.id)


def _check(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()[:_CHECK_SIZE]
