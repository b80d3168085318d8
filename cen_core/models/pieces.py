"""A model's tokenizer. A multilingual vocabulary takes 250 MB as the trie of `tokenizers`, and 60 MB as it is here."""

import json
import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokenizers import Encoding, Tokenizer
from tokenizers.models import WordLevel

_UNKNOWN_PENALTY = 10
_WORD = 16
_CHARACTERS_A_TOKEN = 16


class Pieces:
    """It gives the ids that `tokenizers` gives, but that a special token's name in a text, such as [SEP], is text."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        described = json.loads((folder / "tokenizer.json").read_bytes())
        self._unigram = None
        if described["model"]["type"] == "Unigram" and not described["model"].get("byte_fallback"):
            self._unigram = _Unigram(described)
        self._tokenizer = self._unigram.lookup if self._unigram else Tokenizer.from_str(json.dumps(described))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        self._tokenizer.encode_special_tokens = True
        self._longest = _CHARACTERS_A_TOKEN * max_tokens

    def encode(self, texts: str | Sequence[str]) -> Encoding:
        """Return the tokens of a text or a pair. Of a pair that is too long, the longer text loses its end."""
        # The tokenizer pairs every cut-off piece of one text with every piece of the other, so it gets no long texts.
        first, *second = (text[: self._longest] for text in ([texts] if isinstance(texts, str) else texts))
        split = self._unigram.split if self._unigram else str
        return self._tokenizer.encode(split(first), split(*second) if second else None, self._unigram is not None)


class _Unigram:
    """Cuts a text into its likeliest pieces. `lookup` gives their ids, and adds the special tokens."""

    def __init__(self, described: dict[str, Any]) -> None:
        vocabulary, unknown = described["model"]["vocab"], described["model"]["unk_id"]
        self._unknown: str = vocabulary[unknown][0]
        self._scores: dict[str, float] = dict(vocabulary)
        self._unknown_score = min(self._scores.values()) - _UNKNOWN_PENALTY
        for token in described["added_tokens"]:
            self._scores.pop(token["content"], None)
        self._cached = lru_cache(8192)(self._viterbi)
        self._longest = max(map(len, self._scores))
        model = {"type": "WordLevel", "vocab": {}, "unk_token": self._unknown}
        self.lookup = lookup = Tokenizer.from_str(json.dumps(described | {"model": model, "added_tokens": []}))
        lookup.model = WordLevel({piece: number for number, (piece, _) in enumerate(vocabulary)}, self._unknown)
        self._normalizer, self._pre_tokenizer = lookup.normalizer, lookup.pre_tokenizer
        lookup.normalizer = lookup.pre_tokenizer = None

    def split(self, text: str) -> list[str]:
        text = self._normalizer.normalize_str(text) if self._normalizer else text
        words = [word for word, _ in self._pre_tokenizer.pre_tokenize_str(text)] if self._pre_tokenizer else [text]
        return [piece for word in words for piece in (self._cached if len(word) < _WORD else self._viterbi)(word)]

    def _viterbi(self, word: str) -> list[str]:
        best, starts, scores = [0.0, *[-math.inf] * len(word)], [0] * (len(word) + 1), self._scores
        for start, character in enumerate(word):
            for end in range(start + 1, min(len(word), start + self._longest) + 1):
                score = scores.get(word[start:end]) if end > start + 1 else scores.get(character, self._unknown_score)
                if score is not None and best[start] + score > best[end]:
                    best[end], starts[end] = best[start] + score, start
        pieces: list[str] = []
        end = len(word)
        while end:
            piece, end = word[starts[end] : end], starts[end]
            if piece in scores or pieces[-1:] != [self._unknown]:  # A run of unknown characters is one token.
                pieces.append(piece if piece in scores else self._unknown)
        return pieces[::-1]
