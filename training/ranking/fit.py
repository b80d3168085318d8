"""Fits the ranking's weights and `answerable` on recall sets, and checks both on what was left out of a fit.

    python -m training.ranking.fit locomo.jsonl.gz:10 longmemeval.jsonl.gz:10:0.5 ... --answers answers.db --write

Each set is PATH:K[:WEIGHT]. The loss is the softmax of each piece of evidence against the other candidates.
"""

import argparse
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import sets
from benchmarks.remembering import RememberingRunner
from cen_core import Settings
from cen_core.retrieval.answerable import features
from cen_core.retrieval.ranking import WEIGHTS, Weights, shipped_weights
from training.ranking import variations

FOLDS = 5
PENALTY = 3e-4
ALIKE = 3
"""How much more a difference between a signal's two weights is penalised than their size."""

# No set has links to fit these on.
FIXED = {"linked": (9.0, 9.0), "cited": (8.0, 8.0)}
# A signal counts in the direction of its meaning, and what a passage shows whatever the query may only break ties.
FREE = (0, None)
BOUNDS = {
    "question": (-1, 0),
    "by_assistant": (None, 0),
    "bias": (None, None),
    "novelty": (0, 0.3),
    "first_person": (0, 0.3),
}
# The standalone sets carry no dates, so they would teach that the time asked about hardly matters.
BOUNDS["said_in_window"] = (4, None)
DIALOGUE_ONLY = {"novelty", "answers", "opens", "window", "session"}
ANSWERABLE_BOUNDS = {"bias": (None, None), "size": (None, 0), "terms": (None, None)}


@dataclass
class Suite:
    name: str
    k: int
    weight: float
    cases: list[sets.Case]

    def asked(self):
        """Yield (fold, view, question). Folds are vaults or, in a set of one vault, questions."""
        for vault, case in enumerate(self.cases):
            for number, question in enumerate(case.questions):
                yield (vault if len(self.cases) > 1 else number) % FOLDS, case.view, question


@dataclass
class Example:
    suite: Suite
    fold: int
    question: sets.Question
    signals: dict[str, np.ndarray]
    in_dialogue: np.ndarray
    atoms: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return np.isin(self.atoms, np.array(self.question.evidence, float))

    def recall(self, weights: Weights) -> float:
        ranked = self.atoms[np.argsort(-weights.score(self.signals, self.in_dialogue), kind="stable")]
        return self.question.recall(list(dict.fromkeys(ranked.tolist()))[: self.suite.k])


def harvest(suites: list[Suite], weights: Weights) -> list[Example]:
    examples = []
    for suite in suites:
        for fold, view, question in suite.asked():
            if question.evidence:
                ranking = question.rank(view, weights=weights)
                signals = dict.fromkeys(shipped_weights().signals, np.zeros(len(ranking.rows)))
                signals |= {name: value for layer in ranking.signals.values() for name, value in layer.items()}
                atoms = view.passages.atom[ranking.rows]
                examples.append(Example(suite, fold, question, signals, ranking.in_dialogue, atoms))
    return examples


def fit_ranking(examples: list[Example]) -> Weights:
    examples = [each for each in examples if 0 < each.labels.sum() < len(each.labels)]
    names = [name for name in examples[0].signals if name not in FIXED]
    table = np.concatenate([np.array([each.signals[name] for name in names], np.float32).T for each in examples])
    scale = table.std(0).clip(min=0.1)
    table /= scale
    dialogue, labels = (
        np.concatenate([getattr(each, name) for each in examples]) for name in ("in_dialogue", "labels")
    )
    sizes = np.array([len(each.atoms) for each in examples])
    starts, owner, positive = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes), np.flatnonzero(labels)
    totals = Counter(each.suite.name for each in examples)
    worth = np.array([each.suite.weight / totals[each.suite.name] / len(each.question.evidence) for each in examples])
    worth = worth[owner[positive]]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        both = flat.reshape(2, -1)
        scores = np.where(dialogue, *(both.astype(np.float32) @ table.T)[::-1]).astype(float)
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owner]) + 1e-300
        total = odds[positive] + np.add.reduceat(odds * ~labels, starts)[owner[positive]]
        slope = odds * ~labels * np.bincount(owner[positive], worth / total, len(sizes))[owner]
        slope[positive] = worth * (odds[positive] / total - 1)
        gap = both - both[::-1]
        gradient = np.stack([slope * ~dialogue, slope * dialogue]).astype(np.float32) @ table
        value = worth @ np.log(total / odds[positive]) + PENALTY * ((both**2).sum() + ALIKE * gap[0] @ gap[0])
        return value, (gradient + 2 * PENALTY * (both + ALIKE * gap)).ravel()

    bounds = [
        [None if end is None else end * size for end in ((0, 0) if name in barred else BOUNDS.get(name, FREE))]
        for barred in (DIALOGUE_ONLY, ())
        for name, size in zip(names, scale, strict=True)
    ]
    fitted = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 100})
    return Weights(dict(zip(names, (fitted.x.reshape(2, -1) / scale).T.round(2).tolist(), strict=True)) | FIXED, {})


def recalls(examples: list[Example], weights_of_fold: list[Weights]) -> dict[str, float]:
    found: dict[str, list[float]] = {}
    for each in examples:
        found.setdefault(each.suite.name, []).append(each.recall(weights_of_fold[each.fold]))
    return {name: round(float(np.mean(values)), 3) for name, values in found.items()}


def fit_answerable(suites: list[Suite], weights: Weights) -> dict[str, float]:
    """Return a logistic model of "the top five hold some evidence", and print how it does on folds left out."""
    rows = []
    for suite in suites:
        asked = list(suite.asked())
        for fold, view, question in asked:
            ranking = question.rank(view, weights=weights)
            if places := ranking.order().tolist():
                holds = bool(question.evidence) and question.recall(view.passages.atom[ranking.rows[places[:5]]]) > 0
                found = features(ranking, places)
                rows.append((found, holds, suite.weight / len(asked), fold, suite.name, bool(question.evidence)))
    names = list(rows[0][0])
    table = np.array([list(row[0].values()) for row in rows])
    holds, worth, folds, suite_names, has_answer = (np.array([row[column] for row in rows]) for column in range(1, 6))

    def fit(chosen: np.ndarray) -> np.ndarray:
        def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
            logits = table[chosen] @ slopes
            value = worth[chosen] @ np.logaddexp(0, np.where(holds[chosen], -logits, logits)) + 2e-5 * slopes @ slopes
            return value, (worth[chosen] * (expit(logits) - holds[chosen])) @ table[chosen] + 4e-5 * slopes

        bounds = [ANSWERABLE_BOUNDS.get(name, FREE) for name in names]
        return minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x

    left_out = expit((table * np.array([fit(folds != fold) for fold in range(FOLDS)])[folds]).sum(1))
    for name in dict.fromkeys(suite_names):
        own = suite_names == name
        yes = left_out[(suite_names == name.removesuffix(" foreign")) & has_answer]
        no = left_out[own & ~has_answer]
        auroc = f", AUROC {(yes[:, None] > no).mean():.3f}" if len(yes) and len(no) else ""
        print(f"answerable, left out, {name}: mean {left_out[own].mean():.2f} against {holds[own].mean():.2f}{auroc}")
    bins = np.minimum(left_out * 5, 4).astype(int)
    for number in range(5):
        said, was = (np.average(each[bins == number], weights=worth[bins == number]) for each in (left_out, holds))
        print(f"answerable, left out: said {said:.2f}, was {was:.2f}")
    return dict(zip(names, fit(folds >= 0).round(2).tolist(), strict=True))


def load(arguments: list[str], runner: RememberingRunner) -> tuple[list[Suite], list[Suite]]:
    """Return the suites for the ranking, and the further ones for `answerable`."""
    ranked, further = [], []
    for argument in arguments:
        path, k, weight = (*argument.split(":"), "1")[:3]
        rows, name = sets.read(Path(path)), Path(path).name.partition(".")[0]

        def suite(label: str, share: float, vaults: list[dict], name=name, k=k, weight=weight) -> Suite:
            cases = [sets.build(each, runner) for each in vaults]
            return Suite(f"{name} {label}".strip(), int(k), share * float(weight), cases)

        ranked.append(suite("", 1, rows))
        if len({turn.get("speaker") for turn in rows[0]["turns"]}) > 1:
            ranked.append(suite("mixed", 0.4, [variations.detached(row, seed) for seed, row in enumerate(rows)]))
            others = zip(rows, [*rows[1:], rows[0]], strict=True)
            further.append(suite("foreign", 0.4, [variations.with_foreign_questions(*pair) for pair in others]))
        answered = [row for row in rows if any(each["evidence"] for each in row["questions"])]
        small = [each for seed in range(150) for each in variations.small(answered[seed % len(answered)], seed)]
        further.append(suite("small", 0.5, small))
    return ranked, further


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--answers", type=Path, required=True, help="a file that keeps the vectors between runs")
    parser.add_argument("--write", action="store_true", help="replace the weights that ship")
    options = parser.parse_args()
    runner = RememberingRunner(Settings(), options.answers)
    ranked, further = load(options.sets, runner)
    runner.close()
    # L3's signals depend on the order that L1 and L2 give, so they are gathered again under the fitted weights.
    examples = harvest(ranked, fit_ranking(harvest(ranked, shipped_weights())))
    weights = fit_ranking(examples)
    print("recall, fitted:  ", recalls(examples, [weights] * FOLDS))
    folds = [fit_ranking([each for each in examples if each.fold != fold]) for fold in range(FOLDS)]
    print("recall, its vault left out:", recalls(examples, folds))
    for name in dict.fromkeys(suite.name.split()[0] for suite in ranked):
        own, others = ([each for each in examples if each.suite.name.startswith(name) == it] for it in (True, False))
        print("recall, its whole set left out:", recalls(own, [fit_ranking(others)] * FOLDS))
    unmixed = [suite for suite in ranked if not suite.name.endswith("mixed")]
    tables = {"signals": weights.signals, "answerable": fit_answerable([*unmixed, *further], weights)}
    lines = {
        name: ",\n".join(f'    "{key}": {json.dumps(value)}' for key, value in table.items())
        for name, table in tables.items()
    }
    text = "{\n" + ",\n".join(f'  "{name}": {{\n{body}\n  }}' for name, body in lines.items()) + "\n}\n"
    print(text)
    if options.write:
        WEIGHTS.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
