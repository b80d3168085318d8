"""What this process has seen of a vault. It is never stored, and never touches a verdict."""

import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

from cen_core.domain.replies import Retrieved
from cen_core.state.hush import Hush


@dataclass(slots=True)
class Activity:
    last_call: float = field(default_factory=time.monotonic)
    timings: defaultdict[str, deque[float]] = field(default_factory=lambda: defaultdict(lambda: deque(maxlen=200)))
    verdicts: Counter[str] = field(default_factory=Counter)
    retrieved: Counter[str] = field(default_factory=Counter)
    """How often each atom was served."""
    cache_hits: int = 0
    cache_misses: int = 0
    failures: dict[str, str] = field(default_factory=dict)
    """The cause, for each kind of background work that last failed."""
    snapshot: str = "none"
    hush: Hush = field(default_factory=Hush)

    def served(self, found: Retrieved) -> None:
        for layer, milliseconds in found.timings.items():
            self.timings[layer].append(milliseconds)
        self.verdicts.update(each.verdict for each in (*found.results, *found.withheld))
        self.retrieved.update(each.id for each in found.results)
