"""What is asked of a model, what comes back, and their form between processes. No pickle crosses a socket."""

import json
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cen_core.domain.settings import Role

Matrix = NDArray[np.float32]
Pair = tuple[str, str]


class Job(NamedTuple):
    """Pairs for one model: (use, text), (new, old), (query, text) or (voice, chunks). With none, it only loads.

    The embedder's uses are "document", "query", and "request": a query as it points to what bears on it in other words.
    """

    role: Role
    pairs: Sequence[Pair] = ()
    background: bool = False


class Answer(NamedTuple):
    """A row for each pair, and the identity of the model that made them."""

    identity: str
    rows: Matrix


class Runner(Protocol):
    """Where jobs run: `ModelHost` in this process, or `WorkerClient` in the shared worker."""

    def submit(self, job: Job) -> Future[Answer]:
        """Return at once. A job that fails sets a ModelError."""

    def close(self) -> None: ...


def pack(head: dict[str, Any], body: bytes = b"") -> bytes:
    """Return one message: a line of JSON, then raw bytes."""
    return json.dumps(head).encode() + b"\n" + body


def unpack(message: bytes) -> tuple[dict[str, Any], bytes]:
    head, _, body = message.partition(b"\n")
    return json.loads(head), body
