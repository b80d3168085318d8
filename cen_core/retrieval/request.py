"""What a caller asks of a retrieval."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from cen_core.state.filters import Filters

Order = Literal["relevance", "time"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    query: str = ""
    top_k: int = 5
    filters: Filters = field(default_factory=Filters)
    now: datetime
    """What the query's relative times count from, in the zone of whoever asks."""
    order: Order = "relevance"
    offset: int = 0
    deep: bool = False
    amplify: bool = True
    refine: bool = True
    guard: bool = True
    is_asked: bool = True
    """Whether someone put the query. If it is only some words in focus, there is no question to read for."""
    exhaustive: bool = False
    """Whether to return `top_k` results however little they have to do with the query."""
