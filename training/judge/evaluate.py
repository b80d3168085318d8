"""Score the judge, seconded by the arbiter, on the held-out pairs: python -m training.judge.evaluate [ADAPTER]"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cen_core.domain.settings import Role
from cen_core.models.judging import Odds
from training.judge.pairs import COEXISTS, REPLACES, RESTATES, Pair, is_chinese, is_held_out, read_groups, read_updates
from training.reader.evaluate import load, probabilities

THRESHOLDS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.93, 0.95, 0.97)


def report(pairs: list[Pair], odds: NDArray[np.float32]) -> None:
    """Print the share of each sort of pair that lies over each threshold."""
    labels = np.array([pair.label for pair in pairs])
    chinese = np.array([is_chinese(pair.old + pair.new) for pair in pairs])
    restates, _, replaces = odds.T
    rows = {
        "p(replaces) of replaced": replaces[labels == REPLACES],
        "  in English": replaces[(labels == REPLACES) & ~chinese],
        "  in Chinese or mixed": replaces[(labels == REPLACES) & chinese],
        "p(replaces) of true": replaces[labels != REPLACES],
        "p(restates) of restated": restates[labels == RESTATES],
        "p(restates) of coexisting": restates[labels == COEXISTS],
        "p(restates) of replaced": restates[labels == REPLACES],
    }
    print(f"{'':26}pairs", *(f"{threshold:5}" for threshold in THRESHOLDS))
    for name, values in rows.items():
        print(f"{name:26}{len(values):5}", *(f"{(values > threshold).mean():.3f}" for threshold in THRESHOLDS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adapter", type=Path, nargs="?")
    judge, arbiter = load(Role.JUDGE, parser.parse_args().adapter), load(Role.ARBITER, None)
    for title, labelled in {"updates-train": read_updates(), "groups": read_groups()}.items():
        held_out = [pair for pair in labelled if is_held_out(pair.old)]
        print(title)
        pairs = [(pair.new, pair.old) for pair in held_out]
        odds = probabilities(judge, pairs)
        found = [row for row, each in enumerate(odds) if Odds(*each).is_finding]
        for row, second in zip(found, probabilities(arbiter, [pairs[row] for row in found]), strict=True):
            odds[row] = Odds(*odds[row]).seconded(Odds(*second))
        report(held_out, odds)
