"""The versions of a memory: the chain of replacements that it is part of."""

from cen_core.state.standing import Standing


def versions(standing: Standing, row: int) -> list[int]:
    """Return what the atom replaced, itself, and what replaced it, in the order in which they last took effect."""
    found, front = {row}, [row]
    while front:
        status = standing.status(front.pop())
        others = {*status.replaces, status.replaced_by}
        front += (fresh := [other for other in others if other is not None and other not in found])
        found.update(fresh)
    return sorted(found, key=lambda each: (not standing.status(each).replaced, standing.takes_effect(each), each))
