"""A host's config file, JSON or TOML: read, changed in single places, and saved with a backup."""

import codecs
import difflib
import json
import shutil
import time
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from cen_core.domain.errors import InputError, StorageError
from cen_server.files import replacing
from cen_server.hosts import jsonedit


class Change(NamedTuple):
    """None stands for no value."""

    keys: tuple[str, ...]
    old: Any
    new: Any


class ConfigFile:
    """Raises InputError if the file is there and cannot be parsed. Nothing is written before `save`."""

    def __init__(self, path: Path, *, comments: bool = False) -> None:
        self.path = path
        self.changes: list[Change] = []
        self._comments = comments
        self._is_toml = path.suffix == ".toml"
        try:
            self._stored = self._read()
            self._text = (self._stored or b"").decode("utf-8-sig")
            if not (self._text.strip() or self._is_toml):
                self._text = "{}\n"
            self._values = self._parse(self._text)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path} cannot be read, and is left as it is: {error}. Mend it, then try again."
            ) from error

    def section(self, *keys: str) -> dict[str, Any]:
        """Return the table at a path of keys, which is empty if it is not there."""
        section = self._values
        for depth, key in enumerate(keys, 1):
            if not isinstance(section := section.get(key, {}), dict):
                name = ".".join(keys[:depth])
                raise InputError(f"`{name}` in {self.path} is not an object, so the file is left as it is. Mend it.")
        return section

    def put(self, keys: tuple[str, ...], value: object) -> None:
        """Set the member at a path of keys; None removes it."""
        if (old := self.section(*keys[:-1]).get(keys[-1])) == value:
            return
        try:
            text = self._put_toml(keys, value) if self._is_toml else jsonedit.put(self._text, keys, value)
            values = self._parse(text)
            if _with(values, keys, value) != _with(self._values, keys, value) or _at(values, keys) != value:
                raise ValueError("something else would change too")
        except ValueError as error:
            raise InputError(
                f"`{'.'.join(keys)}` in {self.path} cannot be changed safely ({error}). Edit it by hand."
            ) from None
        self._text, self._values = text, values
        self.changes.append(Change(keys, old, value))

    def difference(self) -> str:
        """Return the changed members as JSON, with a sign before each line that comes or goes."""
        lines: list[str] = []
        for change in self.changes:
            old, new = (
                [] if value is None else json.dumps(value, indent=2, ensure_ascii=False).splitlines()
                for value in (change.old, change.new)
            )
            lines += ".".join(change.keys), *(line for line in difflib.ndiff(old, new) if not line.startswith("?"))
        return "\n".join(f"  {line}" for line in lines)

    def save(self) -> Path | None:
        """Replace the file in one step, and return the backup if there was a file. Raise StorageError on failure."""
        mark = codecs.BOM_UTF8 if (self._stored or b"").startswith(codecs.BOM_UTF8) else b""
        try:
            if self._read() != self._stored:
                raise StorageError(f"Another program has just changed {self.path}. Nothing was written: try again.")
            self.path.resolve().parent.mkdir(parents=True, exist_ok=True)
            backup = None if self._stored is None else self._back_up()
            mode = self.path.stat().st_mode if backup else 0o600
        except OSError as error:
            raise StorageError(f"Cannot write {self.path}: {error.strerror}.") from error
        with replacing(self.path, mode) as file:
            file.write(mark + self._text.encode())
        return backup

    def _back_up(self) -> Path:
        stem = f"{self.path.name}.{time.strftime('%Y%m%d-%H%M%S')}"
        earlier = sum(other.name.startswith(stem) for other in self.path.parent.iterdir())
        backup = self.path.with_name(f"{stem}-{earlier}.bak" if earlier else f"{stem}.bak")
        shutil.copy2(self.path, backup)
        return backup

    def _read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def _parse(self, text: str) -> dict[str, Any]:
        values = tomllib.loads(text) if self._is_toml else jsonedit.parse(text, comments=self._comments)
        if not isinstance(values, dict):
            raise ValueError("it does not hold a JSON object")
        return values

    def _put_toml(self, keys: tuple[str, ...], value: object) -> str:
        key, name = keys
        document = tomlkit.parse(self._text)
        servers = document.setdefault(key, tomlkit.table(is_super_table=True))
        if value is None:
            del servers[name]
        else:
            servers[name] = value
        text = tomlkit.dumps(document)
        return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in self._text else text


def _at(values: dict[str, Any], keys: tuple[str, ...]) -> object:
    return _at(values.get(keys[0], {}), keys[1:]) if keys[1:] else values.get(keys[0])


def _with(values: dict[str, Any], keys: tuple[str, ...], value: object) -> dict[str, Any]:
    return values | {keys[0]: _with(values.get(keys[0], {}), keys[1:], value) if keys[1:] else value}
