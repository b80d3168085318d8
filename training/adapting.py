"""Fits a low-rank adapter and a head to a classifier of text pairs, in rounds, each of which leaves a checkpoint."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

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


class Adapted:
    """A base model with a trainable adapter, which begins as `start` where that has a weight."""

    def __init__(self, recipe: Recipe, start: Mapping[str, Tensor]) -> None:
        self.recipe = recipe
        self.tokenizer = AutoTokenizer.from_pretrained(recipe.base)
        self.model = AutoModelForSequenceClassification.from_pretrained(recipe.base, dtype=torch.float32).eval()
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

    def batches(self, examples: Sequence[Example]) -> list[tuple[list[int], dict[str, Tensor]]]:
        """Return the examples' numbers and tokens, in batches of like length."""
        tokens = [self.tokenizer(*each[:2], truncation=True, max_length=MAX_TOKENS) for each in examples]
        groups: list[list[int]] = [[]]
        for row in sorted(range(len(tokens)), key=lambda row: len(tokens[row].input_ids)):
            if groups[-1] and (len(groups[-1]) + 1) * len(tokens[row].input_ids) > self.recipe.batch_tokens:
                groups.append([])
            groups[-1].append(row)
        return [(rows, self.tokenizer.pad([tokens[row] for row in rows], return_tensors="pt")) for rows in groups]

    def logits(self, tokens: dict[str, Tensor]) -> Tensor:
        logits = self.model(**tokens).logits
        return functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits


def fit(
    recipe: Recipe,
    draw: Callable[[int, Random], list[Example]],
    output: Path,
    *,
    start: Path | None,
    rounds: range,
    rates: Sequence[float],
) -> None:
    """Train on what `draw` gives for each round. The rate falls from the first of `rates` to the second."""
    torch.manual_seed(rounds.start)
    torch.set_flush_denormal(True)
    adapted, began, steps = Adapted(recipe, load_file(start) if start else {}), time.process_time(), 0
    average = {name: weight.detach().clone() for name, weight in adapted.parameters.items()}
    optimiser = torch.optim.AdamW(adapted.parameters.values(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    for number in rounds:
        chance = Random(number)
        examples, error = draw(number, chance), 0.0
        batches = adapted.batches(examples)
        chance.shuffle(batches)
        rate = rates[0] + (rates[1] - rates[0]) * (number - rounds.start) / max(len(rounds) - 1, 1)
        for rows, tokens in batches:
            steps += 1
            optimiser.param_groups[0]["lr"] = rate * min(steps / WARM_UP_STEPS, 1)
            logits, labels = adapted.logits(tokens), torch.tensor([examples[row].label for row in rows])
            # Divided by a constant, so that an example in a small batch counts no more than one in a large batch.
            loss = functional.cross_entropy(logits, labels, label_smoothing=SMOOTHING, reduction="sum")
            (loss * len(batches) / len(examples)).backward()
            torch.nn.utils.clip_grad_norm_(adapted.parameters.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            for name, weight in adapted.parameters.items():
                average[name].lerp_(weight.detach(), max(AVERAGING, 1 / steps))
            error += float((logits.argmax(-1) != labels).sum()) / len(examples)
        draft = output.with_suffix(".draft")
        save_file({name: (weight * _scale(name)).half() for name, weight in average.items()}, draft)
        draft.replace(output)
        print(f"round {number}: {error:.3f} wrong, after {time.process_time() - began:.0f} s of CPU", flush=True)


def _scale(name: str) -> float:
    """An adapter's file has the scale folded in, so that a weight is W + up @ down."""
    return SCALE if name.endswith(".up") else 1
