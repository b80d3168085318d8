"""Masks keys, tokens and passwords in text before it is stored.

Each rule's pattern starts at a literal or at the start of a run of characters, and repeats possessively or within a
bound, so that masking takes linear time.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from cen_core.language.words import ENGLISH_STOPS

_MASK_OPENING = "[masked "
_PLACEHOLDER = (
    r"(?i)[$%<{\[*…]|\.\.\.|.{0,12}(?:xxxx|\*\*\*|\.\.\.)|your[-_ ]|(?:os\.|process\.env|self\.|settings\.|config\.)"
    r"|[\w.]{1,60}[(\[](?:[)'\"]|$)|[~.]?/[a-z.]{2,12}/|(?:none|null|true|false|str|string|password|pass|secret|token)$"
)
# Words that follow "password is" and describe it. Adverbs and participles are recognised by their endings.
_DESCRIPTIONS = (
    r"(?i)(?:[a-z]+(?:ed|ly|ing|able|ible|ive|less|ous)|wrong|right|correct|incorrect|invalid|valid|weak|weaker|strong"
    r"|stronger|long|longer|short|shorter|safe|unsafe|secure|insecure|private|secret|public|unique|random|simple|easy"
    r"|hard|complex|empty|blank|optional|mandatory|temporary|default|different|same|identical|similar|old|new|good|bad"
    r"|fine|ok|okay|lost|gone|stolen|forgotten|hidden|known|unknown|written|kept|set|reset|sent|unset|due|here|there"
    r"|below|above|it|this|that|what|mine|yours|important|necessary|enough|terrible|great|confidential|plaintext|me"
    r"|work|again|something|nothing|none|no|yes|not|the|a|an|my|your|in|on|at|too|very|see|ask|use|must|should|enter"
    r"|expire|change|match|today|tomorrow"
    r"|case-sensitive|[\w-]+-(?:protected|based|generated|encoded|characters?|digits?|bit)"
    r"|1password|bitwarden|keepass\w*|lastpass|dashlane|bcrypt|argon2\w*|sha-?\d+|aes-?\d+|md5|base64)"
)


@dataclass(frozen=True, slots=True)
class _Rule:
    """Where a secret stands: the pattern's group `secret`, in a text that holds one of the lower-case cues."""

    kind: str
    cues: tuple[str, ...]
    pattern: str
    accepts: Callable[[re.Match[str]], bool] | None = None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _is_value(found: re.Match[str]) -> bool:
    """The text is a value, and no variable, path, example or earlier mask."""
    return not _compiled(_PLACEHOLDER).match(found["secret"])


def _is_random(found: re.Match[str]) -> bool:
    """The text looks generated: it has a digit, or changes case as no identifier does."""
    secret = found["secret"]
    capitals = sum(map(str.isupper, secret))
    return _is_value(found) and (any(map(str.isdigit, secret)) or len(secret) / 4 < capitals < len(secret) * 3 / 4)


def _is_prefixed_key(found: re.Match[str]) -> bool:
    """The text is no hyphenated name, such as `sk-learn-tutorial-2024`."""
    return max(map(len, found["secret"].replace("_", "-").split("-"))) >= 12 or _is_mixed_case(found["secret"])


def _is_mixed_case(secret: str) -> bool:
    return not secret[1:].islower() and not secret.isupper() and any(map(str.isalpha, secret))


def _is_password(found: re.Match[str]) -> bool:
    """What follows "password is" is the password itself: it is quoted, is no plain word, or ends its clause."""
    secret = found["secret"]
    if not _is_value(found) and not _compiled(r"[$%*](?:\w*\d|[a-z]+[A-Z])").match(secret):
        return False
    if found["quote"]:
        return True
    if len(secret) < 4 or _compiled(_DESCRIPTIONS).fullmatch(secret):
        return False
    if not _compiled(r"[A-Z]?[a-z]+(?:['-][a-z]+)?").fullmatch(secret):
        return True
    return _compiled(_CLAUSE_END).match(found.string, found.end()) is not None


def _is_passphrase(found: re.Match[str]) -> bool:
    """The words make no sentence: none is a word of grammar, and at most one could describe a password."""
    words = found["secret"].split()
    describing = [word for word in words if _compiled(_DESCRIPTIONS).fullmatch(word)]
    return ENGLISH_STOPS.isdisjoint(words) and len(describing) < 2 and not words[0].endswith(("ed", "ly", "ing"))


def _is_cryptic(found: re.Match[str]) -> bool:
    """The text has a digit, and is no product's name."""
    return any(map(str.isdigit, found["secret"])) and not _compiled(_DESCRIPTIONS).fullmatch(found["secret"])


_CLAUSE_END = r"[ \t]{0,3}(?:$|[\n.,;!)，。；！]|(?<= )(?:and|but|so|now|for|if|btw)\b|[^\x00-\x7f])"
_START = r"(?<![A-Za-z0-9_-])"
_ASSIGN = r"""["']?[ \t]{0,8}(?:=>|:=|[=:：＝])[ \t]{0,8}"""
# A quoted phrase, or printable ASCII up to the punctuation that closes the sentence or the next "&name=".
_PASSWORD = (
    r"""(?P<quote>["'`“‘「])?(?P<secret>(?(quote)[^"'`”’」\n]{1,128}+(?=["'`”’」])"""
    r"""|(?:(?![&;][\w ]{1,30}=)[!-~０-９Ａ-Ｚａ-ｚ]){0,127}[!#-%*+\-/-9<=@-\\^_a-z|~０-９Ａ-Ｚａ-ｚ]))"""
)
_TOKEN = r"""["'`“]?(?P<secret>[\w+/~-][\w+/~.%-]{6,}[\w+/-](?:={1,2}+[\w-]*+)?)"""
_PREFIXED = (
    r"(?:[srp]k_(?:live|test)_|github_pat_|gh[pousr]_|hf_|gsk_|npm_|whsec_|dop_v1_|shpat_|r8_)\w{16,}+"
    r"|(?:xox[abeprs]|xapp|glpat|pypi|xai|pplx|tvly|GOCSPX)-[\w-]{16,}+|sk-[\w-]{16,}+"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|LTAI[A-Za-z0-9]{12,}+|AKID[A-Za-z0-9]{28,}+|AIza[\w-]{30,}+"
    r"|ya29\.[\w-]{20,}+|SG\.[\w-]{16,}+\.[\w-]{16,}+"
)
_PREFIX_CUES = (
    *("sk-", "k_live_", "k_test_", "github_pat_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "hf_", "gsk_", "npm_"),
    *("whsec_", "dop_v1_", "shpat_", "r8_", "xox", "xapp-", "glpat-", "pypi-", "xai-", "pplx-", "tvly-", "gocspx-"),
    *("akia", "asia", "ltai", "akid", "aiza", "ya29.", "sg."),
)

_FORMATS = (
    _Rule(
        "private key",
        ("private key",),
        # A block that was cut short is masked as far as its lines of Base64 go.
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++))",
    ),
    _Rule("password", ("://",), r"://[^\s/:@\[]{0,128}+:(?P<secret>[^\s/]{1,256})@(?=[\w\[])", _is_value),
    _Rule("token", ("://",), r"://(?P<secret>[\w-]{20,256}+)@(?=\w)", _is_random),
    _Rule("token", ("hooks.slack",), r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,}+)", _is_random),
    _Rule("API key", _PREFIX_CUES, rf"{_START}(?P<secret>{_PREFIXED})", _is_prefixed_key),
    _Rule("token", ("eyj",), rf"{_START}(?P<secret>eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*+)"),
    _Rule("token", ("bearer",), rf"(?i)\bbearer[ \t]{{1,4}}(?=[\w+/~.=-]{{12}}){_TOKEN}", _is_random),
    _Rule("token", ("authorization",), rf"(?i)authorization{_ASSIGN}[\"']?(?:basic|token) {_TOKEN}", _is_random),
)

_BECOMES = r"(?: (?:is|was|has been|will be))?(?: now| still)?(?: (?:changed|set|reset|updated) to)?"
_OWNER = r"(?: (?:for|to|of|on|at)(?: [^\s,;]{1,40}+){1,5}?)??"
_IS = rf"(?:{_OWNER}{_BECOMES}(?<= is|was| to|now|ill| be):?[ ]{{1,3}}|'s |{_OWNER}{_ASSIGN})"
_PASSWORD_NAME = r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])pwd|(?<=_)pass)"
_ENGLISH = (
    _Rule(
        "password",
        ("pass", "pwd"),
        rf"(?i){_PASSWORD_NAME}[\"']?={_PASSWORD}",
        _is_value,
    ),
    _Rule("password", ("pass", "pwd"), rf"(?i){_PASSWORD_NAME}{_IS}{_PASSWORD}", _is_password),
    _Rule(
        "password",
        ("password",),
        rf"(?i)password (?=[\"'`]|[!-~]{{0,30}}?(?:[a-z][!-~]?\d|\d{{5}})){_PASSWORD}",
        _is_password,
    ),
    _Rule(
        "password",
        ("password to",),
        rf"(?i)\b(?:chang|set|reset|updat)[a-z]{{0,4}} (?:[\w'-]{{1,20}} ){{1,3}}password to {_PASSWORD}",
        _is_password,
    ),
    _Rule(
        "password",
        ("my password is", "passphrase is"),
        rf"(?i:my password|passphrase) is (?P<secret>[a-z]{{3,20}}(?: [a-z]{{3,20}}){{3,7}}?)(?={_CLAUSE_END})",
        _is_passphrase,
    ),
    _Rule(
        "password",
        ("password", "密码"),
        r"(?<![!-~])(?P<secret>[!-~]{6,128}+)(?: is (?:my|our|the) (?:\w{1,20} )?password| ?是我的[^\s，。]{0,6}密码)"
        r"(?=[.,;!\n，。；！]|$| for\b)",
        _is_cryptic,
    ),
    _Rule("password", ("pin",), rf"(?i)\bpin(?: code| number)?{_IS}(?P<secret>\d{{4,8}})\b"),
    _Rule(
        "API key",
        ("key", "secret"),
        rf"(?i)(?:(?:api|access|secret|private|app|auth|encryption|signing|account|master|[?&])[ _-]?key|secret)"
        rf"{_IS}{_TOKEN}",
        _is_random,
    ),
    _Rule("API key", ("_key",), rf"[A-Z]_KEY{_ASSIGN}(?=[\"']?[\w+/=-]{{16}}){_TOKEN}", _is_random),
    _Rule("token", ("token",), rf"(?i)token{_IS}(?=[\"'`]?[\w+/.=-]{{12}}){_TOKEN}", _is_random),
)

_CHINESE_IS = (
    r"(?:现在|已经|已|还|就|也|被|我){0,3}"
    r"(?:是|为|為|(?:改|换|设|设置|设定|重置|修改|更改|更换|更新)[成为到]了?|[:：=＝])[ :：]{0,3}"
)
_CHINESE = (
    _Rule(
        "password",
        ("密码", "密碼", "口令"),
        rf"(?:密码|密碼|口令){_CHINESE_IS}(?P<secret>[\u4e00-\u9fff]{{1,10}}\d{{3,20}})(?=[\s，。；！]|$)",
    ),
    _Rule("password", ("密码", "密碼", "口令"), rf"(?:密码|密碼|口令) ?(?:{_CHINESE_IS})?{_PASSWORD}", _is_password),
    _Rule(
        "password",
        ("pass", "pwd", "pin"),
        rf"(?i)(?:{_PASSWORD_NAME}|\bpin ?码?) ?{_CHINESE_IS}{_PASSWORD}",
        _is_password,
    ),
    _Rule(
        "API key",
        ("密钥", "秘钥", "私钥", "key", "secret"),
        rf"(?i)(?:[密秘私]钥|api[ _-]?key|secret) ?{_CHINESE_IS}{_TOKEN}",
        _is_random,
    ),
    _Rule("token", ("令牌", "token"), rf"(?i)(?:令牌|token) ?{_CHINESE_IS}{_TOKEN}", _is_random),
)


def mask_secrets(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the text with each secret replaced by "[masked KIND]", and the kinds that were found, each once.

    The kinds are "API key", "token", "private key" and "password". Masking a masked text changes nothing.
    """
    lowered = text.lower()
    kinds: dict[str, None] = {}
    for rule in (*_FORMATS, *_ENGLISH, *_CHINESE):
        for cue in rule.cues:
            if cue in lowered:
                masked = _apply(rule, text)
                if masked != text:
                    text, kinds[rule.kind] = masked, None
                break
    return text, tuple(kinds)


def _apply(rule: _Rule, text: str) -> str:
    pattern = _compiled(rule.pattern)
    parts: list[str] = []
    copied = position = 0
    while found := pattern.search(text, position):
        start, end = found.span("secret")
        if text.startswith(_MASK_OPENING, start) or (rule.accepts and not rule.accepts(found)):
            position = start if start > found.start() else end
            continue
        parts += text[copied:start], f"{_MASK_OPENING}{rule.kind}]"
        copied = position = end
    return "".join(parts) + text[copied:]
