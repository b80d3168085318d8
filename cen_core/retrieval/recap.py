"""The last session in a few of its own words: what was asked, what was done, and what was left."""

from collections.abc import Sequence

from cen_core.domain.atom import ACTIONS, Mention
from cen_core.domain.claims import Span
from cen_core.language.tokens import pattern
from cen_core.retrieval.agenda import Quote
from cen_core.state.view import LIVE_SESSION_IDLE, SKEW, View
from cen_core.truth.claims import lines, quote

MOST_TURNS = 8
_SHORT_REPLY = 600
"""The bytes up to which a reply is given whole. Of a longer one, only the claims are."""


def last_conversation(view: View) -> list[Mention]:
    return view.history.last_conversation(view.moment + SKEW)


def conversation_before(view: View, current: str | None) -> list[Mention]:
    """Return the last conversation but the one that is under way: the `current`, or else one of the last half hour."""
    turns = view.history.last_conversation(view.moment + SKEW, current)
    if current is None and turns and view.moment - turns[-1].moment < LIVE_SESSION_IDLE:
        return view.history.last_conversation(turns[0].moment - 1e-3, turns[0].session) or turns
    return turns


def recap(view: View, turns: Sequence[Mention]) -> list[Quote]:
    """Return the turns that tell most, less what no longer holds: the last, the first, and back from the end."""
    found: dict[int, Quote] = {}
    replies = [each for each in turns if each.atom.is_assistant_turn and ACTIONS not in each.tags]
    for mention in [*turns[-1:], *turns[:1], *turns[-2:0:-1]]:
        row = view.find(mention.atom.id)
        if row is None or not view.status(row).current or view.gives_orders(row):
            continue
        if text := _told(view, row, mention, is_last_reply=mention in replies[-1:]):
            found.setdefault(row, Quote(row, mention, text))
        if len(found) == MOST_TURNS:
            break
    return list(found.values())


def _told(view: View, row: int, mention: Mention, *, is_last_reply: bool) -> str:
    content, claims = mention.atom.content, lines(view, row)
    if not claims and view.status(row).superseded_by is not None:
        return ""
    if mention.atom.is_assistant_turn and ACTIONS not in mention.tags:
        if not claims and not (is_last_reply or view.tagged(row) is None):
            return ""  # It is narration.
        if claims and len(content.encode()) > _SHORT_REPLY:
            return quote(content, held) if (held := [each.claim.span for each in claims if each.holds]) else ""
    rest = _without(content, [each.claim.span for each in claims if not each.holds])
    return quote(content, rest) if rest else ""


def _without(content: str, cut: Sequence[Span]) -> list[Span]:
    ends = [0, *(end for span in cut for end in span), len(content)]
    return [span for span in zip(ends[::2], ends[1::2], strict=True) if pattern(r"[^\W_]").search(content, *span)]
