"""Whether the value beside a name is its secret. The looser the tie, the odder the value must look."""

from enum import StrEnum

from cen_core.language.secrets.ties import Tie, Value
from cen_core.language.secrets.values import compiled, is_code, is_cryptic, is_generated, is_term, is_value
from cen_core.language.words import ENGLISH_STOPS


class Name(StrEnum):
    """What a name promises."""

    PASSWORD = "password"
    PIN = "pin"
    LOGIN = "login"
    KEY = "key"
    TOKEN = "token"
    WEAK = "weak"  # "key" or "session", which mostly mean something else.


_SHORTEST = {Name.KEY: 8, Name.TOKEN: 10, Name.WEAK: 16}
_CLAUSE_END = r"[ \t]{0,3}(?:$|[\n.,;!)，。；！]|(?<= )(?:and|but|so|now|for|if|btw)\b|[^\x00-\x7f])"
_LINE_END = r"[ \t]*(?:$|\r?\n|[|<#，。])"
# What a password is said to be. Adverbs, participles and adjectives are known by their endings.
_DESCRIPTION = (
    r"(?i)[a-z-]+(?:ed|ly|ing|able|ible|ive|less|ous|tion|ory|ary|ant|ent|ial|ical|ten|den|own|ment)"
    r"|(?:in|un)?(?:correct|valid|secure|safe)|(?:weak|strong|long|short)(?:er)?|(?:some|no|any|every)(?:thing|where)"
    r"|wrong|private|public|unique|random|simple|complex|empty|blank|default|stolen|enough|plaintext|alphanumeric"
    r"|(?:lower|upper)case|bitwarden|keepass\w*|lastpass|dashlane"
)
_NOT_THE_SUBJECT = r"(?i)\b(?:with|for|of|about|in|on) (?:an?|the|my|your|this) \w+$|1password$"
_WORDS_APART = r"(?i)[a-z]+\d?(?:[-_./: ]+(?:[a-z]+\d?|\d+))+|\d+|(?-i:[A-Z]?[a-z]+(?:[A-Z][a-z]+)+)"
_AN_ID = r"(?i)[0-9a-f-]{7,}|#?\d+|[\w.-]+:\d+\S*"


def is_its_secret(name: Name, value: Value, lead: str) -> bool:
    """`lead` is the text before a value that is tied to its name, up to the end of that name."""
    text, tie = value.text, value.tie
    if not is_value(text) or (is_code(text) and not value.is_quoted) or (is_term(text) and tie is not Tie.SET):
        return False
    if name is Name.PIN:
        return text.isdigit() and 4 <= len(text) <= 8 and tie >= Tie.SAID
    if name is Name.PASSWORD or (name is Name.KEY and tie >= Tie.ASSIGNED and len(text) >= 8):
        is_password = _is_quoted_password(text) if value.is_quoted else _is_bare_password(value, lead)
        return is_password and (name is Name.PASSWORD or not _is_a_name(text))
    if name is Name.LOGIN or " " in text or not text.isascii():
        return False
    is_literal = tie is Tie.SET or (tie is Tie.ASSIGNED and value.is_quoted)
    is_plain_token = name is Name.TOKEN and is_literal and len(text) >= 16 and not _is_a_name(text)
    return is_plain_token or (len(text) >= _SHORTEST[name] and is_generated(text))


def stands_out(name: Name, word: str, between: str) -> bool:
    """Return whether a word further on in a name's sentence can hardly be anything but its secret."""
    is_of_something_else = compiled(r"[=>]$|[{}\[]|; ?\w+:|^ -").search(between)
    if name is Name.PIN or is_of_something_else or not is_value(word) or is_code(word) or is_term(word):
        return False
    is_an_id = compiled(_AN_ID).fullmatch(word)
    if name in (Name.PASSWORD, Name.LOGIN):
        is_given = compiled(r"(?:[:/：是为成]|\b(?:is|to|as|use|try|it's|with|and))\W{0,3}$").search(between)
        is_odd = compiled(r"[a-z\d][!#$%&*@^]|[A-Za-z]{4}[-_.]?\d{2}|\d-?[a-zA-Z]{4}").search(word)
        is_likely = (is_odd or is_generated(word)) and (is_given or name is Name.PASSWORD)
        return bool(is_likely and is_cryptic(word) and not is_an_id)
    is_a_digest = compiled(r"(?i)commit|\bid\b|hash|sha\d|ssh-|request|提交").search(between)
    return len(word) >= 20 and is_generated(word) and not (is_a_digest or (name is Name.WEAK and is_an_id))


def passphrase(text: str, start: int, lead: str) -> tuple[int, int] | None:
    """Return a password of several words that make no sentence, or of Chinese characters and digits."""
    if found := compiled(r"[\u4e00-\u9fff]{1,10}\d{3,20}(?=[\s，。；！]|$)").match(text, start):
        return found.span()
    found = compiled(rf"[a-z]{{3,20}}(?: [a-z]{{3,20}}){{3,7}}?(?={_CLAUSE_END})").match(text, start)
    if not found or not compiled(r"(?i)(?:passphrase|\b(?:my|master|wi-?fi) \w+)$").search(lead):
        return None
    words = found[0].split()
    describing = [word for word in words if compiled(_DESCRIPTION).fullmatch(word)]
    is_sentence = not ENGLISH_STOPS.isdisjoint(words) or len(describing) > 1 or words[0].endswith(("ed", "ly", "ing"))
    return None if is_sentence else found.span()


def _is_a_name(text: str) -> bool:
    """The name of a key, such as `billing-api-credentials`, has a few words apart."""
    return bool(compiled(_WORDS_APART).fullmatch(text)) and text.count("-") <= 2 and not is_generated(text)


def _is_quoted_password(text: str) -> bool:
    """It is no message or label, and no name of a variable."""
    if compiled(r"(?i)pass(?:wor|phr)|密码|[.:?]$").search(text) or not ENGLISH_STOPS.isdisjoint(text.lower().split()):
        return " " not in text and is_cryptic(text)
    return len(text) >= 4 and not ("_" in text and is_code(text))


def _is_bare_password(value: Value, lead: str) -> bool:
    text, tie, after = value.text, value.tie, value.after
    if compiled(r"[-\d~]+").fullmatch(text) and compiled(r" ?(?:位|个|天|次|char|digit|days|bit|time)").match(after):
        return False
    if tie < Tie.SAID:  # Amid Chinese, even a plain Latin word stands out.
        return is_cryptic(text.rstrip("!")) or (not lead[-1].isascii() and len(text) >= 10 and text.islower())
    if is_cryptic(text) or (text.isdigit() and len(text) >= 4):
        return True
    if len(text) < 6 or (tie is not Tie.SET and compiled(_DESCRIPTION).fullmatch(text)):
        return False
    if tie is Tie.SET:
        return not after.startswith((",", ")"))
    if tie is Tie.ASSIGNED:  # A plain word is a value where it ends the line. In code it is a variable or a type.
        is_a_type = compiled(r"(?:[A-Z][a-z]+)+").fullmatch(text)
        return len(text) >= 8 and bool(compiled(_LINE_END).match(after)) and not is_a_type
    is_whole = len(text) >= 12 or (len(text) >= 7 and bool(compiled(_CLAUSE_END).match(after)))
    return is_whole and not compiled(_NOT_THE_SUBJECT).search(lead)
