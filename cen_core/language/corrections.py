"""The words by which a sentence denies, corrects or hedges: one table for each language.

The patterns are matched against one short, case-folded sentence with its contractions written out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cen_core.language.words import word_set


@dataclass(frozen=True, slots=True, kw_only=True)
class Phrasing:
    """One language's patterns. Groups: `head` is what precedes the cue, `old` and `new` are the two values.

    A group `owner` is a part of the head that stands apart from it.
    """

    any_cue: str
    """Matches wherever one of `negation`, `ended`, `contrast` or `change` could."""
    lead_in: str
    """An opening that says nothing about the fact: "Sorry, my mistake:"."""
    hedge: str
    """Makes the sentence a question, wish, plan, rumour, or true of one occasion only."""
    vague: str
    """A subject that may be someone else in the next sentence."""
    negation: str
    ended: str
    """Says that something held and is over."""
    former: str
    """Of the cues in `ended`, those that tell of the past, which stays true if it holds again."""
    occasion: str
    """Denies one event, which may happen on another day."""
    clause_end: str
    exception: str
    """In the clauses that follow, limits what the first one said."""
    successor: str
    """The clause after "not X" that gives the right value."""
    contrast: tuple[str, ...]
    """Names the wrong value last: "Y, not X"."""
    change: tuple[str, ...]
    """Names both values with a verb of change: "from X to Y"."""
    bygone: str
    """After "from X to Y", says that the change was undone or is history."""
    changed: str
    """Marks a change over time."""
    time: str
    """Part of a time or date."""
    detail: str
    """Among a claim's words, joined by spaces, says how often, where or how: the claim holds without group `detail`."""
    implied: Mapping[str, Sequence[str]]
    """The verb that a negation has swallowed."""
    fillers: frozenset[str]
    links: frozenset[str]
    """Join a subject to its value, and are left unsaid in "the rent went from X to Y"."""
    circumstances: frozenset[str]
    """Begin a phrase that says when, where or how."""


_CHANGED = r"(?:changed|moved|switched|migrated|upgraded|downgraded|updated|rescheduled|renamed|relocated|postponed)"
_SHIFTED = r"(?:went|gone|rose|risen|fell|fallen|dropped|grew|grown|increased|decreased|raised|lowered|reduced|cut)"
_PAST = r"\b(?:\w+[^e\W]ed|took|had|went|ate|drank|got|bought|drove|flew|rode|wore|made|ran|did|saw|met|sent|paid)\b"
_FROM_TO = r"from (?P<old>{}.+?) (?:up |down |over )?to (?P<new>.+)"
_PERFECT = r"(?: (?:has|have))?(?: (?:just|now|recently))?(?: (?:been|was|were|got))?"

ENGLISH = Phrasing(
    any_cue=(
        r"\b(?:not|no|never|cannot|instead|rather than|used to|from|dont|doesnt|isnt|cant)\b|n['’]t\b"
        r"|\(was |\b(?:now (?:it )?is|is now|it's now|now it's)\b"
    ),
    lead_in=(
        r"(?:(?:actually|correction|update|note|sorry|oops|oh|no|wait|well|ok|okay|fyi|btw|by the way|in fact|my bad"
        r"|my mistake|typo|to be clear|(?:quick|small) (?:correction|update)|(?:i|that) (?:was|is) wrong|i misspoke"
        r"|(?:i|you) (?:got|had|have) (?:it|that) wrong|scratch that)(?: ?[,:;!.—–-] ?)+|actually )+"
    ),
    hedge=(
        r"\?|\b(?:if|unless|whether|wish|hopes?|hoping|suppose|imagine|maybe|perhaps|probably|might|could|would|will"
        r"|may (?:not|no|be|have)|going to|(?:plans?|planning|wants?) to|apparently|supposedly|rumou?r|heard|kidding"
        r"|joking|i (?:think|guess)|not sure|today|tonight|tomorrow|this (?:time|morning|evening|week)"
        r"|some|sometimes|not (?:only|just)|yet)\b|^(?!.* from .* to ).*\byesterday\b"
        r"|^(?:is|are|was|were|do|does|did|has|have|can|should|why|what|when|who|how)\b(?! not\b)"
    ),
    vague=r"(?:he|she|it|they|his|her|its|their|this|that|these|those|someone|one|an?)\b",
    negation=r"\b(?:not|never|no(?! longer| \d|\. ?\d))\b",
    ended=(
        r"\bno longer\b|(?<!\bam )(?<!\bis )(?<!\bare )(?<!\bwas )(?<!\bwere )(?<!\bget )(?<!\bgot )(?<!\bbe )"
        r"(?<!\bnot )(?<!getting )(?<!\bbeen )\bused to\b|\bnot\b(?=[^,;]* any ?(?:more|longer)\b)"
    ),
    former=r"\bused to\b",
    occasion=r"\b(?:did|had|has|have) not\b(?! got\b)",
    clause_end=r"[,;](?!\d)|[.!](?: |$)| [—–-] |[—–(]| (?=but\b|because\b|and now\b|it (?:is|has)\b)",
    exception=(
        r"\b(?:except|only|just|still|also|too$|as well|again|apart from|other than|at least|until|sometimes)\b"
        r"|^(?:but )?(?:on|in|at|when|while|during|after|before|with|without|according|says?)\b"
    ),
    successor=(
        rf"(?:(?:but |and )?(?:now )?(?:it|the new one){_PERFECT} (?:is|was|{_CHANGED} to)|but(?: rather)?"
        rf"|{_CHANGED} to) (?P<new>.+)"
    ),
    contrast=(
        r"(?P<head>.+?)(?:(?:,| [—–-]|,? and|;) | \()(?:not|no longer) (?P<old>.+)",
        r"(?P<head>.+ (?:is|are|was) (?:(?!do |does |but ).)+?)(?<! do)(?<! does) not (?P<old>.+)",
        rf"(?!.*{_PAST}(?<!posted)(?<!stored)(?<!hosted))(?P<head>.+?),? (?:instead of|rather than) (?P<old>.+)",
    ),
    change=(
        rf"(?P<head>.+?){_PERFECT} {_CHANGED} {_FROM_TO.format('')}",
        rf"(?:i|we){_PERFECT} (?:{_CHANGED}|{_SHIFTED}) (?P<head>(?:the|my|our) .+?) {_FROM_TO.format('')}",
        rf"(?P<head>.+?){_PERFECT} {_SHIFTED}(?: up| down)? {_FROM_TO.format('(?=[$€£¥]?[0-9])')}",
        rf"(?P<owner>.+?){_PERFECT} {_CHANGED} (?:his|her|their) (?P<head>.+?) {_FROM_TO.format('')}",
        rf"(?P<head>.+?){_PERFECT} {_CHANGED} to (?P<new>.+?)(?:,? from|[,;] (?:it is )?(?:not|no longer)) (?P<old>.+)",
        r"(?P<head>.+?) was (?P<old>[^,;]+?)(?: before)?[,;]?(?: but| and)? "
        r"(?:now it is|(?:it )?is now) (?P<new>.+)",
        r"(?P<head>.+?) is now (?P<new>.+?) \((?:it )?was (?P<old>[^,;]+)\)",
    ),
    bygone=r"\b(?:back|ago|when|once|for|in (?:19|20)\d\d)\b",
    changed=rf"\b(?:{_CHANGED}|now|no longer|any ?more|used to|these days|since|became|quit|stopped|left|from now)\b",
    time=(
        r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may|june|july|august|september"
        r"|october|november|december|morning|afternoon|evening|noon|midnight|tomorrow|\d{1,2}(?::\d\d)? ?[ap]m"
        r"|\d{1,2}:\d\d|\d{1,2}(?:st|nd|rd|th)|(?:19|20)\d\d(?:[-/]\d\d?){0,2})(?=s?\b)"
    ),
    detail=(
        r"(?<!\bwork)(?<!\brun)(?<!\bbe)(?= (?:on|in|at|as|for|every|each|with|twice|once|daily|weekly)\b)"
        r"(?=(?P<detail>(?: (?!(?:and|but|or)\b)\S+)+$))"
    ),
    implied={},
    fillers=word_set("the a an do does now currently actually really anymore any nowadays please"),
    links=word_set("be at on in use live cost based run held scheduled"),
    circumstances=word_set("on in at for with as every each when during after before near by from to if and or"),
)

_CHINESE_CHANGE = (
    r"(?:改|换|更换|更改|变更|修改|调整|调|变|搬|迁移|迁|切换|升级|涨|降|提高|降低|增加|减少|推迟|提前|挪|更新)"
)
_ALREADY = r"(?:现在|现|目前|昨天|最近|刚刚?)?(?:已经|已)?"

CHINESE = Phrasing(
    any_cue=r"[不没从由非]|以前|曾经|原来|原先",
    lead_in=r"(?:(?:(?:你|我|之前|刚才|上次){0,2}(?:[说记看写打搞弄]错字?了|记岔了|"
    r"(?:说得)?不对|更正|纠正|更新|抱歉|不好意思|对了|不|哦)(?:一下)?[,:!。] ?)|其实,?|实际上,?)+",
    hedge=(
        r"\?|[吗呢吧][。!]?$|(.)[不没]\1|是否|如果|要是|假如|假设|万一|的话|希望|但愿|打算|计划[从把不]|准备[从把不]|考虑|可能|也许|或许|好像"
        r"|听说|据说|开玩笑|想[从把不]|今天|今晚|昨天(?!.*[从由])|明天|这次|这周|本周|暂时|有时|偶尔|有些|有的|不(?:仅|只|但|光|一定)|还[不没]|为什么|怎么"
    ),
    vague=r"[他她它这那]|有人",
    negation=r"(?<!差)(?<!对)(?:并不|不)(?![再错过少久同断管锈动])|没有?|并非",
    ended=r"不再|不(?=[^,;]*了(?:[,;。!]|$))|(?:以前|曾经|原来|原先)(?=.*,(?:但是?)?现在)",
    former=r"以前|曾经|原来|原先",
    occasion=r"没有?(?:去|来|吃|做|看|买|到)",
    clause_end=r"[,;](?!\d{3}(?!\d))|[。!(]|——|(?=而是)",
    exception=r"除了|除非|只|仅|还是|仍|也|又|的时候",
    successor=rf"(?:而是|应该是|{_ALREADY}是|{_ALREADY}{_CHINESE_CHANGE}[为成到至用]了?)(?P<new>.+)",
    contrast=(
        r"(?P<head>.+?)(?:,而?|而)(?:不是|不再是|并非|非)(?P<old>.+)",
        r"(?P<head>.+是.+?)不是(?P<old>.+)",
        r"(?P<head>[^,]+?(?P<verb>\w)[^,]+),而?不(?P=verb)(?P<old>.+)",
    ),
    change=(
        rf"(?:我们?{_ALREADY}把)?(?P<head>.+?){_ALREADY}[从由](?:原来的)?(?P<old>.+?)"
        rf"{_CHINESE_CHANGE}[为成到至]了?(?P<new>.+)",
        rf"(?P<head>.+?){_ALREADY}{_CHINESE_CHANGE}[为成到至]了?(?P<new>[^,]+),(?:已经)?不再?是(?P<old>[^,]+)",
    ),
    bygone=r"回|过",
    changed=rf"{_CHINESE_CHANGE}[为成到至了]|现在|如今|不再|已经|以前|辞职|戒了",
    time=r"(?:周|星期|礼拜)[一二三四五六日天末]|[0-9一二三四五六七八九十两]{1,4} ?"
    r"(?:[年月日]|号(?![楼线房])|点半?)|[上中下]午|[早晚]上",
    detail=r"(?P<detail> (?:每 (?:个 )?(?:天|晚|周|月|年)(?: [一二三四五六日末])?"
    r"(?: (?:早 上|晚 上|中 午|下 午))?|一 直|平 时|经 常|统 一|正))",
    implied={"没": ("有",), "没有": ("有",), "并非": ("be",)},
    fillers=word_set("的 都 在"),
    links=word_set("be 用 使 住 为 于 定 把"),
    circumstances=word_set("时 和 或"),
)
