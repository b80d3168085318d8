"""The sentences of a turn that could stand as knowledge without the conversation. One table for each language."""

from cen_core.language.cues import Cue
from cen_core.language.passages import sentences
from cen_core.language.tokens import pattern
from cen_core.language.topics import topic_terms

_LONGEST = 300
_FEWEST_TERMS = 2

_ENGLISH = (
    # It leans on what came before.
    r"^(?:(?:and|but|so|plus|also|well|oh|yeah|yes|wow|hey|i (?:think|bet|guess|know))\b[, ]*)*+"
    r"(?:it|that|this|these|those|they|their|he|she|his|her|there|here|such|what|how)\b",
    # It is said for the listener's sake.
    r"\b(?:thanks?|congrat\w+|sorry|good luck|glad|can['’]t wait|let['’]s|sounds|hope|bye)\b",
    r"^(?:hi|hey|hello|wow|sure|no (?:worries|problem))\b|, (?-i:[A-Z][a-z]+)[.!]*$",
    # It asks for something to be done once.
    r"^(?:now |just |ok,? )?(?:please|run|fix|check|show|make|add|try|take|look|give|write|open|commit|keep|go)\b",
    # It holds for a moment.
    r"\b(?:today|tonight|yesterday|tomorrow|just|(?:last|next|this) (?:night|week|weekend|month|\w+day))\b",
    # It tells how something felt.
    r"\b(?:felt|loved|enjoyed|excited|anxious|nervous|thankful|grateful|proud|awesome|amazing|fantastic|incredible)\b",
)
_CHINESE = (
    r"^(?:[嗯哦对是好][的啊]?[，,]?|但是?|而且|所以)*+(?:[它他她]|[这那](?:[个些样里]|是|真|也|就))",
    r"谢谢|恭喜|抱歉|对不起|加油|希望",
    r"^(?:请|帮我|麻烦|把|再)",
    r"今天|今晚|昨天|明天|刚才|刚刚",
    r"开心|激动|紧张|难过|感动|太.{1,4}了",
)
_MARKUP = r"^[\[<({#|`>$【（]"
_DENIAL = r"(?i)\b(?:not|no|never|cannot|quit|stopped)\b|n['’]t\b|[不没]"


def lasting_sentences(text: str) -> list[str]:
    passing = pattern("(?i)" + "|".join((*_ENGLISH, *_CHINESE, _MARKUP)))
    return [
        each
        for each in sentences(text)
        if len(each) <= _LONGEST
        and not (Cue.QUESTION.search(each) or Cue.SECOND_PERSON.search(each) or passing.search(each))
        and len(topic_terms(each)) >= _FEWEST_TERMS
    ]


def may_agree(one: str, other: str) -> bool:
    """Return False if just one of two sentences denies, or if each has a number or a name that the other lacks."""
    if bool(pattern(_DENIAL).search(one)) != bool(pattern(_DENIAL).search(other)):
        return False
    values = (set(pattern(r"\d+|(?<=[^.!?])\b[A-Z]\w+").findall(each)) for each in (one, other))
    own, others = ({value.casefold() for value in each} for each in values)
    return all(value in other.casefold() for value in own) or all(value in one.casefold() for value in others)
