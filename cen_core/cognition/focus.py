"""A session's focus: what its latest turns are about. It follows from them, so it lapses with the session."""

from cen_core.cognition.concepts import weigh
from cen_core.domain.atom import Kind
from cen_core.state.view import View

_TURNS = 12
_FADING = 0.8
_WORDS = 8


def focus(view: View, session: str | None) -> list[str]:
    """Return the words that an open session's latest turns and working memory dwell on, the strongest first."""
    if session is None or not view.session_is_open(session):
        return []
    index = view.passages
    texts = [
        (index.text(int(index.first[atom])), 1 if view.kind(atom) is Kind.WORKING else _FADING**age)
        for age, atom in enumerate(view.history.said_in(session, _TURNS)[::-1])
        if view.status(atom).current
    ]
    return list(weigh(view, texts))[:_WORDS]
