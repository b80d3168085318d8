import threading
import weakref

import numpy as np

from cen_core import ModelHost, Settings
from cen_core.domain.settings import Role
from cen_core.models.jobs import Job

QUERY = Job(Role.EMBEDDER, [("query", "Where is the key?")])


def test_a_query_is_answered_in_the_middle_of_a_background_job():
    host = ModelHost(Settings())
    alone = host.submit(QUERY).result().rows
    long = host.submit(Job(Role.EMBEDDER, [("document", "The key is in the drawer. " * 20)] * 40, background=True))
    while not (long.running() or long.done()):
        threading.Event().wait(0.001)
    np.testing.assert_allclose(host.submit(QUERY).result().rows, alone, atol=1e-6)
    assert long.running()
    assert np.ptp(long.result().rows, 0).max() < 0.01
    host.close()


def test_an_idle_model_is_unloaded_and_comes_back_when_it_is_needed(monkeypatch):
    monkeypatch.setattr("cen_core.models.host.IDLE_SECONDS", 0.3)
    host, job = ModelHost(Settings()), Job(Role.RERANKER, [("Where is the key?", "In the drawer.")])
    answer = host.submit(job)
    gone = threading.Event()
    weakref.finalize(host._models[Role.RERANKER].result(), gone.set)
    assert gone.wait(60)
    assert host.submit(job).result().rows == answer.result().rows
    host.close()
