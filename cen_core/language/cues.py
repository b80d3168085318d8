"""Cue words: what a text is doing, such as asking, deciding or citing. One table for each language."""

import re
from enum import Enum, auto
from functools import cache


class Cue(Enum):
    FIRST_PERSON = auto()
    SECOND_PERSON = auto()
    QUESTION = auto()
    ASKS_WHEN = auto()
    ASKS_WHY = auto()
    ASKS_AMOUNT = auto()
    AMOUNT = auto()
    UPDATE = auto()
    DECISION = auto()
    CITATION = auto()
    PROVISION = auto()
    DISPUTE = auto()
    SECOND_QUESTION = auto()
    RECALLING = auto()
    """The words of a query that only ask what was said."""
    LAST_SESSION = auto()
    CHATTER = auto()
    YES_OR_NO = auto()
    THE_USER = auto()

    __hash__ = object.__hash__  # That of an Enum is written in Python, and is called for each search.

    def search(self, text: str) -> re.Match[str] | None:
        return _compiled(self).search(text)

    def remove(self, text: str) -> str:
        return _compiled(self).sub(" ", text)

    def split(self, text: str) -> list[str]:
        return _compiled(self).split(text)


# These match whole words, in any case.
_ENGLISH = {
    Cue.FIRST_PERSON: r"i|my|me|mine|myself|we|our",
    Cue.SECOND_PERSON: r"you|your|yours",
    Cue.QUESTION: r"^(?:what|where|who|which|why|how|when) (?:is|are|was|were|do|does|did|can|should|would)",
    Cue.ASKS_WHEN: r"when|how long|(?:what|which) (?:time|day|date|week|month|year)|how many (?:day|week|month|year)s",
    Cue.ASKS_WHY: r"why|how come|reasons?|what (?:caused|led|made|inspired|motivated|prompted)",
    Cue.ASKS_AMOUNT: r"how (?:many|much|old|often|long|far)|total|number of|percentage|average",
    Cue.AMOUNT: r"\d+\w{0,3}|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|hundred|thousand|twice|dozen",
    Cue.UPDATE: (
        r"now|no longer|any ?more|instead|actually|correction|update[ds]?|changed?|switched|moved|replaced|renamed"
        r"|migrated|upgraded|rescheduled|postponed|quit|stopped|new|raised|lowered|dropped|cancell?ed"
        r"|pushed back|t(?:ook|aken) over"
    ),
    Cue.DECISION: r"decided?|decision|agreed|chose|settled on|go(?:ing)? with|from now on|we will|we['’]ll",
    Cue.CITATION: r"according to|per|under|says|said|states|requires|(?:cit|quot)(?:e|es|ed|ing)|in line with",
    Cue.PROVISION: (
        r"(?:article|section|clause|rule|chapter|paragraph|principle) "
        r"(?:\d+(?:\.\d+){0,3}|[ivx]{2,5}|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
    ),
    Cue.DISPUTE: r"wrong|incorrect|untrue|not true|outdated|obsolete|repealed|no longer",
    Cue.SECOND_QUESTION: r"(?<=, )and(?= (?:what|when|where|who|which|how|why)\b)",
    Cue.RECALLING: (
        r"talk(?:ed|ing)?|discuss(?:ed)?|chat(?:ted)?|sa(?:y|id)|t(?:ell|old)|happen(?:ed)?|mention(?:ed)?|show|list"
        r"|memories|conversations?|everything|anything"
    ),
    Cue.LAST_SESSION: r"(?<!my )(?:last|previous) (?:session|conversation|chat)(?! (?:with|at|of)\b)",
    Cue.CHATTER: (
        r"ok(?:ay)?|k|thanks?(?: you)?(?: (?:so|very) much| a lot)?|thx|ty|hi|hello|hey|there|bye|goodbye|see you"
        r"|good (?:morning|night|evening|afternoon)|great|cool|nice|awesome|perfect|got it|sounds good|lol|(?:ha){2,9}"
        r"|hm{1,9}|uh|um|oh|ah|wow|alright|all right|you['’]re welcome|no problem|please|continue|go on|go ahead"
    ),
    Cue.YES_OR_NO: r"yes|yeah|yep|yup|sure|right|no|nope",
    Cue.THE_USER: r"(?:the |^)user(?:['’]s)?",
}

_CHINESE = {
    Cue.FIRST_PERSON: r"我|咱|俺|本人",
    Cue.SECOND_PERSON: r"你|您",
    Cue.QUESTION: r"[?？]\W{0,3}$|(?:吗|是什么|是谁|在哪[里儿]?|是多少)\W{0,3}$",
    Cue.ASKS_WHEN: r"什么时候|何时|多久|多长时间|哪一?[天年]|哪个月|几[月号点]|(?:时间|日期)是",
    Cue.ASKS_WHY: r"为什么|为何|为啥|原因|怎么会",
    Cue.ASKS_AMOUNT: r"多少|几[个次位件岁]|多[大高远久]|总共|一共",
    Cue.AMOUNT: r"\d|[两二三四五六七八九十百千万][个次位件岁人元块天周年]",
    Cue.UPDATE: (
        r"现在|不再|已经?(?:更|改|换)|更正|更新|[改换搬迁][成为到了用]|推迟|提前|辞|戒|新的"
        r"|[挪调][到去至]|离职|取消"
    ),
    Cue.DECISION: r"决定|商定|敲定|定了|选了|选择了|采用|从今以后|从现在起",
    Cue.CITATION: r"根据|按照|依据|依照|正如|规定|引用|写着|提到",
    Cue.PROVISION: r"第\s?[\d一二三四五六七八九十百零]{1,6}\s?[条章节款项]",
    Cue.DISPUTE: r"不对|错了|有误|过时|废止|作废|不再",
    Cue.SECOND_QUESTION: r"(?:另外|还有|此外|以及)[，,]",
    Cue.RECALLING: r"聊[天过]?|说过?|谈[论过]?|讨论|发生|做|干|提到|事情?|记忆|记录|内容|列出|哪些|我们|咱们",
    Cue.LAST_SESSION: r"上一?[次回个]的?(?:会话|对话|聊天)|上一?[次回](?=(?:我们|咱们?)?(?:聊|说|谈|讨论))",
    Cue.CHATTER: (
        r"好[的吧啊呀了]?|嗯|哦|噢|啊|哈|呵|嘿|谢谢[你您]?|多谢|感谢|[你您]好|再见|拜拜|晚安|早安"
        r"|收到|明白了?|知道了|不客气|继续|行"
    ),
    Cue.YES_OR_NO: r"是的?|对的?|没错|不是|不|没有",
    Cue.THE_USER: r"用户",
}


def as_the_user(text: str) -> str:
    """Return what is said about "the user" in the first person, if not in good grammar."""
    return _compiled(Cue.THE_USER).sub(lambda found: {"户": "我", "s": "my"}.get(found[0][-1].lower(), "I"), text)


@cache
def _compiled(cue: Cue) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9])(?:{_ENGLISH[cue]})(?![a-z0-9])|{_CHINESE[cue]}", re.IGNORECASE)
