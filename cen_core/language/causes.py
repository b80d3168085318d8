"""The causes that a text states: "B because A", "A, so B", 因为 A，所以 B. One table for each language."""

from typing import NamedTuple

from cen_core.language.cues import Cue
from cen_core.language.passages import sentences
from cen_core.language.tokens import pattern

_LONGEST_SENTENCE = 600

# "Since" and "as" mostly speak of time, and "so" of degree, so they count only before the subject of a clause.
_SUBJECT = r"(?=\s+(?:i|we|he|she|they|it|the|our|my|you|there)\b)"
_NO_PURPOSE = r"(?! \w+ (?:can|could)\b(?!['’]))"
_BECAUSE = (
    r"\bbecause(?: of)?\b|\b(?:due|owing|thanks) to\b|\bas a (?:result|consequence) of\b|\bcaused by\b|\bgiven that\b",
    rf"(?:^|(?<=,) )(?:since|as){_SUBJECT}(?! \w+ last\b)",
    r"是?因为|是?由于|原因是|鉴于",
)
_SO = (
    r"\b(?:that['’]s|that is|this is|which is) why\b|\btherefore\b|\bas a result\b(?! of)|\bconsequently\b|\bhence\b",
    r"\b(?:because of|due to|for) (?:that|this)(?: reason)?(?=,|\s+(?:i|we|they)\b)",
    r"\b(?:led|leads) (?:us |me )?to\b|\bresulted in\b|\bcaused\b(?! by)|\bwhich (?:forced|made) (?:us|me)\b",
    rf"(?:(?:^|(?<=[,;—]) ?|\band )so\b,?(?:{_SUBJECT}|(?= (?-i:[A-Z])| now\b| let))|\bso(?= (?:i|we) )){_NO_PURPOSE}",
    r"(?<!之)所以|因此|因而|于是|导致了?|以致|致使",
)
_NOT_THE_CAUSE = r"(?i)(?:\bnot|n['’]t|\bjust|不|并非)\s*$"
_SUPPOSING = r"(?i)^\s*(?:(?:if|suppose|what if)\b|如果|假如|要是)"


class Stated(NamedTuple):
    """A cause and its effect, in the text's words. An empty side was left to what came before the text."""

    cause: str
    effect: str


def stated_causes(text: str) -> list[Stated]:
    """Return what the sentences give as causes. Questions, denials and suppositions give none."""
    because, so = (pattern("(?i)" + "|".join(table)) for table in (_BECAUSE, _SO))
    found, previous = [], ""
    for sentence in (each[:_LONGEST_SENTENCE] for each in sentences(text)):
        reason, result = because.search(sentence), so.search(sentence)
        is_denied = reason and pattern(_NOT_THE_CAUSE).search(sentence[: reason.start()])
        if not (reason or result) or is_denied or Cue.QUESTION.search(sentence) or pattern(_SUPPOSING).search(sentence):
            pass
        elif result and not (reason and reason.start() > result.start()):
            start = reason.end() if reason and reason.end() <= result.start() else 0
            found.append(Stated(_clean(sentence[start : result.start()]) or previous, _clean(sentence[result.end() :])))
        elif reason and (effect := _clean(sentence[: reason.start()])):
            found.append(Stated(_clean(sentence[reason.end() :]), effect))
        elif reason:
            cause, *effects = pattern("[,，]").split(sentence[reason.end() :], maxsplit=1)
            found.append(Stated(_clean(cause), _clean("".join(effects)) or previous))
        previous = sentence
    return found


def _clean(clause: str) -> str:
    return pattern(r"(?i)^(?:and|but|ok(?:ay)?|well|yes|yeah|that was|that['’]s|it was|这|那|正)$").sub(
        "", clause.strip(" ,;:.!—，；：。！")
    )
