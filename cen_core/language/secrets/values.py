"""Whether some characters look like a secret, and not like code, an example or prose."""

import re
from functools import cache
from typing import NamedTuple

MASK_OPENING = "[masked "

_EXAMPLE = (
    r"(?i)[<\[{…]|\$[({]|\$(?-i:[A-Z][A-Z0-9_]*|[a-z_]+|\d)$|\$env:|%\w+%$|%[s(]|#\{|@\w+@$|__\w+__$|required\|"
    r"|[!&*](?:ref|secret|vault|env)\b|(?:ref|secret|vault):|.*(?:xxxx|\*\*\*|\.\.\.|…|••|\{\{|\$\{|\[masked )"
    r"|(?:your|my|some|insert|enter|put)[-_ ].*(?:key|token|secret|password)|.*[-_ ]here$|(?:change|replace)[-_]?me"
    r"|.*(?:placeholder|redacted|example)"
    r"|(?:none|null|nil|true|false|undefined|str|string|password|passwd|pass|secret|token|required|optional|todo|n/a)$"
)
_PLACE = (
    r"(?i)(?:~|\.{1,2}|[a-z]:)?[/\\](?-i:[\w.-]?[a-z.][a-z0-9._-]*|[A-Z][a-z]+)(?:[/\\]|$)|[a-z]{2,10}://|arn:"
    r"|[\w.+-]+@[\w-]+\.[a-z]{2,}$|(?-i:[a-z][a-z_-]+(?:/[a-z][a-z0-9_.-]*)+)$|[\w./\\-]+\.(?:pem|key|crt|cer|pub|p12"
    r"|p8|pfx|jks|json|ya?ml|toml|txt|env|conf|ini|gpg|kdbx|md|[jt]sx?|py|html|go|rs|sh)$"
)
# A call, an index, an expression in brackets, or a chain of attributes.
_CODE = (
    r"""[$@&*!]?[A-Za-z_][\w.:>?!-]{0,80}(?:\(|\[["'\d:A-Za-z]|<[A-Za-z]|\{\w)|\("""
    r"|[$@]?[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+[!?]?$"
)
_ABOUT_SECRETS = r"(?i)pass(?:w|ph|_|$)|pwd|secret|token|(?<![a-z])key|Key$|cred|hash|encrypt|input|auth(?!or)"
# Algorithms, standards, versions, sizes, dates and tickets.
_TERMS = (
    r"(?i)1password|bcrypt|argon2\w*|pbkdf2[\w-]*|md5|base(?:32|58|64)\w*|oauth2[\w.]*|ed25519|secp256\w+|[2m]fa|auth0"
    r"|(?:sha|aes|rsa|[hre]s|utf|nist|iso|rfc|wpa|erc|cve|tls|fido|u?int)[-_]?v?\d[\w.-]*|scram-[\w-]+|caching_sha2\w+"
    r"|(?-i:React|Vue|Node|Python|Java|Windows|iOS)\d{1,2}|v?\d+(?:\.\d+)+|\d+[-~]\d{1,3}|\d{4}-\d\d-\d\d\S*"
    r"|\d+-?(?:bits?|days?|digits?|char\w*|min\w*|hours?|[dhms])|(?-i:[A-Z]{2,8})-\d+|[a-z]+-\d+-[a-z]+"
)


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def is_value(text: str) -> bool:
    """Return False for a placeholder, an earlier mask, a path or an address."""
    return not (compiled(_EXAMPLE).match(text) or compiled(_PLACE).match(text))


def is_code(text: str) -> bool:
    """Return whether something that stands in no quotes is an expression, a type, or a variable for a secret."""
    is_name = compiled(r"[$@:]?[A-Za-z_]+\d?").fullmatch(text) and compiled(r"_|[a-z][A-Z]|^[$@:]").search(text)
    is_variable = is_name and (compiled(_ABOUT_SECRETS).search(text) or text.isupper())
    is_odd = is_generated(text.partition("(")[0]) or compiled(r"^[A-Z][a-z]+\d[a-z]{2}").match(text)
    return bool(is_variable or (compiled(_CODE).match(text) and not is_odd))


def is_generated(text: str) -> bool:
    """Return whether some run of it changes between digits, capitals and small letters as no name does."""
    if compiled(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch(text):
        return True
    runs = compiled(r"[A-Za-z0-9]+").findall(text)
    if len(runs) > 2 and len({*map(len, runs)}) == 1 and sum(not (run.isalpha() or run.isdigit()) for run in runs) > 1:
        return True  # In groups, as a licence is.
    for run in runs:
        pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(run)
        numbers, is_choppy = sum(map(str.isdigit, pieces)), len(pieces) >= 4 and len(run) < 3.2 * len(pieces)
        if is_choppy or numbers >= 3 or (numbers >= 2 and len(run) >= 12):
            return True
    return False


def is_cryptic(text: str) -> bool:
    """Return whether it could be a password wherever it stands: it has digits or symbols, and is no technical term."""
    has_letters = any(map(str.isalpha, text))
    is_odd = compiled(r"\d|[!#$%&*+=?@^~]").search(text) if has_letters else text.isdigit()
    return len(text) >= 6 and bool(is_odd or is_generated(text)) and not is_term(text) and is_value(text)


def is_term(text: str) -> bool:
    return compiled(_TERMS).fullmatch(text) is not None
