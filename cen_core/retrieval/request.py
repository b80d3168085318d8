"""What a caller asks of a retrieval."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from cen_core.state.filters import Filters

Order = Literal["relevance", "time"]
USUAL_COUNT, LONGEST_LIST = 5, 25


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    query: str = ""
    top_k: int | None = None
    """With none, a question gets `USUAL_COUNT` results, and one that asks for a list up to `LONGEST_LIST`."""
    filters: Filters = field(default_factory=Filters)
    now: datetime
    """What the query's relative times count from, in the zone of whoever asks."""
    order: Order = "relevance"
    offset: int = 0
    deep: bool = False
    amplify: bool = True
    refine: bool = True
    guard: bool = True
    exhaustive: bool = False
    """Whether to return `top_k` results however little they have to do with the query."""
    current_session: str | None = None
    """The conversation that it is asked in, which is not the last session."""

    @property
    def count(self) -> int:
        return self.top_k or USUAL_COUNT
