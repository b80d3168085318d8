"""The judge's network with a trainable low-rank adapter."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from cen_core.models.hardware import Hardware
from cen_core.models.judge import LAYERS, Network

RANK, SCALE, FIRST_LAYER = 16, 2.0, 3
MAPS = (
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)
HEAD = ("classifier.weight", "classifier.bias")


class AdaptedNetwork(Network):
    """Computes W x + SCALE * up @ down @ x. Only `parameters` are trained; they begin as in `start`, if it has them."""

    def __init__(self, folder: Path, start: Mapping[str, Tensor]) -> None:
        super().__init__(folder, Hardware(), {})
        weights = load_file(folder / "model.safetensors")
        self.parameters = {name: weights[name].to(torch.float32, copy=True) for name in HEAD}
        adapted = [f"deberta.encoder.layer.{number}.{name}" for number in range(FIRST_LAYER, LAYERS) for name in MAPS]
        for name in [*adapted, "pooler.dense"]:
            outputs, inputs = weights[f"{name}.weight"].shape
            self.parameters[f"{name}.down"] = torch.empty(RANK, inputs).uniform_(-1, 1) / inputs**0.5
            self.parameters[f"{name}.up"] = torch.zeros(outputs, RANK)
        for name, tensor in self.parameters.items():
            if name in start:
                tensor.copy_(start[name].float() / (SCALE if name.endswith(".up") else 1))
            tensor.requires_grad_()

    def project(self, name: str, inputs: Tensor) -> Tensor:
        if name == "classifier":
            return functional.linear(inputs, *(self.parameters[key] for key in HEAD))
        rows = inputs.flatten(0, -2)
        outputs = super().project(name, rows)
        key = f"deberta.{name}" if name.startswith("encoder") else name
        if f"{key}.up" in self.parameters:
            down, up = self.parameters[f"{key}.down"], self.parameters[f"{key}.up"]
            outputs = outputs.addmm_(rows @ down.T, up.T, alpha=SCALE)
        return outputs.unflatten(0, inputs.shape[:-1])

    def project_positions(self, name: str, used: Tensor) -> Tensor:
        return self.project(name, self._positions[used])


def as_adapter(parameters: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return the tensors to ship, with the scale folded in."""
    return {
        name: (value.detach() * (SCALE if name.endswith(".up") else 1)).half() for name, value in parameters.items()
    }
