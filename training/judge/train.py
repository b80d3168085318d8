"""Train the judge's adapter: python training/judge/train.py OUTPUT"""

import argparse
import time
from pathlib import Path
from random import Random

import torch
from examples import Examples
from lora import AdaptedNetwork, as_adapter
from pairs import LABELS, Pair
from safetensors.torch import load_file, save_file
from torch.nn import functional

from cen_core.models.files import fetch
from cen_core.models.hardware import batches_by_length
from cen_core.models.judge import MAX_TOKENS
from cen_core.models.pieces import Pieces

BASE_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
ROUND_PAIRS, BATCH_TOKENS, WARM_UP_STEPS, SMOOTHING, AVERAGING = 800, 640, 15, 0.02, 0.015
# A pair is drawn in proportion to its last error, 1 - p(label), within these bounds. One not yet seen gets the upper.
LEAST_WEIGHT, MOST_WEIGHT = 0.04, 0.5


def draw(pairs: list[Pair], errors: dict[Pair, float], rng: Random) -> list[Pair]:
    """Return a round's pairs: a weighted sample without replacement (Efraimidis and Spirakis)."""

    def key(pair: Pair) -> float:
        return rng.expovariate(min(max(errors.get(pair, 1), LEAST_WEIGHT), MOST_WEIGHT))

    return sorted(pairs, key=key)[:ROUND_PAIRS]


def train(output: Path, start: Path | None, rounds: int, rates: list[float], seed: int) -> None:
    """Fit the adapter, and after each round write the moving average of its weights."""
    torch.manual_seed(seed)
    rng, folder, began = Random(seed), fetch(BASE_MODEL), time.monotonic()
    pieces = Pieces(folder, MAX_TOKENS)
    network = AdaptedNetwork(folder, load_file(start) if start else {})
    average = {name: tensor.detach().clone() for name, tensor in network.parameters.items()}
    optimiser = torch.optim.AdamW(network.parameters.values(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    errors: dict[Pair, float] = {}
    steps = 0
    for number in range(rounds):
        examples = Examples()
        drawn = draw(examples.pairs, errors, rng)
        varied = [examples.vary(pair, rng) for pair in drawn]
        tokens = [pieces.encode((pair.new, pair.old)).ids for pair in varied]
        labels = torch.tensor([LABELS.index(pair.label) for pair in varied])
        batches = list(batches_by_length([len(row) for row in tokens], BATCH_TOKENS))
        rng.shuffle(batches)
        rate = rates[0] + (rates[1] - rates[0]) * number / max(rounds - 1, 1)
        for rows in batches:
            steps += 1
            optimiser.param_groups[0]["lr"] = rate * min(steps / WARM_UP_STEPS, 1)
            logits = network.logits([tokens[row] for row in rows])
            # Divided by a constant, so that a pair in a small batch counts no more than one in a large batch.
            loss = functional.cross_entropy(logits, labels[rows], label_smoothing=SMOOTHING, reduction="sum")
            (loss / (len(tokens) / len(batches))).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            for name, tensor in network.parameters.items():
                average[name].lerp_(tensor.detach(), AVERAGING)
            for row, probabilities in zip(rows, logits.detach().softmax(-1), strict=True):
                errors[drawn[row]] = 1 - float(probabilities[labels[row]])
        save_file(as_adapter(average), output)
        print(
            f"round {number + 1}, {time.monotonic() - began:.0f} s: {len(errors)} of {len(examples.pairs)} pairs seen,",
            f"mean error {sum(errors[pair] for pair in drawn) / len(drawn):.3f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--start", type=Path, help="an adapter to continue from")
    parser.add_argument("--rounds", type=int, default=30, help=f"of {ROUND_PAIRS} pairs each")
    parser.add_argument("--rates", type=float, nargs=2, default=[8e-4, 1e-4], help="the first and last learning rate")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_flush_denormal(True)
    train(**vars(options))
