"""The facts that one sentence joins: "A is B; C is D", "A is B and runs C". One table for each language."""

from cen_core.language.tokens import pattern
from cen_core.language.topics import topic_terms

_FEWEST_TERMS = 2

# "And" joins two things more often than two facts, so it counts only before a verb, or after a comma before a subject.
_ENGLISH = (
    r";|,? and (?=(?:is|are|has|have|[a-z]{1,20}[^su\W]s (?:an?|the|on|in|at|as|to|for|with|every|from)) )"
    r"|, and (?=(?:I|we|my|our|the|his|her) )"
)
_CHINESE = r"；|，(?=[^，。]{0,12}(?<![但不还就也都总只])[是在用])"


def joined_facts(sentence: str) -> list[set[str]]:
    """Return the topic terms of each clause that could stand as a fact of its own."""
    clauses = map(topic_terms, pattern(f"{_ENGLISH}|{_CHINESE}").split(sentence))
    return [each for each in clauses if len(each) >= _FEWEST_TERMS]
