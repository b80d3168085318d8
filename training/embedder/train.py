"""Train the adapter with which the embedder reads a query: python -m training.embedder.train OUTPUT --answers FILE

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
STRANGERS = 400
SHARPNESS = 45
ANCHOR, LEVEL = 2, 200
"""How dear it is to leave the published model's vector, and its mean cosine with unrelated texts."""


class Seeker(adapting.Adapted):
    def __init__(self, checkpoint: Path | None, every: Sequence[Pair], answers: Path) -> None:
        super().__init__(RECIPE, checkpoint)
        memories = list(dict.fromkeys(text for each in every for text in (each.memory, *each.beside)))
        texts, runner = [*memories, *(each.request for each in every)], RememberingRunner(Settings(), answers)
        self._vectors = torch.from_numpy(sets.embed(runner, "document", texts))
        self._rows, self._memories = {text: row for row, text in enumerate(texts)}, len(memories)
        runner.close()

    def base(self) -> torch.nn.Module:
        return AutoModel.from_pretrained(self.recipe.base, dtype=torch.float32)

    def tokens(self, example: Pair) -> list[int]:
        return self.tokenizer(example.request, truncation=True, max_length=adapting.MAX_TOKENS).input_ids

    def loss(self, tokens: dict[str, Tensor], examples: Sequence[Pair]) -> tuple[Tensor, float]:
        """Each request must find its memory among those `beside` it and some strangers."""
        asked = functional.normalize(self.model(**tokens).last_hidden_state[:, 0], dim=-1)
        published, strangers = (
            self._of([each.request for each in examples]),
            self._vectors[torch.randint(self._memories, (STRANGERS,))],
        )
        loss, wrong = ANCHOR * (1 - (asked * published).sum(1)).sum(), 0
        loss += LEVEL * ((asked - published) @ strangers.mean(0)).square().sum()
        for vector, each in zip(asked, examples, strict=True):
            logits = SHARPNESS * torch.cat([self._of([each.memory, *each.beside]), strangers]) @ vector
            loss, wrong = loss - logits.log_softmax(0)[0], wrong + (int(logits.argmax()) > 0)
        return loss, wrong

    def _of(self, texts: Sequence[str]) -> Tensor:
        return self._vectors[[self._rows[text] for text in texts]]


def draw(every: Sequence[Pair], number: int, _: Random) -> list[Pair]:
    return Random(number // PARTS).sample(every, len(every))[number % PARTS :: PARTS]


if __name__ == "__main__":
    parser = adapting.options(__doc__, 2 * PARTS, (6e-4, 1e-4))
    parser.add_argument("output", type=Path)
    parser.add_argument("--answers", type=Path, required=True, help="a file that keeps the vectors between runs")
    given = parser.parse_args()
    taught = [each for each in pairs.everything() if not each.is_held_out]
    seeker = Seeker(given.start, taught, given.answers)
    adapting.fit(seeker, partial(draw, taught), given.output, range(*given.rounds), given.rates)
