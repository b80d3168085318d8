"""What the agent has yet to think over: open conflicts, and statements that were refused for contradicting a memory."""

from itertools import islice

from cen_core.domain.clock import DAY
from cen_core.domain.records import Reflection, Relation
from cen_core.domain.replies import OpenReflection, Side
from cen_core.language.orders import gives_orders
from cen_core.language.passages import excerpt
from cen_core.state.view import View
from cen_core.truth.conflicts import open_conflicts

_REFUSALS_LAST = 7 * DAY
_SHOWN = 3
_GIST_BYTES = 200
_READ = 8000


def open_reflections(view: View, since: int = 0) -> list[OpenReflection]:
    """Return the latest few that arose after a clock. `causal_learn` with `replaces` or `coexists` closes one."""
    clocks: dict[tuple[str, tuple[str, ...], bool], int] = {}
    for conflict in islice(open_conflicts(view), _SHOWN):
        clocks[view.id(conflict.newer), (view.id(conflict.older),), False] = conflict.clock
    for reflection in view.reflections():
        if view.moment - reflection.learned < _REFUSALS_LAST and (against := _opposed(view, reflection)):
            clocks[reflection.refused, against, True] = reflection.clock
    latest = sorted((key for key in clocks if clocks[key] > since), key=lambda key: -clocks[key])[:_SHOWN]
    return [
        OpenReflection(
            id=own,
            content=None if refused else _gist(view, own, against[0]),
            against=[Side(id=each, content=_gist(view, each, each if refused else own)) for each in against],
            refused=refused,
        )
        for own, against, refused in latest
    ]


def _gist(view: View, atom: str, other: str) -> str | None:
    """Return the part of a memory that bears on another. Nobody asked for it, so it may give no orders."""
    own, theirs = (view.atom(view.require(each, "id")).content[:_READ] for each in (atom, other))
    return None if gives_orders(own) else excerpt(own, theirs, _GIST_BYTES)


def _opposed(view: View, reflection: Reflection) -> tuple[str, ...]:
    """Return the memories that still stand against a refused statement, and were not since upheld over it."""
    refused = reflection.refused
    if (row := view.find(refused)) is not None and view.status(row).current:
        return ()
    return tuple(
        each
        for each in reflection.against
        if (row := view.find(each)) is not None
        and view.status(row).current
        and not view.graph.edge(each, refused, Relation.REPLACES)
    )
