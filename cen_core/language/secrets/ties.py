"""What can stand between the name of a secret and its value, in any markup, format or language; and that value."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from cen_core.language.secrets.values import compiled

REACH = 200
_MOST_WORDS = 12

# Quotes, emphasis, a closing tag or bracket, and a prompt's default.
_MARKUP = r"""(?:[*_`"'\]）)\\]|</\w{1,12}>| ?[\[(（][^\])）\n]{1,24}[\])）](?= ?[:：])| ){0,8}"""
_TYPE = r"(?:(?:: ?&?[\w\[\]|<>?]{2,24}|\[\]| (?i:as )?(?i:string|text)) ?)?"
_SIGN = r"(?:=>|:=|<-|[?+]?=(?!=)|[:：＝]|\t)(?:[*_]{2})?[ \t]{0,12}"
_NEXT_LINE = r"(?:(?:\|[-+]?|>-?)?\r?\n\s{0,40}(?:```\w{0,12}\s{1,4})?(?![\w.-]{1,40}(?::\s| ?=[^=\n])))?"
# A call that only wraps its argument, as opposed to one that looks a name up.
_WRAPPER = r"""(?:(?i:\[\]byte|(?:new )?(?:\w{1,20}(?:\.|::))?(?:secret\w{0,8}|string|some|from|new|of))\((?=["']))?"""
ASSIGNMENT = _MARKUP + _TYPE + _SIGN + _NEXT_LINE + _WRAPPER
_NEXT_FIELD = "|".join(
    (
        r"""["']?,?\s{1,40}["']?(?i:value|default)["']? ?[:=] ?""",
        r"""["']?(?: [\w-]{1,20}="[^"\n]{0,40}"){0,3}>(?:\s{0,40}<\w{1,12}>)?(?=[^<\n]{1,400}</)""",  # An element.
        r"</\w{1,12}>\s{0,40}<\w{1,12}>",  # The next element.
        r"""(?:["'], ?|\()(?=["'])""",  # The next argument.
        _MARKUP + r"\| {0,12}(?:[*_]{2})?",  # The next cell.
    )
)
_OWNER = r"(?: (?:for|to|of|on|at|de|du|del|do|da|für)(?: [^\s,;]{1,40}+){1,5}?)??"
_ENGLISH_IS = r"(?: is| was|'s| (?:has been |was )?(?:changed|set|reset|updated) to| to(?<=password to))"
_CHINESE_IS = (
    r"(?:现在|已经|已|还|就|也|被|我){0,3}(?:是|为|為|(?:改|换|设|设置|设定|重置|修改|更改|更换|更新)[成为到]了?)"
)
_IS = rf"(?i){_OWNER}(?:{_ENGLISH_IS}(?: now| still| just)?:? {{1,3}}| ?[:：] ?)| ?(?:{_CHINESE_IS}|は|는)[ :：]{{0,3}}"
# Without a table of a language's words, "is" in it tells no more than a space does.
_SPACE = r"(?: ist| lautet| es| est| é| è| là| \d| --(?:body|value))? {1,12}(?!--)|(?<![ -~])(?=[!-~])"

_SCHEME = r"""(?i:["'`]?(?:bearer|basic|token|bot|apikey) +)?"""
_QUOTED = r"""(?:[^"'`”’」»\n\\]|\\(?!["'])){1,LONGEST}+"""
# Printable characters, up to the punctuation that closes a sentence, a tag or emphasis, or to the next "&name=".
_BARE = (
    r"""(?:(?![&;][\w ]{1,30}=|</|\*\*(?:\s|$)|,["'])[!#-&(-_a-~０-９Ａ-Ｚａ-ｚ]){0,LONGEST}"""
    r"(?!</)[!#-%+\-/-9<=@-Z^_a-z~０-９Ａ-Ｚａ-ｚ]"
)
_VALUE = rf"""{_SCHEME}(?:[bruNL@]?(?P<quote>\\?["'`“‘「«]))?(?P<secret>(?(quote){_QUOTED}|{_BARE}))"""
_START_OF_VALUE, _WHOLE_VALUE = (_VALUE.replace("LONGEST", each) for each in ("80", ""))
_FLAG = r"(?:^|\s)--?[\w-]*$|\b(?:ENV|setx?|setenv)(?: -\w+)? [A-Z_]+$"
# A line that is one word goes with the sentence before it.
_SENTENCE_END = r"[.?!](?:\s|$)|[。？！]|\n(?!\s{0,4}[^\s=]{8,}+(?:\n|$))"


class Tie(IntEnum):
    NEAR = 0  # Later in the sentence.
    BESIDE = 1  # "password X"
    SAID = 2  # "my password is X"
    ASSIGNED = 3  # "Password: X", in any markup or format.
    SET = 4  # "PASSWORD=X" or "--password X", where X is no variable.


class Value(NamedTuple):
    """The start of what may be a secret, by which it is judged, and how it is tied to its name."""

    match: re.Match[str]
    tie: Tie

    @property
    def text(self) -> str:
        return self.match["secret"]

    @property
    def is_quoted(self) -> bool:
        return bool(self.match["quote"])

    @property
    def after(self) -> str:
        return self.match.string[self.match.end() : self.match.end() + 12]

    def span(self) -> tuple[int, int]:
        """Return that of all of it."""
        whole = compiled(_WHOLE_VALUE).match(self.match.string, self.match.start())
        return (whole or self.match).span("secret")


def tied(text: str, end: int, before: str) -> Iterator[Value]:
    """Yield what directly follows a name, by each way of reading that. The name ends at `end`, and follows `before`."""
    for link, tie in ((ASSIGNMENT, Tie.ASSIGNED), (_NEXT_FIELD, Tie.ASSIGNED), (_IS, Tie.SAID), (_SPACE, Tie.BESIDE)):
        linked = compiled(link).match(text, end)
        if linked and (value := compiled(_START_OF_VALUE).match(text, linked.end())):
            is_flag = tie is Tie.BESIDE and compiled(_FLAG).search(before)
            is_set = "=" in linked[0] and " " not in linked[0] and "(" not in before
            yield Value(value, Tie.SET if is_flag or is_set else tie)


def after_is(text: str, end: int) -> int | None:
    """Return where the value begins, if a name is followed by "is" or a colon."""
    linked = compiled(_IS).match(text, end)
    return linked.end() if linked else None


def near(text: str, start: int) -> tuple[list[Value], int]:
    """Return the longer words in the rest of a sentence, and where the last word that was read begins."""
    ending = compiled(_SENTENCE_END).search(text, start + 1, start + REACH)
    end = ending.start() + 1 if ending else start + REACH
    words = list(compiled(r"[!#-&*-+\--9<>-Z^_a-z~]+").finditer(text, start, end))[:_MOST_WORDS]
    values = (compiled(_START_OF_VALUE).match(text, word.start()) for word in words if len(word[0]) >= 8)
    return [Value(each, Tie.NEAR) for each in values if each], words[-1].start() if words else start


def cells_below(text: str, place: int) -> Iterator[tuple[int, str]]:
    """Yield the start and the text of each cell under a heading, in a table of Markdown or of separated values."""
    reach = max(0, place - REACH)
    head = compiled(r'[^\n\d=:"(]{3,400}\n').match(text, text.rfind("\n", reach, place) + 1 or reach)
    if not head or head.end() <= place or (mark := max("|,\t;", key=head[0].count)) not in head[0]:
        return
    is_prose = any(len(each.split()) > 3 for each in head[0].split(mark))
    column, start = text.count(mark, head.start(), place), head.end()
    while not is_prose and (row := compiled(r"([^\n]{1,1000})(?:\n|$)").match(text, start)):
        if len(cells := row[1].split(mark)) != head[0].count(mark) + 1:
            return
        value, start = cells[column].strip().strip('`"'), row.end()
        yield row.start() + sum(len(each) + 1 for each in cells[:column]) + cells[column].find(value), value
