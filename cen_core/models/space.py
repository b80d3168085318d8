"""What an embedder's vectors have in common, so that one set of thresholds and weights serves any model."""

from dataclasses import dataclass

import numpy as np

from cen_core.domain.arrays import Floats

# They share no topic. Their mean is the direction that all of a model's vectors lean in.
PROBES = (
    "The ferry to the island leaves at dawn.",
    "Could you rename this function and rerun the tests?",
    "My grandmother grew tomatoes on her balcony.",
    "Interest rates fell for the third month in a row.",
    "I had such a good time at the concert!",
    "Basalt forms when lava cools quickly.",
    "Who won the match on Saturday?",
    "The contract must be signed by both parties.",
    "明天下午三点在二楼开会。",
    "我表哥最喜欢吃红烧肉。",
    "这台打印机的墨盒该换了。",
    "唐代的诗人常常写到月亮。",
    "你觉得哪条路比较不堵车？",
    "医生建议每天步行半小时。",
)


@dataclass(frozen=True, slots=True)
class Space:
    """A model's identity, the mean of its vectors, and the cosine that it gives to unrelated texts."""

    identity: str
    centre: Floats
    floor: float

    @classmethod
    def of(cls, identity: str, probes: Floats) -> "Space":
        """Return the space in which `PROBES` have these vectors."""
        return cls(identity, probes.mean(0), float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean()))

    def similarity(self, cosines: Floats) -> Floats:
        """Return the cosines on a scale from 0, for unrelated texts, to 1."""
        return (cosines - self.floor) / (1 - self.floor)
