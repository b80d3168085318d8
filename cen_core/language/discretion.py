"""What a user keeps off the record, and talk of forgetting. It needs no model. One table for each language."""

from cen_core.language.tokens import pattern

_PRIVATE = r"(?is)<private>(.*?)(?:</private>|\Z)"

# An order opens its clause, which tells "don't remember this" from "I don't remember this".
_OPENS = r"(?:^|(?<=[.,;:!?(\[\n-]) ?)(?:(?:please|pls|and|but|just|oh|ok|btw|actually|wait|sorry),? ){0,3}"
_IT = (
    r"(?:any of )?(?:this|that|it|what (?:i (?:just )?said|follows)|the following)"
    r"(?: (?:one|part|bit|message|conversation|chat))?"
)
_ENGLISH = (
    rf"{_OPENS}(?:(?:(?:this|that)(?: is|'s) )?(?:strictly )?off[- ]the[- ]record"
    rf"|keep {_IT} (?:off the record|out of (?:your )?memory)"
    rf"|(?:do not|don['’]?t|never) (?:(?:remember|memori[sz]e) {_IT}"
    rf"|(?:store|save|record|keep) {_IT} (?:in|to) (?:your )?memory))"
    r"(?: please)?(?= ?(?:[.,;:!)\]\n—-]|but\b|$))"
)
_CHINESE = (
    r"(?:^|(?<=[，。；：！？、\s（(]))(?:请|麻烦|你|千万){0,2}"
    r"(?:(?:刚才|下面|以下|接下来)?(?:这|那|说的|的?内容)[个句段条件些事话儿]{0,3})?(?:你|请|千万){0,2}"
    r"(?:别|不要|不用|不许|勿)(?:记住|记下来?|记录|记|存[进到入]记忆里?)(?:(?:刚才|下面)?(?:这|那)[个句段条件些事话儿]{0,3}|刚才的|我说的)?"
    r"[了啊哈吧哦]?(?=[，。；：！:,\s）)]|$)"
)
_REQUEST = f"(?i){_ENGLISH}|{_CHINESE}"
_FORGETTING = r"(?i)\b(?:forg[eo]t|eras|delet|remov|wip(?:e|ing)|purg|gone)|忘|删|抹|清除|清空"
_LOOKS_BACK = r"(?i)\bthat\b|said|刚才|那"


def without_private(text: str) -> tuple[str, list[str]]:
    """Return the text without its `<private>` spans, and those. One that is not closed runs to the end."""
    parts = pattern(_PRIVATE).split(text)
    return ("".join(parts[::2]).strip(), parts[1::2]) if len(parts) > 1 else (text, [])


def is_off_the_record(text: str) -> bool:
    return _request(text) is not None


def without_request(text: str) -> str:
    """Return what a text that is off the record says beside that."""
    return pattern(_REQUEST).sub(" ", text)


def takes_back(text: str) -> bool:
    """Return whether the text says nothing but that what came before it is off the record."""
    request = _request(text)
    return (
        bool(request and pattern(_LOOKS_BACK).search(request))
        and len(pattern(r"\w").findall(without_request(text))) <= 4
    )


def speaks_of_forgetting(text: str) -> bool:
    return pattern(_FORGETTING).search(text) is not None


def _request(text: str) -> str | None:
    lowered = text.lower()
    if not any(cue in lowered for cue in ("record", "memor", "remember", "记")):
        return None
    found = pattern(_REQUEST).search(text)
    return found[0] if found else None
