"""Train the adapter with which the embedder reads a request: python -m training.embedder.train OUTPUT --answers FILE

The memories' vectors stay those of the published model, so a vault never has to be embedded again.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel

from benchmarks import sets
from benchmarks.remembering import RememberingRunner
from cen_core import Settings
from training import adapting
from training.embedder import pairs
from training.embedder.pairs import Pair

RECIPE = adapting.Recipe(
    Settings.model_fields["embedder"].default, rank=32, maps=r".*layer\..*(query|key|value|dense)", batch_tokens=700
)
PARTS = 4
"""In so many rounds each pair comes once."""
STRANGERS = 150
SHARPNESS = 15
ANCHOR = 1.0
"""How dear it is to leave the published model's direction. Without that, it forgets what it knew of other texts."""


class Seeker(adapting.Adapted):
    """Each writer's memories are a vault of their own, or it would learn to tell writers apart and not subjects."""

    def __init__(self, checkpoint: Path | None, every: Sequence[Pair], answers: Path) -> None:
        super().__init__(RECIPE, checkpoint)
        texts = list(dict.fromkeys(text for each in every for text in (each.request, each.memory, *each.beside)))
        runner = RememberingRunner(Settings(), answers)
        self._published = dict(zip(texts, torch.from_numpy(sets.embed(runner, "document", texts)), strict=True))
        runner.close()
        self._vaults = {
            source: self._of(list(dict.fromkeys(each.memory for each in every if each.source == source)))
            for source in dict.fromkeys(each.source for each in every)
        }
        self._means = {source: vault.mean(0) for source, vault in self._vaults.items()}

    def base(self) -> torch.nn.Module:
        return AutoModel.from_pretrained(self.recipe.base, dtype=torch.float32)

    def tokens(self, example: Pair) -> list[int]:
        return self.tokenizer(example.request, truncation=True, max_length=adapting.MAX_TOKENS).input_ids

    def loss(self, tokens: dict[str, Tensor], examples: Sequence[Pair]) -> tuple[Tensor, float]:
        """Each request must find its memory among those `beside` it and some strangers, all seen from their mean."""
        asked, loss, wrong = functional.normalize(self.model(**tokens).last_hidden_state[:, 0], dim=-1), 0, 0
        for vector, each in zip(asked, examples, strict=True):
            vault, mean = self._vaults[each.source], self._means[each.source]
            texts = torch.cat(
                [self._of([each.request, each.memory, *each.beside]), vault[torch.randint(len(vault), (STRANGERS,))]]
            )
            cosines = functional.normalize(texts - mean, dim=-1) @ functional.normalize(vector - mean, dim=-1)
            loss = loss + ANCHOR * (1 - cosines[0]) - (SHARPNESS * cosines[1:]).log_softmax(0)[0]
            wrong += int(cosines[1:].argmax()) > 0
        return loss, wrong

    def _of(self, texts: Sequence[str]) -> Tensor:
        return torch.stack([self._published[text] for text in texts])


def draw(every: Sequence[Pair], number: int, _: Random) -> list[Pair]:
    return Random(number // PARTS).sample(every, len(every))[number % PARTS :: PARTS]


if __name__ == "__main__":
    parser = adapting.options(__doc__, 2 * PARTS, (4e-4, 1e-4))
    parser.add_argument("output", type=Path)
    parser.add_argument("--answers", type=Path, required=True, help="a file that keeps the vectors between runs")
    given = parser.parse_args()
    taught = [each for each in pairs.everything() if not each.is_held_out]
    seeker = Seeker(given.start, taught, given.answers)
    adapting.fit(seeker, partial(draw, taught), given.output, range(*given.rounds), given.rates)
