"""The pairs to train on, and the ways in which one is varied each time it is drawn."""

from collections import defaultdict
from random import Random

from training.judge.pairs import COEXISTS, REPLACES, RESTATES, Pair, is_held_out, read_groups, read_updates
from training.judge.speakers import echo, with_speakers

REVERSIBLE = {
    RESTATES: {"paraphrase", "translation", "other-units"},
    COEXISTS: {
        *("different-subject", "different-attribute", "different-condition", "multi-valued", "separate-event"),
        *("other-negation", "shared-words", "wish", "neighbour"),
    },
    REPLACES: {"plain-value", "change-verb", "negation"},
}


class Examples:
    """All that is not held out."""

    def __init__(self) -> None:
        self.pairs = [pair for pair in read_updates() + read_groups() if not is_held_out(pair.old)]
        self._wordings = defaultdict(list)
        for pair in self.pairs:
            if pair.kind in REVERSIBLE[RESTATES]:
                self._wordings[pair.old].append(pair.new)

    def vary(self, pair: Pair, rng: Random) -> Pair:
        """Return the pair, maybe reworded, reversed, without full stops, or with speakers."""
        wordings = [text for text in self._wordings[pair.old] if text != pair.new]
        if wordings and pair.kind != "part" and rng.random() < 0.25:
            pair = pair._replace(old=rng.choice(wordings))
        if pair.kind in REVERSIBLE[pair.label] and rng.random() < 0.25:
            pair = pair._replace(old=pair.new, new=pair.old)
        if rng.random() < 0.05:
            pair = echo(pair, rng) or pair
        elif rng.random() < 0.15:
            pair = with_speakers(pair, rng)
        old, new = (text.rstrip(".。") if rng.random() < 0.2 else text for text in pair[:2])
        return pair._replace(old=old, new=new)
