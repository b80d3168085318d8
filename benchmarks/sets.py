"""Recall sets as indexes in memory, for fitting and measuring the ranking without a server.

A set is JSON Lines, gzipped or not, a vault on each line: {name, turns: [{id, text, speaker?, session?, time?}],
questions: [{question, evidence: [turn ids], kind, now?}]}. A question with no evidence has no answer in its vault.
"""

import gzip
import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from cen_core.domain.atom import Atom, Kind, Mention, Origin, mention_id
from cen_core.domain.settings import Role
from cen_core.language.chatter import is_chatter
from cen_core.models.jobs import Job, Runner
from cen_core.models.space import PROBES, Space
from cen_core.retrieval.query import Query, parse
from cen_core.retrieval.ranking import Ranking, rank
from cen_core.state.index import documents
from cen_core.state.state import State
from cen_core.state.vectors import Vectors
from cen_core.state.view import View

UNDATED = "2026-01-01T00:00:00Z"


@dataclass
class Question:
    query: Query
    vectors: np.ndarray
    request: np.ndarray
    evidence: list[int | None]
    """The atom of each evidence turn, or None for one that was not stored."""
    kind: str
    now: float

    def rank(self, view: View, **options) -> Ranking:
        return rank(view, self.query, self.vectors, request=self.request, **options)

    def recall(self, atoms) -> float:
        return float(np.isin(np.array(self.evidence, float), atoms).mean())


@dataclass
class Case:
    """One vault and its questions."""

    state: State
    view: View
    questions: list[Question]


def read(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def spread(rows: list[dict], count: int | None) -> list[dict]:
    """Return so many rows, evenly spaced, or all."""
    return rows[:: max(1, len(rows) // count)][:count] if count else rows


def embed(runner: Runner, use: str, texts: list[str]) -> np.ndarray:
    return runner.submit(Job(Role.EMBEDDER, [(use, text) for text in texts])).result().rows


def build(row: dict, runner: Runner) -> Case:
    """Return the vault as the engine would hold it after recording its turns."""
    state, atoms = State(UTC), defaultdict(lambda: None)
    view, index = View(state), state.index
    for clock, turn in enumerate(row["turns"], 1):
        if not is_chatter(turn["text"]):
            atom, session = Atom(Kind.EPISODE, turn.get("speaker"), turn["text"]), turn.get("session")
            time = _moment(turn.get("time", UNDATED)).timestamp()
            said = mention_id(atom, time, session, None)
            state.apply(clock, Mention(id=said, atom=atom, origin=Origin.TURN, time=time, session=session, clock=clock))
            atoms[turn["id"]] = view.find(atom.id)
    index.vectors = Vectors(Space.of("", embed(runner, "document", list(PROBES))))
    index.vectors.grow(len(index))
    texts = [text for atom in view.of_kind(Kind.EPISODE) for text in documents(view.atom(atom))]
    if texts:
        index.vectors.set(np.arange(len(index)), embed(runner, "document", texts))
    nows = [_moment(each["now"]) if "now" in each else datetime.now(UTC) for each in row["questions"]]
    queries = [parse(each["question"], now, view.speakers) for each, now in zip(row["questions"], nows, strict=True)]
    embed(runner, "query", [topic for query in queries for topic in query.topics])  # In one batch, which is faster.
    vectors = [embed(runner, "query", query.topics) for query in queries]
    requests = embed(runner, "request", [query.topic for query in queries])
    return Case(
        state,
        view,
        [
            Question(query, vector, request, [atoms[turn] for turn in each["evidence"]], each["kind"], now.timestamp())
            for each, query, vector, request, now in zip(
                row["questions"], queries, vectors, requests, nows, strict=True
            )
        ],
    )


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
