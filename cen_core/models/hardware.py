"""The device and the precision that suit this machine, and batches that suit them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Hardware:
    """Where a model runs, and the type of its matrix products. Sums and norms stay in float32."""

    device: str = "cpu"
    dtype: torch.dtype = torch.float32

    @classmethod
    def detect(cls, device: str) -> "Hardware":
        """Return the hardware for a device's name, or for "auto" the fastest one present."""
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        # With instructions for it bfloat16 is about three times faster than float32; without, several times slower.
        native = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        return cls(device, torch.bfloat16 if native else torch.float32)

    def place(self, name: str, weight: Tensor) -> Tensor:
        """Return a stored weight on the device, in the type that it is used in."""
        is_product = "embeddings" not in name and "LayerNorm" not in name
        return weight.to(self.device, self.dtype if is_product else torch.float32)

    def padded(self, length: int) -> int:
        """Return the width of a batch. bfloat16 compiles and keeps a kernel for each shape, so it gets few shapes."""
        step = 1 if self.dtype == torch.float32 else 4 if length <= 32 else 16
        return -(-length // step) * step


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
