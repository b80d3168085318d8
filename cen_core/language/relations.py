"""Relation tuples from plain text, by a table of verbs and the order of words. There is no parser behind it."""

from dataclasses import dataclass
from functools import cache

from cen_core.language.passages import sentences
from cen_core.language.tokens import HAN, pattern, terms
from cen_core.language.verbs import RELATIONS
from cen_core.language.words import ENGLISH_STOPS, word_set

_DETERMINERS = word_set("a an the its their his her our my your each every this these those")
_AUXILIARIES = word_set("is are was were be been being get gets got")
_PREPOSITIONS = word_set("of in on at for with from into through by between within across")
_RELATIVES = word_set("which that who")
_PRONOUNS = word_set("it they them he she 它 它们 他 她 他们 其")
_DENIALS = word_set("not never cannot don't doesn't didn't can't 不 不会 不能 没有")
_CHINESE_GAPS = (
    "它们|他们|不会|不能|没有|可以|能够|通过|因为|所以|因此|从而|并且|以及|如果|同时|然后|于是|旨在"
    "|[一这该][种个份项类]|这些|各种|其他|主要|通常|进行|不断|就会"
    "|[它他她其不的地得了着和与及或并而在从向对把将被由是会能就也都还又为以于到给使让中时后等]"
)
_LONGEST_PART = 3
_LONGEST_RUN = 8


@dataclass(frozen=True, slots=True)
class Part:
    """Something that a text speaks of, as it was written, and what identifies it within that text."""

    key: str
    name: str


@dataclass(frozen=True, slots=True)
class Triple:
    source: Part
    relation: str
    target: Part


@dataclass(frozen=True, slots=True)
class _Verb:
    relation: str
    is_reversed: bool = False


_Token = Part | _Verb | str


def triples(text: str) -> list[Triple]:
    """Return the relations that the text states, each between two of its parts, in order."""
    found: list[Triple] = []
    subject = None
    for sentence in sentences(text):
        tokens = _chinese(sentence) if pattern(f"[{HAN}]").search(sentence) else _english(sentence)
        subject = _read(tokens, subject, found)
    return list(dict.fromkeys(_unify(found)))


def relation_of(label: str) -> tuple[str, bool]:
    """Return the relation that an edge's label states, and whether it does so the other way round."""
    first, *rest = label.split("_")
    verb = _verbs().get(" ".join([*_stem(first), *rest]) if label.isascii() else label)
    return (verb.relation, verb.is_reversed) if verb else (label, False)


def verb_terms(relations: set[str]) -> set[str]:
    """Return the index's terms for the verbs that state these relations."""
    keys = (key.split()[0] for key, verb in _verbs().items() if verb.relation in relations)
    return {key if key.isascii() else key[:2] for key in keys}


def _read(tokens: list[_Token], earlier: Part | None, found: list[Triple]) -> Part | None:
    """Join each verb to the part before and the part after it, and return the sentence's subject."""
    first = subject = last = None
    verb: _Verb | None = None
    before: _Token = ","
    is_denied = is_aside = False
    for token in tokens:
        part = token if isinstance(token, Part) else (first or earlier) if token in _PRONOUNS else None
        if part:
            if verb and subject and subject.key != part.key:
                ends = (part, subject) if verb.is_reversed else (subject, part)
                found.append(Triple(ends[0], verb.relation, ends[1]))
            elif not (verb or (is_aside and subject)):
                subject = part
            first, last, verb, is_aside = first or part, part, None, False
        elif isinstance(token, _Verb):
            # "A pushes B, which turns C", and "A lets B turn C".
            subject = last if isinstance(before, Part) and last is not subject and before is last else subject
            subject = subject or earlier
            verb, is_denied = _Verb(f"not {token.relation}", token.is_reversed) if is_denied else token, False
        elif token in _RELATIVES:
            subject = last or subject
        elif token in _DENIALS:
            is_denied = True
        elif token in _PREPOSITIONS:
            is_aside = True
        elif token == ",":
            verb, is_denied, is_aside = None, False, False
        before = token
    return first or earlier


def _english(sentence: str) -> list[_Token]:
    words = pattern(r"[^\W_]+(?:[-'’.][^\W_]+)*|[,;:()]").findall(sentence)
    lower = [word.casefold().replace("’", "'") for word in words]
    tokens: list[_Token] = []
    run: list[str] = []
    place = 0
    while place < len(words):
        word, (verb, length) = lower[place], _verb_at(lower, place, in_phrase=bool(run))
        is_adverb = word.endswith("ly") and len(word) > 5 and not verb
        if verb or word in ENGLISH_STOPS or word in _DENIALS or word in _PREPOSITIONS or word in ",;:()":
            tokens += _phrase(run)
            tokens.append(verb or ("," if word in ",;:()" else word))
            run = []
        elif not is_adverb:
            run.append(words[place])
        place += length
    return [*tokens, *_phrase(run)]


def _verb_at(words: list[str], place: int, *, in_phrase: bool) -> tuple[_Verb | None, int]:
    """Return the verb that starts here, if it is used as one, and the number of words to step over."""
    word, before, after = words[place], words[place - 1] if place else "", words[place + 1 : place + 3]
    stem = _stem(word)
    if not stem or before in _DETERMINERS or not _is_verb_form(word, stem[0]):
        return None, 1
    for extra in (2, 1, 0):
        if len(after) >= extra and (verb := _verbs().get(" ".join([*stem, *after[:extra]]))):
            following = words[place + 1 + extra : place + 2 + extra]
            if following == ["by"]:
                return _Verb(verb.relation, not verb.is_reversed), extra + 2
            is_noun = not place or (before in _PREPOSITIONS and not word.endswith("ing"))
            is_noun |= not extra and (not following or following[0] in {"of", ",", *_AUXILIARIES})
            is_noun |= (
                not extra and bool(following) and following[0].endswith("s") and _is_listed(following[0], words, place)
            )
            return (None, 1) if is_noun else (verb, extra + 1)
    # Between a phrase and an article stands a verb, listed or not.
    is_unlisted = (
        in_phrase and after[:1] and after[0] in ("the", "a", "an", "its", "their") and word.endswith(("s", "ed"))
    )
    return _Verb(stem[0]) if is_unlisted else None, 1


def _is_listed(word: str, words: list[str], place: int) -> bool:
    """Return whether the next word is the clause's verb, as "blocks" is in "the filter blocks spam"."""
    return not words[place].endswith("s") and place + 2 < len(words) and " ".join(_stem(word)) in _verbs()


def _is_verb_form(word: str, stem: str) -> bool:
    """The stemmer takes "protection" and "controller" to their verbs, which they are not."""
    return not pattern(r"(?:ion|ment|[eo]r|ive|al|ance|ence|ity|ant|ent|able|ism|ic)s?$").search(word[len(stem) - 1 :])


def _phrase(run: list[str]) -> list[Part]:
    head = _stem(run[-1]) if run else []
    return [Part(head[0], " ".join(run[-_LONGEST_PART:]))] if head else []


def _chinese(sentence: str) -> list[_Token]:
    tokens: list[_Token] = []
    pieces = [piece for piece in pattern(_chinese_split()).split(sentence) if piece and not piece.isspace()]
    moved: tuple[str, Part | None] | None = None
    for place, piece in enumerate(pieces):
        before, after = pieces[place - 1] if place else "", pieces[place + 1 : place + 2]
        verb = _verbs().get(piece)
        if verb and before != "的" and not (after and after[0] in _verbs() and not place):
            # 把 and 被 put the second part before the verb.
            if moved and moved[1]:
                tokens += _Verb(verb.relation, verb.is_reversed != (moved[0] in "被由")), moved[1]
            else:
                tokens.append(verb)
            moved = None
        elif piece in "把将被由":
            moved = piece, None
        elif not verb and pattern(_CHINESE_GAPS).fullmatch(piece):
            tokens.append("of" if piece in "在从向对" else piece)
        elif not piece[0].isalnum():
            tokens.append(",")
            moved = None
        else:
            part = Part(piece[-_LONGEST_RUN:].casefold(), piece[-_LONGEST_RUN:])
            if moved:
                moved = moved[0], part
            else:
                tokens.append(part)
    return tokens


def _unify(found: list[Triple]) -> list[Triple]:
    """Give each part the name that it first had. In Chinese, a run is the same part as a shorter one that ends it."""
    parts = {part.key: part for each in reversed(found) for part in (each.target, each.source)}
    for key in [key for key in parts if not key.isascii()]:
        parts[key] = next(
            (parts[key[start:]] for start in range(len(key) - 2, 0, -1) if key[start:] in parts), parts[key]
        )
    joined = (Triple(parts[each.source.key], each.relation, parts[each.target.key]) for each in found)
    return [each for each in joined if each.source != each.target]


def _stem(word: str) -> list[str]:
    return terms(word)[:1]


@cache
def _verbs() -> dict[str, _Verb]:
    verbs: dict[str, _Verb] = {}
    relation = ""
    for entry in RELATIONS.split():
        if entry.endswith(":"):
            relation = entry[:-1]
            continue
        first, *rest = entry.lstrip("<").split("-")
        verbs[" ".join([*_stem(first), *rest]) if entry.isascii() else first] = _Verb(relation, entry[0] == "<")
    return verbs


@cache
def _chinese_split() -> str:
    verbs = sorted((key for key in _verbs() if not key.isascii()), key=len, reverse=True)
    return rf"({'|'.join(verbs)}|{_CHINESE_GAPS}|[^\w\s])"
