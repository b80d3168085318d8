"""Train the judge's adapter: python training/judge/train.py"""

import argparse
import time
from pathlib import Path
from random import Random

import examples
import torch
from huggingface_hub import snapshot_download
from lora import AdaptedNetwork
from pairs import LABELS, Pair
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from cen_core.models.judge import ADAPTER, batches_by_length, load_tokenizer, load_weights

BASE_MODEL, REVISION = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"
SEED, EPOCHS, LEARNING_RATE, WARM_UP, SMOOTHING, BATCH_TOKENS = 0, 1, 1e-3, 0.06, 0.02, 576

Batch = tuple[list[list[int]], Tensor]


def base_folder() -> Path:
    """Return the base model's folder, downloading it if need be."""
    return Path(
        snapshot_download(BASE_MODEL, revision=REVISION, allow_patterns=["model.safetensors", "tokenizer.json"])
    )


def batches(pairs: list[Pair], tokenizer: Tokenizer) -> list[Batch]:
    """Return the token ids and labels of the pairs, in batches of like length."""
    tokens = [tokenizer.encode(pair.new, pair.old).ids for pair in pairs]
    labels = torch.tensor([LABELS.index(pair.label) for pair in pairs])
    return [([tokens[row] for row in rows], labels[rows]) for rows in batches_by_length(tokens, BATCH_TOKENS)]


def predict(network: AdaptedNetwork, scored: list[Batch]) -> tuple[Tensor, Tensor]:
    """Return the logits and the labels of all the batches."""
    with torch.no_grad():
        return torch.cat([network.logits(tokens) for tokens, _ in scored]), torch.cat([labels for _, labels in scored])


def best_temperature(logits: Tensor, labels: Tensor) -> float:
    """Return the T that gives softmax(logits / T) the least cross-entropy."""
    return min((step / 20 for step in range(10, 61)), key=lambda t: functional.cross_entropy(logits / t, labels))


def train(epochs: int, output: Path) -> None:
    """Fit the adapter, calibrate it on the held-out pairs, and write it."""
    torch.manual_seed(SEED)
    rng, folder, start = Random(SEED), base_folder(), time.monotonic()
    tokenizer, network = load_tokenizer(folder), AdaptedNetwork(load_weights(folder))
    held_out = batches(examples.labelled(held_out=True), tokenizer)
    optimiser = torch.optim.AdamW(network.parameters.values(), weight_decay=0.01, fused=True)
    for epoch in range(epochs):
        pairs = examples.epoch(rng)
        rng.shuffle(pairs)
        steps = batches(pairs, tokenizer)
        rng.shuffle(steps)
        total = 0.0
        for step, (tokens, labels) in enumerate(steps):
            done = (epoch + (step + 0.5) / len(steps)) / epochs
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            loss = functional.cross_entropy(network.logits(tokens), labels, label_smoothing=SMOOTHING)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            total += loss.item()
        logits, labels = predict(network, held_out)
        temperature = best_temperature(logits, labels)
        save_file(network.adapter(temperature), output)
        print(
            f"epoch {epoch + 1}, {len(pairs)} pairs, {time.monotonic() - start:.0f} s: loss {total / len(steps):.3f};",
            f"held out: loss {functional.cross_entropy(logits / temperature, labels):.3f} at T = {temperature},",
            f"accuracy {(logits.argmax(-1) == labels).float().mean():.3f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--output", type=Path, default=ADAPTER)
    options = parser.parse_args()
    # One thread keeps the order of sums, and so the result, the same from run to run.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    train(options.epochs, options.output)
