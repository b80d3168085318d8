"""What to take from the folder and what to clear from it, as pure functions of what it and the vault hold."""

from collections.abc import Collection, Mapping, Sequence

from cen_core.exchange.sync.bundles import Bundle, Outline
from cen_core.storage.holdings import Holdings

_SMALL = 1 << 20
_MANY = 32

Offer = tuple[bytes, Outline, Bundle]


def offers(bundles: Sequence[Bundle], held: Collection[bytes]) -> list[Offer]:
    """Return the runs that the vault lacks, by clock, which puts each after its parent."""
    found = ((run, outline, bundle) for bundle in bundles for run, outline in bundle.runs.items() if run not in held)
    return sorted(found, key=lambda offer: (offer[1].clock, -len(offer[1].emptied)))


def admissible(offered: Sequence[Offer], holdings: Holdings) -> list[Offer]:
    """Return one offer of each run that can join the log now, so that the log passes an audit at any time.

    A run waits for its parent, and for the receipt of each payload that it lacks. Two runs may hold each other's
    receipts, so this starts from all receipts and narrows down.
    """
    erased = holdings.erased.union(*(outline.erases for _, outline, _ in offered))
    while True:
        chosen: dict[bytes, Offer] = {}
        for run, outline, bundle in offered:
            has_parent = not outline.parent or outline.parent in chosen or outline.parent in holdings.runs
            if has_parent and outline.emptied <= erased:
                chosen.setdefault(run, (run, outline, bundle))
        attested = holdings.erased.union(*(outline.erases for _, outline, _ in chosen.values()))
        if attested == erased:
            return list(chosen.values())
        erased = attested


def has_twin(offered: Sequence[Offer], writer: bytes) -> bool:
    """Return whether something else writes as `writer`: there is a run under that name which this vault never wrote.

    Runs from which another writer's chain starts do not count. Their author has since become that other writer.
    """
    parents: Mapping[bytes, bytes] = {run: outline.parent for run, outline, _ in offered if outline.writer == writer}
    unexplained = set(parents)
    for _, outline, _ in offered:
        run = outline.parent
        while outline.writer != writer and run in unexplained:
            unexplained.remove(run)
            run = parents[run]
    return bool(unexplained)


def is_stale(bundle: Bundle, holdings: Holdings) -> bool:
    """Return whether the bundle has a payload that the vault has erased."""
    held = ((holdings.runs[run], outline) for run, outline in bundle.runs.items() if run in holdings.runs)
    return any(not holdings.erased.isdisjoint(ours.emptied - theirs.emptied) for ours, theirs in held)


def worth_keeping(bundles: Sequence[Bundle], held: Collection[bytes]) -> list[Bundle]:
    """Return the bundles without those that add nothing and, once they are many, the small ones that can be merged.

    Every device ranks them alike, so that two never remove each other's copy.
    """
    kept, covered = [], set[bytes]()
    for bundle in sorted(bundles, key=lambda bundle: (-len(bundle.runs), bundle.path.name)):
        if not all(run in covered and run in held for run in bundle.runs):
            kept.append(bundle)
            covered.update(bundle.runs)
    small = {bundle.path for bundle in kept if bundle.size < _SMALL and all(run in held for run in bundle.runs)}
    return [bundle for bundle in kept if bundle.path not in small] if len(small) > _MANY else kept
