"""The terms of a text, in any script and with no language setting."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import repeat

import Stemmer

from cen_core.domain.text import normalize
from cen_core.language.words import CHINESE_BREAKS, CHINESE_STOPS, ENGLISH_STOPS, IRREGULAR

HAN = "\u3400-\u9fff"
# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer, where spaces do not mark the words.
UNSPACED = (
    f"\u3005\u3041-\u30fa\u30fc-\u30ff{HAN}\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
)
# `\w` lacks the vowel signs of Indic scripts.
_LETTERS = rf"(?:[a-zA-Z0-9]++|[^\W_{UNSPACED}]++|[\u0900-\u0963\u0966-\u0dff]++)++"
_WORD = "{0}(?:[-_./:@']{0})*+[+#]{{0,2}}"
_TOKEN = rf"([{UNSPACED}]+)|({_WORD.format(_LETTERS)})"
_ASCII_WORD = _WORD.format("[a-zA-Z0-9]++")
_LONGEST_TERM = 64


@cache
def pattern(text: str) -> re.Pattern[str]:
    """Return the pattern, compiled once and not at import. The cache of `re` itself is too small for all of ours."""
    return re.compile(text)


def fold(text: str) -> str:
    """Return the text without differences of width, case and accent."""
    return _plain(text).casefold()


def bare(text: str) -> str:
    """Return the text folded, and without differences of spacing and final stop."""
    return " ".join(fold(text).split()).rstrip(".!。")


def terms(text: str) -> list[str]:
    """Return stemmed words without stop words, identifiers whole and in parts, unspaced scripts in ones and twos."""
    found: list[str] = []
    for run, word in _tokens(text):
        found += _run_terms(run) if run else _word_terms(word[:_LONGEST_TERM])
    return found


def shared_words(text: str, query: str) -> list[str]:
    """Return the text's own spellings of the query's words, and of its runs of two or more unspaced characters."""
    wanted, found = set(terms(query)), dict[str, None]()
    for run, word in _tokens(text):
        marked = "".join("x" if run[at : at + 2] in wanted and run[at + 1 :] else " " for at in range(len(run)))
        found |= dict.fromkeys(run[each.start() : each.end() + 1] for each in re.finditer("x+", marked))
        found |= {word: None} if word and not wanted.isdisjoint(_word_terms(word[:_LONGEST_TERM])) else {}
    return list(found)


def name_terms(text: str) -> set[str]:
    """Return the terms that may be names or values: capitalised, with a digit, or a pair from an unspaced script."""
    found: set[str] = set()
    for run, word in _tokens(text):
        if run:
            found.update(term for term in _run_terms(run) if len(term) == 2)
        elif not (word.isalpha() and word.islower()):
            found.update(_word_terms(word[:_LONGEST_TERM]))
    return found


def _tokens(text: str) -> Iterable[tuple[str, str]]:
    """Return, in order, pairs of a run of an unspaced script and a word, one of which is empty."""
    if text.isascii():  # The same, in a third of the time.
        return zip(repeat(""), pattern(_ASCII_WORD).findall(text))
    return pattern(_TOKEN).findall(_plain(text))


def _plain(text: str) -> str:
    if text.isascii():
        return text
    unmarked = pattern("[\u0300-\u036f]").sub("", normalize("NFKD", text))
    return normalize("NFC", unmarked).replace("\u2019", "'")


def _run_terms(run: str) -> list[str]:
    found: list[str] = []
    for piece in pattern(CHINESE_BREAKS).split(run):
        found += (character for character in piece if character not in CHINESE_STOPS)
        found += map(str.__add__, piece, piece[1:])
    return found


@lru_cache(maxsize=65_536)
def _word_terms(word: str) -> tuple[str, ...]:
    whole = word.casefold().removesuffix("'s")
    if whole in ENGLISH_STOPS:
        return (whole,) if len(word) > 1 and word.isupper() and word.isalpha() else ()  # "IT" and "US" are names.
    if word.isdecimal() or (word.isalpha() and word[1:].islower() and word.isascii()):  # It has no parts.
        return (_stem(whole),)
    spaced = pattern(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)|[-_./:@'+#]").sub(" ", word)
    parts = [part for part in spaced.casefold().split() if part not in ENGLISH_STOPS]
    return tuple(dict.fromkeys(map(_stem, [whole, *parts])))


def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    return str(_stemmer().stemWord(IRREGULAR.get(word, word)))


@cache
def _stemmer() -> Stemmer.Stemmer:
    return Stemmer.Stemmer("english", 0)
