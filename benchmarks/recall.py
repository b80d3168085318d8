"""Recall of the evidence in the top k, with baselines, the ablation of each layer, and 95% intervals.

    python -m benchmarks.recall locomo.jsonl.gz:10 musique.jsonl.gz:5 --answers answers.db [--deep] [--plot recall.png]

Each set is PATH:K, or PATH:K:N for N of its vaults, in the format that `benchmarks/sets.py` describes. The intervals
come from resampling the questions. The arbiter, which marks results and finds none, is off.
"""

import argparse
import asyncio
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks import sets
from benchmarks.published import Published
from benchmarks.remembering import RememberingRunner
from cen_core import Settings
from cen_core.domain.claims import Intent
from cen_core.models.models import Models
from cen_core.retrieval.guard import Guard
from cen_core.retrieval.ranking import Ranking
from cen_core.retrieval.reading import DEEP, LIST, USUAL, Reading, read
from cen_core.retrieval.results import Candidate
from cen_core.state.activity import Activity
from cen_core.state.vault_models import VaultModels

BASELINES = ("BM25", "Embedding", "The two, fused", "The published pipeline")
OURS = "cen-memory"


async def measure(case: sets.Case, k: int, runner: RememberingRunner, *, deep: bool) -> list[tuple[str, dict]]:
    """Return, for each question that has evidence, its kind and each method's recall."""
    index = case.view.passages
    models = VaultModels(Models(Settings(model_wait=600, judge="off"), runner), case.state, None, Activity())
    rows = np.arange(len(index))
    vectors, neighbours = index.vectors.get(rows), np.stack([index.before(rows), index.after(rows)], 1)
    published = Published([index.text(row) for row in rows], vectors, neighbours)
    asked = [question for question in case.questions if question.evidence]
    found = []
    for question in asked:
        query, view = question.query, case.view.at(now=question.now)
        # The baselines read the whole query, as they know nothing of speakers.
        whole = sets.embed(runner, "query", [query.text])[0]
        bm25, cosines = index.words.scores(index.words.find(query.terms + query.speaker_terms))[:-1], vectors @ whole
        fused = bm25 / (bm25.max() or 1) + (cosines - cosines.min()) / np.ptp(cosines)
        ranked = [
            *(np.argsort(-scores) for scores in (bm25, cosines, fused)),
            published.search(query.text, whole, k)[0],
        ]
        atoms = {
            name: list(dict.fromkeys(index.atom[each].tolist()))[:k]
            for name, each in zip(BASELINES, ranked, strict=True)
        }
        query = replace(query, intent=await models.tagger.intent(query.text))
        full, usual = replace(question, query=query).rank(view), LIST if query.intent is Intent.LIST else USUAL
        for name, depth in {OURS: usual, "with `deep`": DEEP}.items() if deep else [(OURS, usual)]:
            served = chosen(full, max(k + 3, depth.results), guarded=True)
            reading = await read(models, full.recall, served, depth) if served else Reading([])
            atoms[name] = [atom for each in reading.served[:k] for atom in (each.atom, *each.copies)]
        for name, ranking in {
            "without L4": full,
            "without L4 and L2": question.rank(view, amplify=False),
            "without L4 and L3": question.rank(view, refine=False),
        }.items():
            atoms[name] = [each.atom for each in chosen(ranking, k, guarded=False)]
        found.append((question.kind, {name: question.recall(each) for name, each in atoms.items()}))
    return found


def chosen(ranking: Ranking, count: int, *, guarded: bool) -> list[Candidate]:
    guard = Guard(ranking, guarded=guarded, with_self=False, with_noise=False)
    guard.choose(count)
    return list(guard.served.values())


def interval(values: np.ndarray) -> float:
    """Return half the width of the 95% bootstrap interval of the mean."""
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(1)
    return float(np.ptp(np.percentile(means, (2.5, 97.5))) / 2)


def cell(recalls: dict[str, np.ndarray], method: str) -> str:
    if method in (*BASELINES, OURS):
        return f"{recalls[method].mean():.3f} ± {interval(recalls[method]):.3f}"
    change = recalls[method] - recalls[OURS]
    return f"{change.mean():+.3f} ± {interval(change):.3f}"


def plot(results: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    figure = Figure((10, 3.2), dpi=110, layout="constrained")
    axes = figure.subplots()
    for place, (method, colour) in enumerate(
        zip((*BASELINES, OURS), ("0.8", "0.65", "0.5", "tan", "teal"), strict=True)
    ):
        means, errors = zip(*((each[method].mean(), interval(each[method])) for each in results.values()), strict=True)
        axes.bar(np.arange(len(results)) + 0.17 * (place - 2), means, 0.16, yerr=errors, color=colour, label=method)
    axes.set(xticks=range(len(results)), xticklabels=list(results), ylabel="recall of the evidence", ylim=(0, 1))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=5, frameon=False, fontsize=8)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+")
    parser.add_argument(
        "--answers", type=Path, required=True, help="a file that keeps the models' answers between runs"
    )
    parser.add_argument("--deep", action="store_true", help="measure `deep` too: seconds for each question")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    runner, results = RememberingRunner(Settings(), options.answers), {}
    for each in options.sets:
        path, k, *vaults = re.split(r":(?=\d)", each)
        cases = (
            sets.build(row, runner) for row in sets.spread(sets.read(Path(path)), int(vaults[0]) if vaults else None)
        )
        found = [each for case in cases for each in asyncio.run(measure(case, int(k), runner, deep=options.deep))]
        name = f"{Path(path).name.partition('.')[0]} @{k}"
        by_kind = defaultdict(list)
        for kind, recalls in found:
            by_kind[kind].append(recalls[OURS])
        print(
            f"{name}: {len(found)} questions;",
            *(f"{kind} {np.mean(each):.3f}" for kind, each in by_kind.items()),
            flush=True,
        )
        results[name] = {method: np.array([each[method] for _, each in found]) for method in found[0][1]}
    runner.close()
    print("| | " + " | ".join(results) + " |\n" + "|---" * (len(results) + 1) + "|")
    for method in next(iter(results.values())):
        print(f"| {method} | " + " | ".join(cell(recalls, method) for recalls in results.values()) + " |")
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
