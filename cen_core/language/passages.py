"""Cuts a text into sentences, into chunks within those, and into passages that one vector can stand for."""

from cen_core.domain.claims import Span
from cen_core.domain.text import clip
from cen_core.language.tokens import pattern, terms

PASSAGE_BYTES = 900

_NO_ABBREVIATION = r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Jr|vs|No))(?<!\bMrs)(?<!\bProf)(?<!\b[a-z]\.[a-z])"
_SENTENCE_END = (
    rf"""(?=[.!?。！？\n])(?:(?:{_NO_ABBREVIATION}\.|[!?])["'”’)]{{0,2}}\s+|[。！？]+["”’）」]{{0,2}}\s*|\n\s*)"""
)
_CHUNK_END = rf"{_SENTENCE_END}|[,;:]\s+|[，；：]\s*|(?<=[\u4e00-\u9fff])[,;:!? ](?=[\u4e00-\u9fff])|\s[-–]\s|—+\s*"
_CODE = r"(?s)```.*?(?:```|\Z)"


def sentence_spans(text: str) -> list[Span]:
    """Return the [start, end) of each sentence. Together they cover the text."""
    ends = [match.end() for match in pattern(_SENTENCE_END).finditer(text)]
    if not ends or ends[-1] < len(text):
        ends.append(len(text))
    return list(zip([0, *ends], ends, strict=False))


def sentences(text: str) -> list[str]:
    return [sentence for start, end in sentence_spans(text) if (sentence := text[start:end].strip())]


def clauses(text: str, size: int) -> list[str]:
    """Return the sentences, with those of over `size` bytes cut at their commas into runs that fit."""
    found = []
    for sentence in sentences(text):
        found.append("")
        for clause in pattern(r"(?<=[,;] )|(?<=[，；])").split(sentence):
            if found[-1] and len((found[-1] + clause).encode()) > size:
                found.append("")
            found[-1] += clause
    return list(map(str.strip, found))


def chunk_groups(text: str, most: int) -> list[list[Span]]:
    """Return what stands between punctuation marks, outside blocks of code, in groups of a passage or `most` chunks."""
    prose = pattern(_CODE).sub(lambda code: "\n" * len(code[0]), text)
    groups: list[list[Span]] = []
    for first, last in passage_spans(prose):
        ends = [*(match.end() for match in pattern(_CHUNK_END).finditer(prose, first, last)), last]
        found = (pattern(r"(?s)\S(?:.*\S)?").search(prose, *span) for span in zip([first, *ends], ends, strict=False))
        chunks = [each.span() for each in found if each and pattern(r"[^\W_]").search(each[0])]
        groups += (chunks[start : start + most] for start in range(0, len(chunks), most))
    return groups


def passage_spans(text: str) -> list[Span]:
    """Return runs of whole sentences of at most `PASSAGE_BYTES` in UTF-8, a size that is fair to every script."""
    if len(text.encode()) <= PASSAGE_BYTES:
        return [(0, len(text))]
    spans: list[Span] = []
    room = 0
    for sentence in sentence_spans(text):
        for start, end in _pieces(text, *sentence):
            size = len(text[start:end].encode())
            if size <= room:
                spans[-1] = spans[-1][0], end
            else:
                spans.append((start, end))
                room = PASSAGE_BYTES
            room -= size
    return spans


def excerpt(text: str, query: str, size: int) -> str:
    """Return at most `size` bytes of the text, from where it has most of the query's terms."""
    wanted, spans = set(terms(query)), [piece for span in sentence_spans(text) for piece in _pieces(text, *span, size)]
    start, _ = max(spans, key=lambda span: len(wanted.intersection(terms(text[slice(*span)]))), default=(0, 0))
    return text if len(text.encode()) <= size else clip(text[start:], size).strip()


def focus(text: str, query: str, size: int) -> str:
    """Return the run of sentences, of at most `size` bytes, that has most of the query's terms."""
    if len(text.encode()) <= size:
        return text.strip()
    wanted, spans = set(terms(query)), [piece for span in sentence_spans(text) for piece in _pieces(text, *span, size)]
    held = [wanted.intersection(terms(text[start:end])) for start, end in spans]
    runs = []
    for first, (start, _) in enumerate(spans):
        last = first
        while last + 1 < len(spans) and len(text[start : spans[last + 1][1]].encode()) <= size:
            last += 1
        some = held[first : last + 1]
        runs.append((len(set().union(*some)), sum(map(len, some)), spans[last][1] - start, start))
    *_, length, start = max(runs)
    return text[start : start + length].strip()


def _pieces(text: str, start: int, end: int, size: int = PASSAGE_BYTES) -> list[Span]:
    pieces = []
    while start < end:
        stop = start + len(clip(text[start : min(end, start + size)], size))
        if stop < end:
            stop = max(text.rfind(mark, (start + stop) // 2, stop) for mark in " ，、；") + 1 or stop
        pieces.append((start, stop))
        start = stop
    return pieces
