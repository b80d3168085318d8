"""The short form of the fault benchmark. It runs in a process of its own, whose limits and user it changes."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.faults import FAULTS, WORK, check, filled


def test_nothing_acknowledged_is_lost_to_any_fault():
    faults = [fault for fault in FAULTS if fault not in ("dead-worker", "ended-server")]  # See the stdio tests.
    command = [sys.executable, "-m", "benchmarks.faults", *faults, f"--kills={len(WORK)}", "--trials=2", "--seed=1"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1], timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    found = {fault: counts for line in done.stdout.splitlines() for fault, counts in json.loads(line).items()}
    assert list(found) == faults
    assert all(found["kill"][f"killed in {work}"] for work in WORK)
    assert all(found["kill"][name] for name in ("records moved by sleep", "records moved by sync", "texts erased"))
    assert found["cancelled-call"]["cancelled"]
    assert found["corrupt-snapshot"]["rebuilt"] == 2


async def test_the_benchmark_notices_a_loss_and_an_erasure_that_did_not_happen(home):
    texts = await filled(home, 2)
    found = await check(home, kept=[*texts, "It was never stored"], erased=texts[:1])
    assert +found == {"FAILED: lost": 1, "FAILED: erased, yet on disk": 1}
