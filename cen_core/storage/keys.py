"""The keys that live outside the vaults: the master keys that wrap each vault's key, and this device's secret."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from cen_core.domain.errors import InputError, StorageError
from cen_core.domain.settings import Settings
from cen_core.storage.cipher import Keyed, new_key, read_key, spell_key
from cen_core.storage.extras import import_extra
from cen_core.storage.files import write_private

_SERVICE = "cen-memory"
_WRAPPING = b"vault key"


class MasterKeys:
    """The configured master keys. The first one wraps; any of them unwraps, so a change can be made in steps.

    They are read anew for each use: a running server must not wrap with a key that has been dropped since.
    """

    def __init__(self, settings: Settings) -> None:
        self._given, self._file = settings.master_key, settings.master_key_file
        if sum(map(bool, (self._given, self._file, settings.keyring))) > 1:
            raise InputError("Set only one of master_key, master_key_file and keyring.")
        if self._file is not None:
            self._file = settings.home / self._file.expanduser()
        self._keyring = import_extra("keyring", "keyring") if settings.keyring else None
        if self._keyring is not None:
            self._keyring.get_keyring()  # Loads the platform's native modules, which must not happen later.
        self._account = str(settings.home)
        self.writable = bool(self._file or self._keyring)
        self.configured = self.writable or self._given is not None
        self.source = "the OS keyring" if self._keyring else str(self._file or "master_key")

    def read(self) -> list[bytes]:
        """Return the keys, the newest first; none if the file or the keyring's entry is missing."""
        text = self._given.get_secret_value() if self._given else ""
        if self._file is not None:
            text = _read_text(self._file) or ""
        elif self._keyring is not None:
            text = self._ask_keyring("get_password") or ""
        return [read_key(word, self.source) for word in text.replace(",", " ").split()]

    def write(self, keys: Sequence[bytes]) -> None:
        text = "".join(f"{spell_key(key)}\n" for key in keys)
        if self._file is None:
            self._ask_keyring("set_password", text)
            return
        try:
            write_private(self._file, text)
        except OSError as error:
            raise StorageError(f"Cannot write {self._file}: {error}") from error

    def wrap(self, key: bytes) -> bytes:
        return Keyed(self._required("Encryption needs a master key")[0]).seal(key, _WRAPPING)

    def unwrap(self, wrapped: bytes, place: str) -> bytes:
        for master in self._required(f"The vault in {place} is encrypted"):
            with suppress(ValueError):
                return Keyed(master).open(wrapped, _WRAPPING)
        raise StorageError(f"The vault in {place} is encrypted with another master key than the one in {self.source}.")

    def _required(self, reason: str) -> list[bytes]:
        if not self.configured:
            raise StorageError(f"{reason}, but none of master_key, master_key_file and keyring is set.")
        if not (keys := self.read()):
            raise StorageError(
                f"{reason}, but {self.source} has no master key. Put yours back or, if you never had one,"
                " run `cen-memory key new`."
            )
        return keys

    def _ask_keyring(self, verb: str, *values: str) -> str | None:
        assert self._keyring is not None
        try:
            answer: str | None = getattr(self._keyring, verb)(_SERVICE, self._account, *values)
        except self._keyring.errors.KeyringError as error:
            raise StorageError(f"The OS keyring cannot be used ({error}). Unlock it, or use a key file.") from error
        return answer


class Device:
    """The secret from which this device's signing keys come. No vault holds it, so no vault can be signed anew."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.home / "device.key"
        self._given = settings.device_key and read_key(settings.device_key.get_secret_value(), "device_key")

    @cached_property
    def secret(self) -> bytes:
        if self._given:
            return self._given
        if (text := _read_text(self._path)) is None:
            try:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with FileLock(self._path.with_suffix(".lock")):
                    if (text := _read_text(self._path)) is None:
                        write_private(self._path, text := f"{spell_key(new_key())}\n")
            except OSError as error:
                raise StorageError(f"Cannot write {self._path}: {error}") from error
        return read_key(text, self._path)


def _read_text(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise StorageError(f"Cannot read the key file {path} as text in UTF-8.") from error
