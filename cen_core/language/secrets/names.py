"""The names that mean a secret, in the common languages, and the search for the value that goes with each."""

import re
from collections.abc import Iterator

from cen_core.language.secrets import ties
from cen_core.language.secrets.looks import Name, is_its_secret, passphrase, stands_out
from cen_core.language.secrets.values import MASK_OPENING, Secret, compiled, is_cryptic, is_generated

# A name ends a word, or a part of an identifier. A short one must also begin one.
_BEGINS = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
_NAMES = {
    Name.PASSWORD: (
        r"pass(?:word|wd|phrase|code|wort)s?|(?:require|store|key|ssh)pass|(?:bind|root|user|db|admin)pw|masterauth"
        rf"|identified (?:with \w{{1,40}} )?by|{_BEGINS}(?:pwd?|pass|psk|mdp|senha)|kennwort|wachtwoord|contraseña"
        r"|hasło|mật khẩu|şifre|mot de passe|[пП]ароль|密[码碼]|账密|口令|授权码|パスワード|暗証番号|비밀번호|암호"
    ),
    Name.PIN: rf"{_BEGINS}pin(?: ?(?:code|number|码))?",
    Name.LOGIN: rf"{_BEGINS}(?:login|log in|sign in|creds|credentials?)",
    Name.KEY: (
        r"(?:api|access|secret|private|priv|app|auth|encryption|signing|account|master|license|subscription)[ _.-]?key"
        rf"|secret|[密秘私]钥|{_BEGINS}sk"
    ),
    Name.TOKEN: r"token|令牌|凭证|bearer|authorization",
    Name.WEAK: rf"{_BEGINS}(?:key|auth|sig|signature|cookie|session(?:_?id)?|sid|salt|pat)|sessid",
}
_KINDS = {Name.KEY: "API key", Name.WEAK: "API key", Name.TOKEN: "token"}
# The rest of its identifier, as in SECRET_KEY_BASE.
_REST = r"(?:(?:[_.-]|(?<=[a-z])|(?<=[A-Z])(?=\d))[A-Z0-9][A-Za-z0-9]{0,15}+|[_.-][a-z0-9]{1,16}+){0,3}+"
_ANY_NAME = (
    "(?i:" + "|".join(f"(?P<{name}>{words})" for name, words in _NAMES.items()) + ")"
    r"(?(weak)(?!(?i:[\w.-]{0,24}passw)))"  # In "keyPassword" the stronger name counts.
    rf"(?:(?<![ -~])|(?![a-z]){_REST}(?![A-Z]))"
)
_A_PROPERTY = (
    r"(?i)file|path|dir|ur[li]|endpoint|name|label|field|type|len|min|max|size|count|limit|policy|regex|pattern|input"
    r"|env|var|ref|hint|prompt|error|message|reset|expir|ttl|timeout|days|algo|hash|method|mode|header|address|prefix"
    r"|arn|age$|id$"
)
_OF_NO_SECRET = (
    r"(?i)(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))(?:pub(?:lic|lishable)?(?:key)?|primary|foreign|sort|partition|cache"
    r"|idempotency|site|host|page|next|num|boarding|first|second|render|min|max)[ _-]?$"
)
_BEFORE_ITS_NAME = (
    r"(?<![!-~])(?P<secret>[!-~]{6,128}+)(?: (?:is|as) (?:my|our|the) (?:\w{1,20} ){0,2}| ?是[^\s，。]{0,8})$"
)


def named(text: str) -> Iterator[Secret]:
    # How far the text has been masked, or searched in each way: no stretch is searched twice for one sort of name.
    masked, in_sentences, in_tables = 0, dict[Name, int](), dict[Name, int]()
    for found in compiled(_ANY_NAME).finditer(text):
        name, start = Name(found.lastgroup or ""), found.start()
        before, kind = text[max(0, start - 40) : start], _KINDS.get(name, "password")
        if start < masked or not _means_a_secret(found, name, before):
            continue
        if name not in (Name.LOGIN, Name.WEAK) and start >= in_tables.get(name, 0):
            cells = list(ties.cells_below(text, start))
            in_tables[name] = cells[-1][0] if cells else start
            if column := [Secret(at, at + len(cell), kind) for at, cell in cells if _fills_a_cell(name, cell)]:
                yield from column
                continue
        span = _tied(found, name, before)
        if not span and start >= in_sentences.get(name, 0):
            span, in_sentences[name] = _further_on(found, name)
        if span := span or (_before_it(found) if name is Name.PASSWORD else None):
            masked = span[1]
            yield Secret(*span, kind)


def _means_a_secret(found: re.Match[str], name: Name, before: str) -> bool:
    if compiled(_OF_NO_SECRET).search(before[-16:]) or compiled(_A_PROPERTY).search(found[0], len(found[name])):
        return False
    is_the_verb = found[0].lower() == "pass" and not before[-1:].strip()
    return not is_the_verb or bool(
        compiled(rf"{ties.ASSIGNMENT}| is | [!-~]{{0,40}}\d").match(found.string, found.end())
    )


def _fills_a_cell(name: Name, cell: str) -> bool:
    return " " not in cell and is_cryptic(cell) and (name is Name.PASSWORD or is_generated(cell))


def _tied(found: re.Match[str], name: Name, before: str) -> tuple[int, int] | None:
    text, lead = found.string, before + found[name]
    if name is Name.PASSWORD and (said := ties.after_is(text, found.end())) and (span := passphrase(text, said, lead)):
        return span
    return next((each.span() for each in ties.tied(text, found.end(), before) if is_its_secret(name, each, lead)), None)


def _further_on(found: re.Match[str], name: Name) -> tuple[tuple[int, int] | None, int]:
    text, start = found.string, found.end()
    words, end = ties.near(text, start)
    odd = (each for each in words if stands_out(name, each.text, text[start : each.match.start()]))
    is_done = MASK_OPENING in text[start : end + len(MASK_OPENING)]
    return None if is_done else next((each.span() for each in odd), None), end


def _before_it(found: re.Match[str]) -> tuple[int, int] | None:
    """As in "X is my password" and X是我的密码."""
    text, start = found.string, found.start()
    if not compiled(r"[.,;!\n，。；！]|$| (?:for|on|of|to|when|if|and)\b").match(text, found.end()):
        return None
    value = compiled(_BEFORE_ITS_NAME).search(text, max(0, start - ties.REACH), start)
    return value.span("secret") if value and is_cryptic(value["secret"]) else None
