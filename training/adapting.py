"""Fits a low-rank adapter and a head to a classifier, in rounds, each of which leaves a checkpoint."""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from training.reader.examples import Example
from training.shortcuts import in_eight_bits, use_needed_positions

SCALE = 2.0
MAX_TOKENS = 256
WARM_UP_STEPS = 20
SMOOTHING = 0.02
#: The weight of each step in the moving average that is shipped.
AVERAGING = 0.01


@dataclass(frozen=True)
class Recipe:
    base: str
    rank: int
    #: A pattern for the linear maps that are adapted.
    maps: str
    batch_tokens: int
    #: How many times faster the head learns, as a new one must.
    head_rate: float = 1


class Adapted:
    """A classifier of text pairs with a trainable adapter, which goes on from a checkpoint if it is given one."""

    def __init__(self, recipe: Recipe, checkpoint: Path | None) -> None:
        torch.manual_seed(0)
        start = load_file(checkpoint) if checkpoint else {}
        self.recipe = recipe
        self.tokenizer = AutoTokenizer.from_pretrained(recipe.base)
        self.model = self.base().eval()
        use_needed_positions()
        for name, module in self.model.named_modules():
            if ".layer." in name and isinstance(module, torch.nn.Linear):
                in_eight_bits(module)
        config = LoraConfig(r=recipe.rank, lora_alpha=SCALE * recipe.rank, target_modules=recipe.maps)
        inject_adapter_in_model(config, self.model)
        self.parameters = {
            name.replace("lora_A.default.weight", "down").replace("lora_B.default.weight", "up"): weight
            for name, weight in self.model.named_parameters()
            if "lora_" in name or name.startswith("classifier.")
        }
        for name, weight in self.parameters.items():
            if name in start:
                weight.data.copy_(start[name].float() / _scale(name))
            weight.requires_grad_()

    def base(self) -> torch.nn.Module:
        return AutoModelForSequenceClassification.from_pretrained(self.recipe.base, dtype=torch.float32)

    def tokens(self, example: Example) -> list[int]:
        return self.tokenizer(*example[:2], truncation=True, max_length=MAX_TOKENS).input_ids

    def loss(self, tokens: dict[str, Tensor], examples: Sequence[Example]) -> tuple[Tensor, float]:
        """Return the summed loss of a batch, and how many of its examples were wrong."""
        logits, labels = self.model(**tokens).logits, torch.tensor([each.label for each in examples])
        logits = functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits
        loss = functional.cross_entropy(logits, labels, label_smoothing=SMOOTHING, reduction="sum")
        return loss, float((logits.argmax(-1) != labels).sum())

    def batches(self, examples: Sequence[Example]) -> list[tuple[dict[str, Tensor], list[Example]]]:
        """Return the examples with their tokens, in batches of like length."""
        tokens = list(map(self.tokens, examples))
        groups: list[list[int]] = [[]]
        for row in sorted(range(len(tokens)), key=lambda row: len(tokens[row])):
            if groups[-1] and (len(groups[-1]) + 1) * len(tokens[row]) > self.recipe.batch_tokens:
                groups.append([])
            groups[-1].append(row)
        padded = (
            self.tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt") for rows in groups
        )
        return [(batch, [examples[row] for row in rows]) for batch, rows in zip(padded, groups, strict=True)]


def fit(
    adapted: Adapted, draw: Callable[[int, Random], list[Any]], output: Path, rounds: range, rates: Sequence[float]
) -> None:
    """Train on what `draw` gives for each round. The rate falls from the first of `rates` to the second."""
    torch.set_flush_denormal(True)
    began, steps = time.process_time(), 0
    average = {name: weight.detach().clone() for name, weight in adapted.parameters.items()}
    head = [weight for name, weight in adapted.parameters.items() if name.startswith("classifier.")]
    maps = [weight for name, weight in adapted.parameters.items() if not name.startswith("classifier.")]
    groups = [{"params": maps, "pace": 1}, {"params": head, "pace": adapted.recipe.head_rate}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    for number in rounds:
        chance = Random(number)
        examples, error = draw(number, chance), 0.0
        batches = adapted.batches(examples)
        chance.shuffle(batches)
        rate = rates[0] + (rates[1] - rates[0]) * (number - rounds.start) / max(len(rounds) - 1, 1)
        for tokens, some in batches:
            steps += 1
            for group in optimiser.param_groups:
                group["lr"] = group["pace"] * rate * min(steps / WARM_UP_STEPS, 1)
            loss, wrong = adapted.loss(tokens, some)
            # Divided by a constant, so that an example in a small batch counts no more than one in a large batch.
            (loss * len(batches) / len(examples)).backward()
            torch.nn.utils.clip_grad_norm_(adapted.parameters.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            for name, weight in adapted.parameters.items():
                average[name].lerp_(weight.detach(), max(AVERAGING, 1 / steps))
            error += wrong / len(examples)
        draft = output.with_suffix(".draft")
        save_file({name: (weight * _scale(name)).half() for name, weight in average.items()}, draft)
        draft.replace(output)
        print(f"round {number}: {error:.3f} wrong, after {time.process_time() - began:.0f} s of CPU", flush=True)


def options(description: str, rounds: int | None, rates: tuple[float, float]) -> argparse.ArgumentParser:
    """Return a parser of the flags that every training takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--start", type=Path, help="an adapter to continue from")
    parser.add_argument(
        "--rounds", type=int, nargs=2, default=rounds and [0, rounds], help="the first round, and the end"
    )
    parser.add_argument("--rates", type=float, nargs=2, default=rates, help="the first and last learning rate")
    return parser


def _scale(name: str) -> float:
    """An adapter's file has the scale folded in, so that a weight is W + up @ down."""
    return SCALE if name.endswith(".up") else 1
