"""What the fuzzers of files and of bundles share."""

import json
from contextlib import suppress

import pytest

VALUES = [None, True, 0, -1, 0.5, 2**63, 1e300, float("nan"), "", " ", "7", "\x00", "\ud83c", "x" * 500, [], [[]], {}]
VALUES += ["9999-99-99", "0001-01-01T00:00+23:00", "03/04/05", "2026-03-01 9:00 +99:00", ["a", 1], {"text": {}}]
PIECES = [b"\x00", b"\xff", b"\r", b"\n", b'"', b",", b"\\", b"\n---\n", b"\n```", b"\n# ", b"9" * 30, b"[" * 2000]


def _with_a_value_changed(value, chance):
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.05:
        return chance.choice(VALUES)
    changed = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del changed[key]
    else:
        changed[key] = _with_a_value_changed(value[key], chance)
    return changed


@pytest.fixture
def mangled():
    def mangled(content: bytes, chance) -> bytes:
        """Return the bytes with a few changed or, in JSON and JSON Lines, mostly with a value changed."""
        for documents in ([content], content.splitlines()) if chance.random() < 0.75 else ():
            with suppress(ValueError):
                place = chance.randrange(len(documents))
                documents[place] = json.dumps(_with_a_value_changed(json.loads(documents[place]), chance)).encode()
                return b"\n".join(documents)
        for _ in range(chance.randint(1, 3)):
            piece = chance.choice(PIECES) if chance.random() < 0.5 else chance.randbytes(1)
            start = chance.randrange(len(content))
            content = content[:start] + piece + content[start + chance.choice([0, 1, 1, 1, 9]) :]
        return content

    return mangled


@pytest.fixture
def eventful():
    async def eventful(vault) -> None:
        """Write most kinds of record, with most of their fields."""
        old = await vault.store("Ann lives in Berlin", about="home", tags="a", time="2020-01-01", expires="9000-12-31")
        new = await vault.store("Ann lives in Oslo", speaker="Bo", session="s", source="chat", replaces=old.id)
        await vault.causal_learn(new.id, "Ann sold the car")
        await vault.store("A wild guess", confidence=0.1)
        await vault.sleep()
        await vault.forget([(await vault.store("The tea is marigold")).id])
        await vault.forget([(await vault.store("The word is quillfern")).id], erase=True)

    return eventful
