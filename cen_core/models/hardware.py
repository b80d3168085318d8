"""The device and the precision that suit this machine, and batches that suit them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Hardware:
    """Where a model runs, and the type of its matrices. Sums and norms stay in float32.

    With float16 it is only how the matrices are held: a short text's time goes into fetching them from memory.
    """

    device: str = "cpu"
    dtype: torch.dtype = torch.float32
    give_way: Callable[[], None] = lambda: None
    """A model calls it between its steps, so that more urgent work can run."""

    @classmethod
    def detect(cls, device: str, give_way: Callable[[], None] = lambda: None) -> "Hardware":
        """Return the hardware for a device's name, or for "auto" the fastest one present."""
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        dtype = torch.float32
        # With instructions for it bfloat16 is about three times faster than float32; without, several times slower.
        if device == "cpu" and torch.cpu._is_avx512_bf16_supported():  # noqa: SLF001 - it has no public form
            dtype = torch.bfloat16
        elif device == "cpu" and can_pack_halves():
            dtype = torch.float16
        return cls(device, dtype, give_way)

    def linear(self, weight: Tensor, bias: Tensor) -> Callable[[Tensor], Tensor]:
        """Return the map x W^T + b, given its float32 weights."""
        if self.dtype == torch.float16:
            packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
            return lambda inputs: torch.ops.quantized.linear_dynamic_fp16(inputs, packed)
        weight, bias = weight.to(self.device, self.dtype), bias.to(self.device, self.dtype)
        return lambda inputs: functional.linear(inputs.to(self.dtype), weight, bias)

    def padded(self, length: int) -> int:
        """Return the width of a batch. bfloat16 compiles and keeps a kernel for each shape, so it gets few shapes."""
        step = 1 if self.dtype != torch.bfloat16 else 4 if length <= 32 else 16
        return -(-length // step) * step


def can_pack_halves() -> bool:
    """Return whether this build of torch and this processor have FBGEMM's products with float16 matrices."""
    try:
        one = torch.ones(1, 1)
        torch.ops.quantized.linear_dynamic_fp16(one, torch.ops.quantized.linear_prepack_fp16(one, None))
    except (AttributeError, RuntimeError):  # Only a try tells: some builds for Arm name FBGEMM and lack it.
        return False
    return True


def batches_by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Yield the row numbers in batches of like length, each of at most `budget` tokens once padded."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[row] > budget or lengths[row] > 1.25 * lengths[batch[0]] + 4):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch
