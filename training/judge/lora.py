"""The judge's network with a trainable low-rank adapter."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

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
    """Computes W x + SCALE * up @ down @ x, in bfloat16 for speed. Only `parameters` are trained."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__(weights)
        self._frozen = {
            name: tensor.bfloat16() for name, tensor in weights.items() if "_proj." in name or ".dense." in name
        }
        self.parameters = {name: weights[name].clone() for name in HEAD}
        adapted = [f"deberta.encoder.layer.{number}.{name}" for number in range(FIRST_LAYER, LAYERS) for name in MAPS]
        for name in [*adapted, "pooler.dense"]:
            outputs, inputs = weights[f"{name}.weight"].shape
            self.parameters[f"{name}.down"] = torch.empty(RANK, inputs).uniform_(-1, 1) / inputs**0.5
            self.parameters[f"{name}.up"] = torch.zeros(outputs, RANK)
        for tensor in self.parameters.values():
            tensor.requires_grad_()

    def project(self, name: str, inputs: Tensor) -> Tensor:
        if name == "classifier":
            return functional.linear(inputs.float(), *(self.parameters[key] for key in HEAD))
        rows = inputs.bfloat16().flatten(0, -2)
        outputs = functional.linear(rows, self._frozen[f"{name}.weight"], self._frozen[f"{name}.bias"])
        if f"{name}.up" in self.parameters:
            down, up = (self.parameters[f"{name}.{part}"].bfloat16() for part in ("down", "up"))
            outputs = outputs.addmm_(rows @ down.T, up.T, alpha=SCALE)
        return outputs.unflatten(0, inputs.shape[:-1])

    def adapter(self, temperature: float) -> dict[str, Tensor]:
        """Return the tensors to ship, with the scale and the temperature folded in."""
        factors = {name: SCALE for name in self.parameters if name.endswith(".up")}
        factors |= dict.fromkeys(HEAD, 1 / temperature)
        return {name: (tensor.detach() * factors.get(name, 1)).half() for name, tensor in self.parameters.items()}
