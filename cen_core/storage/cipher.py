"""Authenticated encryption (AES-256-GCM), and the written form of a key."""

import base64
import hmac
import os
from typing import Protocol

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from cen_core.domain.errors import InputError

KEY_SIZE = 32
_NONCE_SIZE = 12


class Cipher(Protocol):
    def seal(self, plain: bytes, label: bytes) -> bytes:
        """Return the stored form of `plain`, which opens only under the same label."""

    def open(self, sealed: bytes, label: bytes) -> bytes:
        """Return what was sealed. Raise ValueError if the key or the label differs, or a byte was changed."""

    def hide(self, digest: bytes) -> bytes:
        """Return as many bytes, always the same for one digest, that confirm no guess without the key."""


class Plain:
    """The `Cipher` of a vault that is not encrypted."""

    def seal(self, plain: bytes, label: bytes) -> bytes:
        return plain

    def open(self, sealed: bytes, label: bytes) -> bytes:
        return sealed

    def hide(self, digest: bytes) -> bytes:
        return digest


class Keyed:
    """The `Cipher` of one key."""

    def __init__(self, key: bytes) -> None:
        self._aes = AESGCM(derive(key, b"seal"))
        self._hiding = derive(key, b"hide")

    def seal(self, plain: bytes, label: bytes) -> bytes:
        nonce = os.urandom(_NONCE_SIZE)
        return nonce + self._aes.encrypt(nonce, plain, label)

    def open(self, sealed: bytes, label: bytes) -> bytes:
        try:
            return self._aes.decrypt(sealed[:_NONCE_SIZE], memoryview(sealed)[_NONCE_SIZE:], label)
        except InvalidTag:
            raise ValueError("it fails authentication") from None

    def hide(self, digest: bytes) -> bytes:
        return derive(self._hiding, digest)[: len(digest)]


def derive(key: bytes, purpose: bytes) -> bytes:
    """Return a key for one purpose, which tells nothing of the others."""
    return hmac.digest(key, purpose, "sha256")


def new_key() -> bytes:
    return os.urandom(KEY_SIZE)


def spell_key(key: bytes) -> str:
    return base64.b64encode(key).decode()


def read_key(text: str, source: object) -> bytes:
    """Return the key that `spell_key` wrote; raise InputError that names `source` if the text is none."""
    try:
        key = base64.b64decode(text.strip(), validate=True)
    except ValueError:
        key = b""
    if len(key) != KEY_SIZE:
        raise InputError(f"{source} holds no key: a key is 32 random bytes in base64 (`openssl rand -base64 32`).")
    return key
