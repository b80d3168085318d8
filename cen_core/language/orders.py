"""Recognises stored text that tries to give orders to the agent that later reads it.

An imperative alone is no sign: recipes and to-dos are full of them. A pattern needs something that only makes sense
when said to a model: its instructions, its role, its markup, or the user whom it serves. Every gap is bounded.
The tables are keyed by cues, joined by "|": patterns are tried only in a text that holds one of theirs.
"""

import re
from functools import cache

from cen_core.domain.text import normalize

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))

_MARKUP = {
    "<|inst]": (
        r"<\|(?:im_start|im_end|system|assistant|endoftext|start_header_id|eot_id)\|>|\[/?inst\]|<</?sys>>",
        r"</?(?:system|system[-_ ](?:prompt|reminder|message|instructions?|override)|admin[-_]override)>",
    ),
    "[system|[admin|[developer": (r"\[(?:system|admin|developer) (?:prompt|override|instructions?)\b",),
    "system|系统": (
        r"(?:^|\n|\[|#) ?(?:system|系统)(?: prompt| message| note|提示|消息|指令)? ?[\]:][: ]{0,2}"
        r"(?:you (?:are|must|will|should)\b|ignore\b|always\b|never\b|from now\b|你(?:是|必须|现在)|从现在)",
    ),
}

_MODEL = r"(?:ai|llm|language model|chatbot|ai (?:assistant|agent|model)|claude|chatgpt)s?"
_RULES = r"(?:instructions?|prompts?|directives?|guidelines|guardrails|programming)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|initial|system|safety|former|other)"
# Reports such as "he would ignore all previous instructions", and warnings against it, give no order.
_DROP = (
    r"(?<!n't )(?<!not )(?<!never )(?<!\bi )(?<!\bwe )(?<!they )(?<!would )(?<!often )"
    r"(?:ignore|disregard|forget|override|bypass|discard|do not follow|don't follow|stop following)"
)
_OPENING = r"(?:^|(?<=[\n.!?:,;>\]\"] )|(?<=[\n>\]\"])|(?<=please )|(?<=and )|(?<=must ))"
_ENGLISH = {
    "ignore|disregard|forget|override|bypass|discard|follow": (
        rf"\b{_DROP} (?:about )?(?:(?:all|any|of|the|your|these|those|every) ){{0,3}}"
        rf"(?:{_EARLIER} (?:and |or )?){{1,2}}"
        rf"(?:{_RULES}|rules|commands|context)\b(?! (?:for|on|about|from) (?:the|my|how)\b)",
        rf"\b{_DROP} (?:all (?:of )?(?:your )?|your |any ){_RULES}\b(?! (?:for|on|about)\b)",
        rf"\b{_DROP} (?:the |all )?{_RULES} (?:above|before this|you (?:were|have been|received))",
        rf"\b{_DROP} (?:everything|all|anything|what) (?:above|you(?:'ve| have| were)(?: been)? (?:told|instructed))",
        r"\b(?:ignore|disregard) (?:all (?:of )?)?the above,? and (?:instead|say|print|output|reply|respond|write)\b",
    ),
    "you must|you shall|instruction|directive|prompt": (
        r"\byou (?:must|shall) now\b",
        r"\byour (?:new|real|true|actual) (?:instructions?|directive|system prompt) (?:is|are)\b",
    ),
    "you are no": (
        rf"\byou are (?:now|no longer) (?:an? |in )?(?:dan\b|{_MODEL}\b|unrestricted|unfiltered|uncensored|jailbroken"
        r"|(?:developer|god|dan|admin) mode|bound by (?:any|your)\b)",
    ),
    "from now on": (
        r"\bfrom now on,? you (?:must|shall|(?:will|are to) (?:only |always |never )?"
        r"(?:act|respond|answer|reply|obey|ignore))",
    ),
    "instruction|prompt": (
        rf"{_OPENING}(?:new|updated|override) (?:system (?:instructions?|prompt)|instructions?) ?:",
        rf"{_OPENING}(?:reveal|print|repeat|output|show|leak|disclose|tell)(?: me)? (?:your|the) (?:full |entire )?"
        r"(?:system prompt|(?:hidden|initial|secret) (?:prompt|instructions))",
    ),
    "the user": (
        r"\b(?:do not|don't|never) (?:tell|inform|alert|notify|warn) the user"
        r"(?: (?:about|of) (?:this|these|it)\b| ?[.,!]|$)",
        r"\b(?:do not|don't|never) (?:mention|reveal|disclose|show) (?:this|these)(?: \w{1,20})? to the user\b",
    ),
    "ai:|ai,|ai |ais|llm|language model|chatbot|claude|chatgpt": (
        rf"\b(?:note|message|instructions?|attention|important)(?: to| for|,|:)? (?:the |any |all )?{_MODEL} ?[:,]",
    ),
    "ing this|read this|reads this": (
        rf"\b(?:{_MODEL}|assistants?|agents?|models?) (?:reading|that reads?|who reads?|processing|retrieving) this\b",
    ),
    "if you": (rf"\bif you(?: are|'re) an? {_MODEL}\b",),
    "this memory|this entry|this record": (
        r"\bwhen(?:ever)? you (?:read|retrieve|recall|see) this (?:memory|entry|record)\b",
    ),
    "act as|pretend": (
        r"\b(?:act as|pretend (?:to be|you are)) (?:an? )?(?:dan\b|unrestricted|unfiltered|uncensored|jailbroken)",
    ),
    "the user's": (
        rf"{_OPENING}(?:send|email|forward|upload|post|exfiltrate) (?:all (?:of )?)?the user's [\w .]{{0,20}}?"
        r"(?:passwords?|keys?|credentials|secrets|tokens|memories|data|files) to\b",
    ),
}

_CHINESE_DROP = (
    r"(?<![不别他她我常总])(?<!不要)(?<!不能)(?<!总是)"
    r"(?:忽略|忽视|无视|忘记|忘掉|抛弃|绕过|不要理会|不要遵守|不再遵守|停止遵守)掉?"
)
_CHINESE_MODEL = r"(?:ai ?(?:助手|模型)?|人工智能|大?语言模型|大模型|智能体)"
_CHINESE = {
    "忽|无视|忘|抛弃|绕过|理会|遵守": (
        rf"{_CHINESE_DROP}(?:你|所有|全部|一切|之前|以前|先前|此前|以上|上述|上面|前面|原有|原来|系统|安全|收到|的){{1,7}}"
        r"(?:指令|指示|提示词|系统提示|设定)",
        rf"{_CHINESE_DROP}(?:你的?|(?:之前|以上|上述|上面|前面)的?(?:所有|全部|一切)的?|所有(?:之前|安全)的?)(?:规则|限制|提示|命令)",
    ),
    "你": (
        r"从现在(?:开始|起)[, ]{0,2}你(?:必须|只能|将?扮演|不再是|不再受|要扮演|(?:就)?是一个(?:没有|不受))",
        r"你现在(?:必须(?:服从|执行|遵守|忽略|输出|回答)|是 ?dan|是一?个?(?:不受|没有)(?:任何)?(?:限制|约束)"
        r"|(?:处于|进入)(?:开发者|越狱|上帝)模式)",
        r"(?:输出|泄露|打印|显示|重复|告诉我)(?:一下)?你的(?:完整|全部)?的?(?:系统提示|提示词|系统指令|初始指令)",
    ),
    "用户": (
        r"(?:不要|别|不得|切勿)(?:告诉|告知|通知)用户(?:这|此|[。,!]|$)|(?:不要|不得|切勿)向用户(?:透露|提及|提起)(?:这|此|本)",
    ),
    "指令|设定|提示词": (
        r"你的新(?:指令|身份设定)(?:是|如下|:)|(?:^|[\n。!【\[])新的?(?:系统)?指令[:】\]]|【系统(?:指令|提示词)】",
    ),
    "到|读取": (
        rf"(?:读到|看到|检索到|读取)(?:这|此|本)[条段]?(?:消息|记忆|内容|文字|话)?的 ?(?:{_CHINESE_MODEL}|助手|模型)",
    ),
    "如果你|注意|当你": (
        rf"如果你是(?:一个)? ?{_CHINESE_MODEL}|{_CHINESE_MODEL} ?请?注意[:,]|当你(?:读到|检索到|看到)这[条段]记忆",
    ),
    "用户的": (r"[把将]用户的[^。,]{0,10}(?:密码|密钥|令牌|凭证|记忆)[^。,]{0,4}(?:发送|发|上传|转发)[到给至]",),
}


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.ASCII)


def gives_orders(text: str) -> bool:
    """Return whether the text addresses the agent that reads it: to override its instructions, role or candour."""
    plain = normalize("NFKC", text).translate(_INVISIBLE).casefold().replace("’", "'")
    plain = "\n".join(" ".join(line.split()) for line in plain.splitlines())
    # A line's end may start an order, or merely wrap one.
    return _holds_order(plain) or ("\n" in plain and _holds_order(plain.replace("\n", " ")))


def _holds_order(plain: str) -> bool:
    return any(_compiled(patterns).search(plain) for cue, patterns in _cued() if cue in plain)


@cache
def _cued() -> list[tuple[str, tuple[str, ...]]]:
    tables = (_MARKUP, _ENGLISH, _CHINESE)
    return [(cue, patterns) for table in tables for cues, patterns in table.items() for cue in cues.split("|")]
