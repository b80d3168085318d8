"""Whatever a faulty device with the right key writes, a round takes it or leaves it, and the vault stays sound."""

import hashlib
import random

from cen_core import StorageError
from cen_core.domain.records import encode
from cen_core.exchange.sync.bundles import _LABEL
from cen_core.storage.chain import SALT_SIZE, Body, Head, Run, Signer
from cen_core.storage.cipher import Keyed, new_key

ROUNDS = 50


async def is_sound(device) -> bool:
    await device.vault.store("It can still be written")
    await device.vault.sleep()
    await device.sync()
    return "It can still be written" in await device.current() and not await device.findings()


async def test_a_mangled_bundle_adds_nothing_that_was_not_signed(device, mangled, eventful):
    chance, one, two = random.Random(0), await device("a"), await device("b")
    await eventful(one.vault)
    await one.sync()
    cipher, [bundle] = Keyed(one.shelf.key), one.bundles()
    whole, refused = cipher.open(bundle.read_bytes(), _LABEL), 0
    two.take()
    for number in range(ROUNDS):
        (path := two.shelf.path / f"{number}.bundle").write_bytes(cipher.seal(mangled(whole, chance), _LABEL))
        try:
            outcome = await two.sync()
        except StorageError as error:
            assert "upgrade" in str(error)  # noqa: PT017
        else:
            refused += outcome.waiting + len(outcome.refused)
        path.unlink(missing_ok=True)
    await two.hear(one)
    assert refused
    assert await two.current() == await one.current()
    assert await is_sound(two)


async def test_a_signed_record_that_is_malformed_never_reaches_the_log(device, mangled, eventful):
    chance, one, two = random.Random(0), await device("a"), await device("b")
    await eventful(one.vault)
    async with one.using() as seam:
        payloads = [encode(record, dated=True) async for _, _, record in seam.scan()]
    refused = 0
    for _ in range(ROUNDS):
        salted, writer = bytes(SALT_SIZE) + mangled(chance.choice(payloads), chance), Signer(new_key(), b"")
        clock = chance.choice([0] * 20 + [2**63 - 2, 2**70])
        rows = list(writer.chain(Head(0, b""), clock, [Body(hashlib.sha256(salted).digest(), salted)]))
        bundle = two.shelf.write([Run(writer.public_key, rows)])
        if (await two.sync()).refused:
            refused += 1
            bundle.path.unlink()
    assert 0 < refused < ROUNDS
    assert await is_sound(two)
