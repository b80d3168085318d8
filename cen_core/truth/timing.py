"""From when one memory overrules another, where their dates alone would give the wrong answer."""

import time

from cen_core.domain.atom import Mention
from cen_core.domain.clock import HOUR, MINUTE
from cen_core.domain.records import Author, Judgement, Relation
from cen_core.state.view import View


def is_said_behind(view: View, mention: Mention, row: int) -> bool:
    """Return whether a mention was said after an atom was known, by a clock that has yet to reach that atom's date.

    One of the two devices then has the wrong time, and the order in which things were said is what counts. An atom
    that was dated ahead on purpose is not meant, nor a mention that was dated back.
    """
    other = view.latest(row)
    since = max(other.moment, view.takes_effect(row) or other.moment)
    # Once a wrong clock has pushed the log's ahead, that no longer tells who had heard of whom.
    had_heard = not mention.clock or (mention.clock > other.clock and (other.written is None or since > other.moment))
    are_live = (
        other.moment <= other.learned + MINUTE and mention.time is not None and mention.time > mention.learned - HOUR
    )
    return had_heard and are_live and since > mention.learned


def overrules_from(view: View, moment: float, row: int) -> float:
    """Return the time of a judgement by which what was said at `moment` overrules an atom, whichever is dated later."""
    since = view.takes_effect(row)
    return min(moment, time.time()) if since is None else max(moment, since)


def callers_word(view: View, new: Mention, old: Mention, relation: Relation = Relation.REPLACES) -> Judgement:
    """Return the caller's judgement that one memory replaces another, or the like. Either may be yet to be written."""
    new_row, old_row = view.find(new.atom.id), view.find(old.atom.id)
    is_known = new_row is not None and view.mention(new.id) is not None
    moment = (
        max(new.moment, view.takes_effect(new_row) or new.moment) if is_known and new_row is not None else new.moment
    )
    since = max(moment, old.moment) if old_row is None else overrules_from(view, moment, old_row)
    if new.mends == old.id and old_row is not None:  # It has the old wording's date, which may be yet to come.
        since = view.takes_effect(old_row) or time.time()
    return Judgement(new=new.id, old=old.id, relation=relation, author=Author.CALLER, time=since)
