"""Stand-ins for the models, so that a test of policy says what the judge believes and needs no model."""

import zlib
from concurrent.futures import Future

import numpy as np

from cen_core.domain.claims import Sort
from cen_core.domain.settings import Role
from cen_core.language.tokens import terms
from cen_core.models.jobs import Answer
from cen_core.models.judging import Odds
from cen_core.models.space import PROBES
from cen_core.models.tagging import BETWEEN_CHUNKS, LABELS, MOST_CHUNKS, QUERY

_DIMENSIONS = 256


class Scripted:
    """Its judge and arbiter give set odds. Its embedder puts all texts near, and those that share words nearer."""

    def __init__(self, replaces=0.0):
        self.asked = []
        self.beside_the_point = ()
        """The reader takes every text for an answer, but for those that hold one of these words."""
        self.sorts = {}
        """The tagger's label for a chunk or a query that holds these words. Any other chunk is a fact."""
        self._odds = {}
        self._otherwise = Odds(0, 1 - replaces, replaces)

    def says(self, new, old, *, replaces=0.0, restates=0.0):
        """Set the odds for the statements that hold these words."""
        self._odds[new, old] = Odds(restates, 1 - restates - replaces, replaces)
        return self

    def submit(self, job):
        run = {Role.EMBEDDER: _vector, Role.RERANKER: self._read, Role.TAGGER: self._tag}.get(job.role, self._judge)
        rows = [run(*pair) for pair in job.pairs]
        if job.role.base is Role.JUDGE:
            self.asked += (pair for pair in job.pairs if job.role is Role.JUDGE or pair not in self.asked)
        answer = Future()
        answer.set_result(Answer("scripted", np.array(rows, np.float32)))
        return answer

    def close(self):
        pass

    def _read(self, _, text):
        return [-4 if any(word in text for word in self.beside_the_point) else 4]

    def _tag(self, voice, words):
        row, chunks = np.zeros((MOST_CHUNKS, len(LABELS) + 1)), words.split(BETWEEN_CHUNKS)
        for place, chunk in enumerate(chunks):
            continues = place > 0 and chunks[place - 1].endswith((",", "，", ":"))
            if not continues:
                label = None if voice in (QUERY, "assistant") or chunk.rstrip(" ¶").endswith("?") else Sort.FACT
            label = next((each for some, each in self.sorts.items() if some in chunk), label)
            row[place, LABELS.index(label)] = 20
            row[place, -1] = 1 if continues else -1
        return row.ravel()

    def _judge(self, new, old):
        fitting = (odds for (newer, older), odds in self._odds.items() if newer in new and older in old)
        return next(fitting, self._otherwise)


def _vector(_, text):
    places = [1 + zlib.crc32(term.encode()) % (_DIMENSIONS - 1) for term in terms(text) or [text]]
    vector = np.bincount(places, minlength=_DIMENSIONS).astype(float)
    vector[0] = 0 if text in PROBES else np.linalg.norm(vector)
    return vector / np.linalg.norm(vector)
