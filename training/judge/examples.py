"""What one epoch is made of."""

from random import Random

from pairs import COEXISTS, REPLACES, RESTATES, Pair, is_chinese, is_held_out, read_pairs
from speakers import echo, with_speakers

REVERSIBLE = {
    RESTATES: {"paraphrase", "translation", "other-units"},
    COEXISTS: {"different-subject", "different-attribute", "multi-valued", "separate-event", "other-negation", "wish"},
    REPLACES: {"plain-value", "change-verb", "negation"},
}


def labelled(*, held_out: bool) -> list[Pair]:
    return [pair for pair in read_pairs("updates-train") if is_held_out(pair.old) == held_out]


def vary(pair: Pair, rng: Random) -> Pair:
    if pair.kind in REVERSIBLE[pair.label] and rng.random() < 0.2:
        pair = pair._replace(old=pair.new, new=pair.old)
    return with_speakers(pair, rng) if rng.random() < 0.3 else pair


def epoch(rng: Random) -> list[Pair]:
    pairs = labelled(held_out=False)
    examples = [vary(pair, rng) for pair in pairs]
    examples += filter(None, (echo(pair, rng) for pair in rng.sample(pairs, 700)))
    for _ in range(150):
        one, other = rng.sample(pairs, 2)
        if one.old != other.old and is_chinese(one.old) == is_chinese(other.old):
            examples.append(Pair(one.old, other.new, COEXISTS, "unrelated"))
    return examples
