"""Exact correction rules: a sentence that names an earlier one's value as wrong or past.

A sentence is read as what it affirms and what it denies, each a sequence of words. A rule fires only when what one
sentence denies is, word for word, what the other affirms, since a false hit retires a true memory. All looser
cases are the judge's.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from cen_core.domain.records import Clash
from cen_core.domain.text import normalize
from cen_core.language.corrections import CHINESE, ENGLISH, Phrasing
from cen_core.language.tokens import HAN, pattern

Words = tuple[str, ...]

# Longer texts are no plain statement of one fact. The bound also bounds the patterns' backtracking.
_LONGEST_SENTENCE = 300
_HAN = f"[{HAN}]"
_WORD = rf"{_HAN}|(?:(?<!\w)-)?[$€£¥#/]?(?:(?!{_HAN})\w)+(?:[.:/@-]+(?:(?!{_HAN})\w)+)*[%+#]*"
_SPELLINGS = (
    (r"\b(?:can'?t|cannot)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b|(?:(?<=\bdo)|(?<=\bdoes)|(?<=\bis))nt\b", " not"),
    (r"'m\b", " am"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"'d\b", " would"),
    (r"(?<=\bit)'s(?= (?:been|changed|moved)\b)", " has"),
    (r"(?:(?<=\bit)|(?<=\bthat))'s\b|'s(?= no[t ])", " is"),
    (r"(?<=\d),(?=\d{3}(?!\d))", ""),
    (r"(?<![\d-])(\d{3})[- ](\d{3,4})[- ](\d{4})(?![\d-])", r"\1\2\3"),
    # An announcement before the correction itself: "the port has changed: it is 8080, not 80".
    (r" (?:has )?changed ?[,:;.—–-] ?it(?= is\b)|(?:已经?)?[换变改]了[,:](?=不再?是|现在是)", ""),
    # Before a long number, these all name the same thing.
    (r"\b(?:new )?(?:(?:cell ?|mobile |tele)?phone(?: number)?|mobile(?: number)?)\b(?=.{0,60}\d{7})", "phone"),
    (r"(?:(?<='s )|(?<=\bmy ))(?:new )?number\b(?=.{0,60}\d{7})", "phone"),
    (r"新?(?:手机|电话)(?:号码?)?(?=.{0,60}\d{7})", "电话"),
)
_UNSAID = r"'s\b|\b(?:any (?:more|longer)|these days|after all|at all)\b|现在|目前|已经|其实|应该(?=是)|了(?= *$)"
_SAME_WORD = {"am": "be", "is": "be", "are": "be", "是": "be", "were": "was", "has": "have", "my": "i", "our": "we"}


@dataclass(frozen=True, slots=True)
class _Claim:
    """A statement, and the clash that its denial makes.

    With `instead`, the statement is `words` with some value in it swapped for `instead`. A `loose` one was pieced
    together from "X changed from A to B", and so lacks its verb.
    """

    words: Words
    clash: Clash = Clash.NEGATION
    instead: Words = ()
    loose: bool = False


@dataclass(frozen=True, slots=True)
class _Reading:
    affirmed: _Claim | None = None
    denied: _Claim | None = None


def may_correct(text: str) -> bool:
    """Return whether the text has a cue of correction or negation. `corrects` needs one in either of its sentences."""
    lowered = text.lower()
    return any(pattern(phrasing.any_cue).search(lowered) for phrasing in (ENGLISH, CHINESE))


def corrects(new: str, old: str) -> Clash | None:
    """Return how the sentence `new` overturns the sentence `old`, or None if no rule is sure that it does.

    The clash is TEMPORAL for a change ("no longer", "from X to Y"), FACTUAL for another value ("Y, not X"), and
    NEGATION for a denial ("is not X", whatever follows). "I" must be the same person in both.
    """
    if max(len(new), len(old)) > _LONGEST_SENTENCE or not (may_correct(new) or may_correct(old)):
        return None
    later, earlier = _read(new), _read(old)
    if _same(later.affirmed, earlier.affirmed):
        return None
    if later.denied and (_denies(later.denied, earlier.affirmed) or _ends(later, earlier)):
        return later.denied.clash
    # "I used to live in Berlin" stays true when I move back.
    was_former = pattern(f"{ENGLISH.former}|{CHINESE.former}").search(old.lower())
    if earlier.denied and _denies(earlier.denied, later.affirmed) and not was_former:
        return Clash.NEGATION
    return None


def clash_of(new: str, old: str) -> Clash:
    """Name a conflict that is known to exist: by polarity, else by a time or a change over time, else as factual."""
    later, earlier = _spell_out(new), _spell_out(old)
    if _is_negative(later) != _is_negative(earlier):
        return Clash.NEGATION
    times, former_times = _times(later), _times(earlier)
    if (times and former_times and times != former_times) or pattern(_phrasing_of(later).changed).search(later):
        return Clash.TEMPORAL
    return Clash.FACTUAL


def _is_negative(sentence: str) -> bool:
    return bool(pattern(f"{ENGLISH.negation}|{CHINESE.negation}|no longer|不再").search(sentence))


def _times(sentence: str) -> set[str]:
    return set(pattern(f"{ENGLISH.time}|{CHINESE.time}").findall(sentence))


def _phrasing_of(sentence: str) -> Phrasing:
    # A Chinese name in an English sentence does not make it Chinese.
    han = len(pattern(_HAN).findall(sentence))
    return CHINESE if han and han >= len(pattern(r"[a-z]+").findall(sentence)) else ENGLISH


def _spell_out(sentence: str) -> str:
    text = " ".join(normalize("NFKC", sentence).replace("’", "'").split())
    # The A of "server A" is a name, and must not be dropped as an article.
    text = pattern(r"(?<=.)(?<![A-Za-z0-9])A(?![A-Za-z0-9])").sub("a_", text).casefold()
    for short, full in _SPELLINGS:
        text = pattern(short).sub(full, text)
    return text


def _words(text: str, phrasing: Phrasing) -> Words:
    """Return the words that carry meaning. Tense is kept: "I lived in Berlin" is true after I have left."""
    found = pattern(_WORD).findall(pattern(_UNSAID).sub(" ", text))
    return tuple(_SAME_WORD.get(word) or _singular(word) for word in found if word not in phrasing.fillers)


def _singular(word: str) -> str:
    if len(word) < 4 or not word.isalpha() or word.endswith("ss"):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("ches", "shes", "sses", "xes", "goes")) else word.removesuffix("s")


@lru_cache(maxsize=1024)
def _read(sentence: str) -> _Reading:
    text = _spell_out(sentence)
    phrasing = _phrasing_of(text)
    if lead_in := pattern(phrasing.lead_in).match(text):
        text = text[lead_in.end() :]
    text = text.rstrip(".!。 ")
    if pattern(phrasing.hedge).search(text) or pattern(phrasing.vague).match(text):
        return _Reading()
    for reading in (_read_change, _read_contrast, _read_denial):
        if found := reading(text, phrasing):
            return found
    # Without a negation, a closing 了 is a tense: 我去北京了 happened, whatever 我不去北京 says.
    return _Reading(affirmed=_Claim(_words(text, phrasing) + ("了",) * text.endswith("了")))


def _clauses(text: str, phrasing: Phrasing) -> list[str]:
    """Split the text into clauses, or return none if a later one limits the first."""
    clauses = [clause.strip() for clause in pattern(phrasing.clause_end).split(text)]
    limited = any(pattern(phrasing.exception).search(clause) for clause in clauses[1:])
    return [] if limited else [clauses[0], *filter(None, clauses[1:])]


def _denial_in(text: str, phrasing: Phrasing, start: int = 0) -> re.Match[str] | None:
    return pattern(f"(?P<ended>{phrasing.ended})|{phrasing.negation}").search(text, start)


def _matches(patterns: tuple[str, ...], text: str, phrasing: Phrasing) -> Iterator[re.Match[str]]:
    for each in patterns:
        if (found := pattern(each).fullmatch(text)) and not _denial_in(found["head"], phrasing):
            yield found


def _read_change(text: str, phrasing: Phrasing) -> _Reading | None:
    """Read "the rent went from 900 to 950"."""
    for found in _matches(phrasing.change, text, phrasing):
        clauses = _clauses(found["new"], phrasing)
        if not clauses or pattern(phrasing.bygone).search(found["new"]):
            return _Reading()
        subject = f"{found.groupdict().get('owner', '')} {found['head']}"
        head, old, new = (_words(part, phrasing) for part in (subject, found["old"], clauses[0]))
        if head and old and new:
            return _Reading(_Claim(head + new, loose=True), _Claim(head + old, Clash.TEMPORAL, loose=True))
    return None


def _read_contrast(text: str, phrasing: Phrasing) -> _Reading | None:
    """Read "the class is on Monday, not Thursday"."""
    for found in _matches(phrasing.contrast, text, phrasing):
        clauses = _clauses(found["old"], phrasing)
        if not clauses:
            return _Reading()
        head, old = _words(found["head"], phrasing), _words(clauses[0], phrasing)
        if old and len(head) > 2:
            return _Reading(_Claim(head), _Claim(head, Clash.FACTUAL, instead=old))
    return None


def _read_denial(text: str, phrasing: Phrasing) -> _Reading | None:
    """Read "I no longer smoke" and "the port is not 80, it is 8080"."""
    cue = _denial_in(text, phrasing)
    if not cue:
        return None
    head, clauses = text[: cue.start()], _clauses(text[cue.end() :], phrasing)
    if not clauses or _denial_in(clauses[0], phrasing) or pattern(phrasing.occasion).search(text):
        return _Reading()
    subject = _words(head, phrasing) + tuple(phrasing.implied.get(cue[0], ()))
    predicate = _words(clauses[0], phrasing)
    denied = _Claim(subject + predicate, Clash.TEMPORAL if cue["ended"] else Clash.NEGATION)
    successor = pattern(phrasing.successor).fullmatch(clauses[1]) if len(clauses) > 1 else None
    affirmed = _Claim(subject + _words(successor["new"], phrasing), loose=True) if successor else None
    return _Reading(affirmed, denied)


def _same(one: _Claim | None, other: _Claim | None) -> bool:
    if one is None or other is None or min(len(one.words), len(other.words)) < 2:
        return False
    if one.loose or other.loose:
        return _unlinked(one.words) == _unlinked(other.words)
    return one.words == other.words


def _unlinked(words: Words) -> Words:
    return tuple(word for word in words if word not in ENGLISH.links and word not in CHINESE.links)


def _denies(denied: _Claim, affirmed: _Claim | None) -> bool:
    if affirmed is None:
        return False
    if denied.instead:
        shape = _unlinked if affirmed.loose else tuple
        return _swaps(shape(denied.words), shape(denied.instead), shape(affirmed.words))
    return _same(denied, affirmed)


def _ends(later: _Reading, earlier: _Reading) -> bool:
    """Return whether what is over includes the earlier claim: "no longer work at X" ends "work at X on Mondays"."""
    if not later.denied or not earlier.affirmed or later.denied.clash is not Clash.TEMPORAL or later.denied.loose:
        return False
    ended, claim = " ".join(later.denied.words), " ".join(earlier.affirmed.words)
    details = (found.span("detail") for each in (ENGLISH, CHINESE) for found in pattern(each.detail).finditer(claim))
    return len(later.denied.words) > 1 and any(claim[:start] + claim[end:] == ended for start, end in details)


def _swaps(statement: Words, value: Words, other: Words) -> bool:
    """Return whether `other` is `statement` with `value` in the place of one value of about its size."""
    for start in range(2, len(other) - len(value) + 1):
        after = other[start + len(value) :]
        end = len(statement) - len(after)
        if other == statement[:start] + value + after and start < end and statement[end:] == after:
            swapped = statement[start:end]
            added = set(swapped) - set(value)
            slack = 1 if "".join(swapped).isascii() else 2
            if len(swapped) <= len(value) + slack and not added & (ENGLISH.circumstances | CHINESE.circumstances):
                return True
    return False
