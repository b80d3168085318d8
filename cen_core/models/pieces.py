"""A default model's tokenizer. Its vocabulary takes 250 MB as the trie of `tokenizers`, and 40 MB as it is here."""

import json
import math
import threading
from array import array
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from tokenizers import Tokenizer

from cen_core.models.blueprint import Blueprint
from cen_core.models.tagging import BETWEEN_CHUNKS

_UNKNOWN_PENALTY = 10
_WORD = 16
_CHARACTERS_A_TOKEN = 16


class _Unigram:
    """Cuts a word into its likeliest pieces."""

    def __init__(self, described: dict[str, Any]) -> None:
        vocabulary, self._unknown = described["model"]["vocab"], described["model"]["unk_id"]
        self._scores = array("d", (score for _, score in vocabulary))
        self._scores[self._unknown] = min(self._scores) - _UNKNOWN_PENALTY
        special = {token["content"] for token in described["added_tokens"]}
        # Made anew once the parsed file is freed: its own strings would pin the memory around them.
        pieces = "\0".join("" if piece in special else piece for piece, _ in vocabulary)
        vocabulary.clear()
        self._ids = {piece: number for number, piece in enumerate(pieces.split("\0"))}
        self._longest = max(map(len, self._ids))

    def cut(self, word: str) -> list[int]:
        ids, scores = self._ids, self._scores
        best, steps = [0.0, *[-math.inf] * len(word)], [(0, 0)] * (len(word) + 1)
        for start, character in enumerate(word):
            for end in range(start + 1, min(len(word), start + self._longest) + 1):
                piece = ids.get(word[start:end]) if end > start + 1 else ids.get(character, self._unknown)
                if piece is not None and best[start] + scores[piece] > best[end]:
                    best[end], steps[end] = best[start] + scores[piece], (start, piece)
        pieces: list[int] = []
        end = len(word)
        while end:
            end, piece = steps[end]
            if piece != self._unknown or pieces[-1:] != [piece]:  # A run of unknown characters is one token.
                pieces.append(piece)
        return pieces[::-1]


_vocabularies: WeakValueDictionary[int, _Unigram] = WeakValueDictionary()
_reading = threading.Lock()


class Pieces:
    """It gives the ids that `tokenizers` gives, but that a special token's name in a text, such as [SEP], is text."""

    def __init__(self, folder: Path, blueprint: Blueprint) -> None:
        file = (folder / "tokenizer.json").read_bytes()
        with _reading:
            unigram = _vocabularies.get(blueprint.vocabulary) or _Unigram(json.loads(file))
            _vocabularies[blueprint.vocabulary] = unigram
        self._cut, self._cached = unigram.cut, lru_cache(8192)(unigram.cut)
        # The vocabulary ends the file. What stands before it says how a text is cut into words.
        head = file[: file.index(b'"model":')].decode()
        tokenizer = Tokenizer.from_str(head + '"model": {"type": "WordLevel", "vocab": {}, "unk_token": ""}}')
        self._normalizer, self._pre_tokenizer = tokenizer.normalizer, tokenizer.pre_tokenizer
        self._special, self._most = blueprint.special_tokens, blueprint.max_tokens

    def encode(self, texts: Sequence[str]) -> list[int]:
        """Return the tokens of one text or two. Of a pair that is too long, the longer text loses its end."""
        opening, *between, closing = self._special
        if len(texts) == 1:
            return [opening, *self._tokens(texts[0])[: self._most - 2], closing]
        first, second = map(self._tokens, texts)
        room = self._most - len(self._special)
        half = (room + (len(first) > len(second))) // 2
        first = first[: max(half, room - len(second))]
        return [opening, *first, *between, *second[: room - len(first)], closing]

    def encode_chunks(self, voice: str, words: str) -> list[list[int]]:
        """Return a pair's tokens in parts: up to its second text, each chunk of that, and the end."""
        opening, *between, closing = self._special
        parts = [[opening, *self._tokens(voice), *between]]
        room = self._most - len(parts[0]) - 1
        for chunk in words.split(BETWEEN_CHUNKS):
            parts.append(self._tokens(chunk)[:room])
            room -= len(parts[-1])
        return [*parts, [closing]]

    def _tokens(self, text: str) -> list[int]:
        normal = self._normalizer.normalize_str(text[: _CHARACTERS_A_TOKEN * self._most])
        words = (word for word, _ in self._pre_tokenizer.pre_tokenize_str(normal))
        return [piece for word in words for piece in (self._cached if len(word) < _WORD else self._cut)(word)]
