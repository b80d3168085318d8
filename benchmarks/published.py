"""The published pipeline to the letter, as a baseline: rank-bm25, a float32 matrix, and the full density matrix."""

import re

import numpy as np
from rank_bm25 import BM25Okapi

_NAMES_OR_VALUES = re.compile(r"(?<=\w )[A-Z]\w|[A-Z]{2}|\d{4}|\w_\w")


def tokens(text: str) -> list[str]:
    runs = re.findall(r"[\u4e00-\u9fff]+", text)
    return re.findall(r"[a-z0-9]+", text.lower()) + [run[at : at + 2] for run in runs for at in range(len(run) - 1)]


def min_max(scores: np.ndarray) -> np.ndarray:
    spread = np.ptp(scores) if len(scores) else 0
    return (scores - scores.min()) / spread if spread else np.ones(len(scores))


def full_entropy(states: np.ndarray) -> float:
    spectrum = np.linalg.eigvalsh(states.T @ states / len(states)).clip(min=1e-12)
    return float(-(spectrum * np.log(spectrum)).sum())


class Published:
    """`neighbours` has, for each text, the rows before and after it, or -1."""

    def __init__(self, texts: list[str], vectors: np.ndarray, neighbours: np.ndarray) -> None:
        self._bm25 = BM25Okapi([tokens(text) or [""] for text in texts], k1=1.5, b=0.75)
        self._vectors, self._neighbours = vectors, neighbours

    def search(self, query: str, vector: np.ndarray, top_k: int) -> tuple[np.ndarray, float]:
        """Return the best rows, and the mutual information between them and the query."""
        amplitudes = self._amplify(self._hybrid(query, vector, top_k), top_k)
        rows = np.argsort(-amplitudes)[: min(3 * top_k, np.count_nonzero(amplitudes))]
        rows = rows[np.argsort(-((self._vectors[rows] @ vector) ** 2))[:top_k]]
        block, asked = self._vectors[rows], vector[None]
        return rows, full_entropy(block) + full_entropy(asked) - full_entropy(np.concatenate([block, asked]))

    def _hybrid(self, query: str, vector: np.ndarray, top_k: int) -> np.ndarray:
        bm25, cosines = self._bm25.get_scores(tokens(query)), self._vectors @ vector
        weight = 0.6 if _NAMES_OR_VALUES.search(query) else 0.45
        fused, pool = np.zeros(len(bm25)), np.argsort(-bm25)[: 3 * top_k]
        fused[pool] += weight * min_max(bm25[pool])
        fused[cosines > 0] += (1 - weight) * min_max(cosines[cosines > 0])
        fused[np.argsort(-fused)[3 * top_k :]] = 0
        return np.where(fused >= 0.1 * fused.max(), fused, 0)

    def _amplify(self, seeds: np.ndarray, top_k: int) -> np.ndarray:
        amplitudes = np.append(seeds, 0)
        for _ in range(2):
            amplitudes[:-1] = np.maximum(amplitudes[:-1], 0.5 * amplitudes[self._neighbours].max(1))
        reached = np.flatnonzero(amplitudes)
        state = amplitudes[reached] / np.linalg.norm(amplitudes)
        for _ in range(2):  # Grover: flip the strongest, and reflect about the mean.
            state[np.argsort(-np.abs(state))[:top_k]] *= -1
            state = 2 * state.mean() - state
        amplitudes[reached] = np.abs(state)
        return amplitudes[:-1]
