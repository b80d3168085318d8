import pytest

from cen_core.domain.errors import InputError
from cen_core.domain.records import Tombstone, encode
from cen_core.storage.audit import Fault, audit, trust
from cen_core.storage.chain import Row, payload_body
from cen_core.storage.cipher import new_key, spell_key


@pytest.fixture
async def seam(site, said):
    """Three runs: records 1 to 3, 4, and 5 to 6."""
    seam = await site.open()
    for batch in ("abc", "d", "ef"):
        await seam.append(said(*batch))
    return seam


async def faults(seam):
    return [finding[:3] for finding in (await audit(seam)).findings]


def borrow(*columns: str) -> str:
    values = ", ".join(f"{name} = (SELECT {name} FROM cen_records WHERE position = 5)" for name in columns)
    return f"UPDATE cen_records SET {values} WHERE position = 2"


CHANGES = {
    borrow("payload"): [(2, 2, Fault.ALTERED)],
    borrow("payload", "digest"): [(1, 3, Fault.UNSIGNED)],
    borrow("clock"): [(1, 3, Fault.UNSIGNED)],
    "UPDATE cen_records SET payload = NULL WHERE position IN (4, 5)": [(4, 5, Fault.EMPTIED)],
    "UPDATE cen_records SET payload = NULL, receipt = digest WHERE position = 4": [(4, 4, Fault.ALTERED)],
    "DELETE FROM cen_records WHERE position = 4": [(4, 4, Fault.MISSING)],
    "DELETE FROM cen_records WHERE position > 4": [(5, 6, Fault.MISSING)],
    """DELETE FROM cen_records WHERE position = 4; UPDATE cen_records SET position = 4 WHERE position = 5;
       UPDATE cen_records SET position = 5 WHERE position = 6; UPDATE cen_vaults SET position = 5""": [
        (4, 5, Fault.ORPHANED)
    ],
    """INSERT INTO cen_records SELECT vault, 7, writer, sequence, previous, clock, digest, signature, receipt, payload
       FROM cen_records WHERE position = 4""": [(7, 7, Fault.REPEATED)],
}


async def test_each_kind_of_tampering_is_found_where_it_happened(site, seam):
    site.sql("CREATE TABLE original AS SELECT * FROM cen_records")
    undo = "DELETE FROM cen_records; INSERT INTO cen_records SELECT * FROM original; UPDATE cen_vaults SET position = 6"
    assert await faults(seam) == []
    for change, expected in CHANGES.items():
        site.sql(f"{undo}; {change}")
        assert await faults(seam) == expected, change


async def test_it_passes_after_an_erasure_and_fails_if_the_erased_text_is_put_back(erase, site, seam):
    site.sql("CREATE TABLE original AS SELECT * FROM cen_records")
    assert await erase(seam, [2, 4], [], [Tombstone(mentions=("m",))])
    report = await audit(seam)
    assert (report.erased, report.findings) == (2, [])
    site.sql("UPDATE cen_records SET payload = (SELECT payload FROM original WHERE position = 2) WHERE position = 2")
    assert await faults(seam) == [(2, 2, Fault.REVIVED)]


async def test_a_record_slipped_in_at_the_end_is_not_adopted_by_the_next_signature(seam, said):
    body = payload_body(encode(said("forged")[0]), seam.cipher)
    async with seam.log.locked() as (session, vault):
        [(_, last)] = [each async for each in seam.log.rows(session, 5)]
        row = Row(last.writer, 7, last.hash(), last.clock + 1, body.digest, payload=body.payload)
        await seam.log.extend(session, vault, [row])
        await session.run("UPDATE cen_writers SET sequence = 7, hash = ?", row.hash())
    await seam.append(said("honest"))
    assert await faults(seam) == [(7, 8, Fault.UNSIGNED)]


async def test_a_record_signed_with_another_key_is_found_until_its_writer_is_accepted(site, seam, said):
    await (await site.open(device_key=spell_key(new_key()))).append(said("who wrote this"))
    await seam.append(said("g"))
    [finding] = (await audit(seam)).findings
    assert finding[:3] == (7, 7, Fault.STRANGER)
    with pytest.raises(InputError, match="no writer"):
        await trust(seam, "00")
    await trust(seam, finding.writer)
    assert await faults(seam) == []
