"""How far sleep has come in a vault. It is derived and may be lost: sleep then looks at everything again."""

import json
from dataclasses import asdict, dataclass, replace

from cen_core.writing.writer import Writer

_NOTE = "sleep"


@dataclass(slots=True)
class Progress:
    batch: str | None = None
    """That of the night that is under way."""
    began: float = 0
    """When the last night began, or was undone."""
    settled: int = 0
    """The log has been looked at up to this position, on any night."""
    weighed: int = 0
    """The atoms up to this position have been weighed tonight."""
    undos: int = 0
    """How many there had been. After another, what was looked at may settle otherwise."""


async def load(writer: Writer) -> Progress:
    progress, undos = Progress(**json.loads(await writer.note(_NOTE) or b"{}")), (await writer.view()).history.undos
    return progress if progress.undos == undos else replace(progress, settled=0, weighed=0, undos=undos)


async def save(writer: Writer, progress: Progress) -> None:
    await writer.keep_note(_NOTE, json.dumps(asdict(progress)).encode())
