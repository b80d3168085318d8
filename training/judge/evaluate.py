"""Score an adapter on the held-out pairs: python training/judge/evaluate.py [ADAPTER]"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pairs import COEXISTS, REPLACES, RESTATES, Pair, is_chinese, is_held_out, read_groups, read_updates
from train import BASE_MODEL

from cen_core.models.files import fetch
from cen_core.models.hardware import Hardware
from cen_core.models.judge import ADAPTER, Judge

THRESHOLDS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.93, 0.95, 0.97)


def report(pairs: list[Pair], probabilities: NDArray[np.float32]) -> None:
    """Print the share of each sort of pair that lies over each threshold."""
    labels = np.array([pair.label for pair in pairs])
    chinese = np.array([is_chinese(pair.old + pair.new) for pair in pairs])
    restates, _, replaces = probabilities.T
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
    parser.add_argument("adapter", type=Path, nargs="?", default=ADAPTER)
    judge = Judge(fetch(BASE_MODEL), Hardware(), parser.parse_args().adapter)
    for title, labelled in {"updates-train": read_updates(), "groups": read_groups()}.items():
        held_out = [pair for pair in labelled if is_held_out(pair.old)]
        print(title)
        report(held_out, judge.compare([(pair.new, pair.old) for pair in held_out]))
