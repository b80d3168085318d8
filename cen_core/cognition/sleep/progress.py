"""How far sleep has come in a vault. It is derived and may be lost: sleep then looks at everything again."""

import json
from dataclasses import asdict, dataclass, replace

from cen_core.state.replica import Replica
from cen_core.storage.seam import WHOLE_VAULT

_KEY = WHOLE_VAULT, "sleep"


@dataclass(slots=True)
class Progress:
    batch: str | None = None
    """That of the night that is under way."""
    began: float = 0
    """When the last night began, or was undone."""
    settled: int = 0
    """The mentions before this row have been looked at, on any night."""
    weighed: int = 0
    """The atoms before this row have been weighed tonight."""
    undone: int = 0
    """How many batches had been undone, since each undo numbers the rows anew."""


async def load(replica: Replica) -> Progress:
    stored = (await replica.seam.get([_KEY]))[0] if replica.seam else None
    progress, undone = Progress(**json.loads(stored or b"{}")), len(replica.state.undone)
    return progress if progress.undone == undone else replace(progress, settled=0, weighed=0, undone=undone)


async def save(replica: Replica, progress: Progress, erasures: int) -> None:
    """Keep it, unless there has been an erasure since the count was `erasures`."""
    if replica.seam:
        await replica.seam.put({_KEY: json.dumps(asdict(progress)).encode()}, erasures)
