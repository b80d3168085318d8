"""Score an adapter on the held-out stories: python -m training.reader.evaluate {reader,arbiter}"""

import argparse
from pathlib import Path
from random import Random

import numpy as np
from scipy.special import softmax
from scipy.stats import mannwhitneyu

from cen_core.domain.settings import Role
from cen_core.models.blueprint import SHIPPED, Blueprint
from cen_core.models.files import fetch
from cen_core.models.network import Network
from training.reader import examples, stories
from training.reader.examples import REPLACES, RESTATES, Example


def load(role: Role, adapter: Path | None) -> Network:
    return Network(role, fetch(role, Blueprint.of(role).name), adapter or SHIPPED / f"{role}.safetensors")


def probabilities(network: Network, some: list[tuple]) -> np.ndarray:
    rows = {}
    for batch, logits in network.batches([each[:2] for each in some]):
        rows.update(zip(batch, np.pad(logits, ((0, 0), (logits.shape[1] == 1, 0))), strict=True))
    return softmax([rows[row] for row in range(len(some))], axis=1)


def report(title: str, some: list[Example], odds: np.ndarray, label: int, shown: int) -> None:
    truth, given = np.array([each.label == label for each in some]), odds[:, label]
    auroc = mannwhitneyu(given[truth], given[~truth]).statistic / truth.sum() / (~truth).sum()
    print(f"{title}: {truth.sum()} of {len(some)}, AUROC {auroc:.3f}")
    for least in (0.3, 0.5, 0.7, 0.9):
        print(
            f"  from {least}: finds {(given[truth] >= least).mean():.2f}, wrongly {(given[~truth] >= least).mean():.3f}"
        )
    for row in np.argsort(-abs(given - truth))[:shown]:
        print(f"  {truth[row]} at {given[row]:.2f}: {some[row].first} ## {some[row].second}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["reader", "arbiter"])
    parser.add_argument("--adapter", type=Path, help="in place of the shipped one")
    parser.add_argument("--stories", type=int, help="only so many")
    parser.add_argument("--show", type=int, default=0, help="print so many of the worst errors")
    given, chance = parser.parse_args(), Random(0)
    role = Role.ARBITER if given.job == "arbiter" else Role.RERANKER
    network = load(role, given.adapter)
    held = [story for story in stories.everything() if examples.is_held_out(story)]
    held = chance.sample(held, given.stories or len(held))
    if role is Role.RERANKER:
        some = [each for story in held for each in examples.answers(story)]
        report("answers", some, probabilities(network, some), 1, given.show)
    else:
        some = [each for story in held for each in examples.overrides(story, chance)]
        report("overrides", some, probabilities(network, some), REPLACES, given.show)
        some = [each for story in held for each in examples.stances(story, chance)]
        odds = probabilities(network, some)
        report("supports a claim", some, odds, RESTATES, given.show // 3)
        report("opposes a claim", some, odds, REPLACES, given.show // 3)
