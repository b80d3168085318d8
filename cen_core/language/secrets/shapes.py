"""Secrets that their form or their place gives away, whatever the language."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cen_core.language.secrets.values import Secret, compiled, is_code, is_cryptic, is_generated, is_value
from cen_core.language.words import ENGLISH_STOPS


class _Shape(NamedTuple):
    """The secret is the pattern's group of that name. It is looked for in a text with one of the lower-case cues."""

    kind: str
    cues: str
    pattern: str
    accepts: Callable[[str], bool] = is_value


def _is_key(text: str) -> bool:
    return is_value(text) and is_generated(text)


def _is_vendors_key(text: str) -> bool:
    """It is no hyphenated name, such as `sk-learn-tutorial-2024`."""
    is_long = max(map(len, re.split("[-_]", text))) >= 16
    return not compiled(r"(?i)xxxx|example|your").search(text) and (is_long or is_generated(text))


def _is_argument(text: str) -> bool:
    """It is no port, and no mapping of ports."""
    return is_value(text) and len(text) >= 4 and not compiled(r"-|[\d.:]{1,5}$|[\d.]+:[\d:/a-z]+$").match(text)


def _is_card(text: str) -> bool:
    """Its digits pass Luhn's check."""
    digits = [int(each) for each in reversed(text) if each.isdigit()]
    return sum(sum(divmod(each * (1 + place % 2), 10)) for place, each in enumerate(digits)) % 10 == 0


def _is_wordlist(text: str) -> bool:
    """A sentence of this length has more words of grammar."""
    words = re.findall("[a-z]+", text.lower())
    return 5 * sum(word in ENGLISH_STOPS for word in words) <= len(words)


_START = r"(?<![A-Za-z0-9_-])"
_VENDORS = (
    r"(?:[sr]k_(?:live|test)_|github_pat_|gh[pousr]_|hf_|gsk_|npm_|whsec_|do[opr]_v1_|shp(?:at|ss|ca)_|r8_|cen_|ntn_"
    r"|lin_api_|sbp_|dckr_pat_|sntry[su]_|pscale_\w{2,5}_|gl(?:sa|c)_|figd_|nfp_|rnd_|re_|pcsk_|lsv2_)[\w-]{16,}+"
    r"|(?:xox[abeprs]|xapp|gl(?:pat|rt|dt|ptt)|pypi|xai|pplx|tvly|GOCSPX|sk|sq0(?:atp|csp)|PMAK|NRAK|xkeysib|nvapi"
    r"|AGE-SECRET-KEY|tskey)-[\w-]{16,}+"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|LTAI[A-Za-z0-9]{12,}+|AKID[A-Za-z0-9]{28,}+|AIza[\w-]{30,}+|ATATT[\w=-]{30,}+"
    r"|(?:SK|dapi|key-)[0-9a-f]{32}\b|[0-9a-f]{32}-us\d{1,2}\b|[xyz]prv[A-Za-z0-9]{60,}+|\d{8,10}:AA[\w-]{30,}+"
    r"|(?:ya29|hv[sb]|dp\.(?:pt|st|ct))\.[\w.-]{20,}+|SG\.[\w-]{16,}+\.[\w-]{16,}+"
    r"|[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}+"
)
_KEYS = (
    _Shape(
        "private key",
        "private",
        # A block that was cut short is masked as far as its lines of Base64 go.
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++))",
        lambda block: compiled(r"[A-Za-z0-9+/=]{16}").search(block) is not None,
    ),
    _Shape("private key", "private-lines", r"Private-Lines: \d{1,3}\s+(?P<secret>(?:[A-Za-z0-9+/=]{16,}+\s{0,2})+)"),
    _Shape("private key", "0x", r"""(?i)(?:wallet|from_?key)\(\s?["'](?P<secret>0x[0-9a-f]{64})"""),
    _Shape("API key", "", rf"{_START}(?=[\w.:-]{{18}})(?P<secret>{_VENDORS})", _is_vendors_key),
    _Shape("token", "eyj", rf"{_START}(?P<secret>eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*+)"),
    _Shape("token", "hook /bot", r"(?:slack\.com/services/|/(?:web)?hooks?/|/bot)(?P<secret>[\w/:-]{20,}+)", _is_key),
)

_WITH_A_USER = (
    _Shape(
        "password",
        "@",
        # In a URL. After a port there is none.
        r"""://[^\s/:@\[]{0,128}+:(?!\d{1,5}(?:[/?#\s]|$))(?P<secret>[^\s"']{1,128}?)@(?![^\s/?]{0,40}@)(?=[\w\[/])""",
    ),
    _Shape("token", "@", r"://(?P<secret>[\w-]{20,256}+)(?::x-oauth-basic|:)?@(?=\w)", _is_key),
    _Shape(
        "password",
        "@",
        # In a data source's name.
        rf"""{_START}(?<![/.])[\w.-]{{1,40}}+[:/](?!/)(?P<secret>[^\s"'/:]{{4,64}})"""
        r"@(?:tcp\(|unix\(|//|\(|[\w.-]{1,80}+:\d|[A-Z][A-Z0-9_]+(?![.\w]))",
        _is_argument,
    ),
    # A line of .pgpass.
    _Shape("password", ":", r"(?<!\S)[\w.*-]{1,80}+:(?:\d{4,5}|\*):[\w*-]{1,64}+:[\w.*-]{1,64}+:(?P<secret>\S{4,}+)"),
    _Shape(
        "password",
        "admin root",
        r"(?<![\w/.-])(?:admin|root) ?/ ?(?P<secret>[!#-&(-+\--.0-~]{8,64}+)(?!/)",
        lambda text: is_cryptic(text) and not text.islower(),
    ),
    _Shape(
        "password",
        "auth login credential connect pdo jwt hmac",
        # The last argument of a call that signs in, or signs.
        r"(?i)(?:auth\w{0,12}|login|credentials?|connection|pdo|jwt\.\w{4,6}|hmac)\W{0,3}[(\[] ?"
        r"""(?:[^\n,()]{1,120}, ?){1,2}["'](?P<secret>[^"'\n]{6,128})["'](?=[\s.\w()]{0,16}[)\]]|, ?(?:\{|algo))""",
        lambda text: not is_code(text) and (is_cryptic(text) or (text.isalpha() and len(text) >= 14)),
    ),
)

_ARGUMENT = r"""(?P<quote>["'])?(?P<secret>(?(quote)[^"'\n]{1,128}+|[!#-&(-_a-~]{1,128}+))"""
_OTHERS = r"[^\n|;&]{0,160}?"
_FLAGS = {
    "-[pP] ?": r"sshpass|mongo\w*|sqlcmd|bcp|(?:docker|podman|registry|az|oc|cf) login|7za?|(?:un)?rar|ipmitool",
    "-P ?": r"(?:un)?zip|mosquitto_\w+",
    "-a ": r"(?:redis|valkey)-cli",
    "-w ": r"ldap\w{3,8}",
}
_IN_COMMANDS = (
    *(
        _Shape("password", "-", rf"\b(?:{names})\b{_OTHERS} {flag}{_ARGUMENT}", _is_argument)
        for flag, names in _FLAGS.items()
    ),
    _Shape("password", "mysql maria", rf"\b(?:mysql|mariadb)\w{{0,8}} (?:{_OTHERS} )?-p{_ARGUMENT}"),
    _Shape(
        "password",
        "-p",
        rf"(?<!mysql)(?<!mysqldump)(?: -[uU] ?| --user(?:name)?[ =])[\w.@\\-]{{1,64}}+ -[pP] ?{_ARGUMENT}",
        lambda text: _is_argument(text) and is_cryptic(text),
    ),
    _Shape(
        "password",
        "-",
        r"""(?: -[uUa] ?| --(?:proxy-)?(?:user|auth|creds)[ =])["']?[A-Za-z][\w.@\\/-]{0,64}+[:%]"""
        r"(?P<secret>[!#-&(-_a-~]{4,128}+)",
        lambda text: _is_argument(text) and (is_cryptic(text) or len(text) >= 8),
    ),
    _Shape("password", "use", rf"\bnet (?:user|use(?: \w:)?) \S{{1,80}} (?:/user:\S{{1,80}} )?{_ARGUMENT}", is_cryptic),
    _Shape(
        "password",
        "htpasswd",
        rf"""htpasswd(?: -\w{{1,5}}){{0,3}}? -\w{{0,3}}b\w{{0,3}}(?: \S{{1,80}}){{1,3}} {_ARGUMENT}(?=["']?(?:$|\n))""",
        _is_argument,
    ),
    _Shape(
        "password",
        "echo printf",
        r"""(?:echo|printf)(?: -n)? ["']?(?:\w{1,32}:)?(?P<secret>[^\s"'|]{4,200}+)["']? ?\|"""
        r"[^\n|]{0,120}?(?:sudo -S|-stdin|--with-token|passwd)",
    ),
)

_ISSUER = r"(?=4|5[1-5]|2[2-7]|3[04-8]|6[025])"
_CARD = "card visa amex cc pan karte tarjeta carte 卡 カード"
_GROUPS = r"\d{4}([ -])(?:\d{4}\2\d{4}\2\d{4}(?:\2\d{3}(?![\d/]))?|\d{6}\2\d{4,5})"
_MONEY = (
    _Shape("card number", "", rf"{_ISSUER}(?<![\w-])(?<!\d )(?P<secret>{_GROUPS})(?!-?\w)(?! \d{{4}})", _is_card),
    # One in ten numbers of an order passes the check too, so without its groups a card needs a word beside it.
    _Shape(
        "card number",
        _CARD,
        rf"(?i:(?<![a-z])(?:{_CARD.replace(' ', '|')})|card)[^\d\n]{{0,40}}{_ISSUER}(?P<secret>\d{{13,16}}|\d{{19}})\b",
        _is_card,
    ),
    _Shape(
        "card number",
        "cv exp 有效期",
        rf"{_ISSUER}\b(?P<secret>\d{{15,16}})(?=\W{{1,3}}(?i:exp|cv[vc]|有效期|\d\d/\d\d))",
        _is_card,
    ),
    _Shape("card number", "cv 安全码", r"(?i)(?:\bcv[vc]2?|安全码)(?:\W{1,4}|\W?is )(?P<secret>\d{3,4})\b"),
    _Shape(
        "wallet phrase",
        "phrase seed mnemonic words wallet 助记词",
        r"(?i:phrase|seed|mnemonic|words|wallet|助记词)(?:[^\n:=：]{0,40}?(?:[:=：\n]| is| are|是))?[^A-Za-z0-9]{0,8}"
        r"(?!are\b)(?P<secret>(?:\d{1,2}[.)] ?)?[A-Za-z]{3,8}(?:,?\s{1,3}(?:\d{1,2}[.)] ?)?[a-z]{3,8}\b){11,23})",
        _is_wordlist,
    ),
    _Shape(
        "wallet phrase",
        "",
        r"(?m)^(?P<secret>[a-z]{3,8}+(?: [a-z]{3,8}+){11}(?:(?: [a-z]{3,8}+){12})?)$",
        lambda text: ENGLISH_STOPS.isdisjoint(text.split()),
    ),
)


def shaped(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for kind, cues, pattern, accepts in (*_KEYS, *_WITH_A_USER, *_IN_COMMANDS, *_MONEY):
        if any(cue in lowered for cue in cues.split() or [""]):
            yield from (
                Secret(*each.span("secret"), kind)
                for each in compiled(pattern).finditer(text)
                if accepts(each["secret"])
            )
