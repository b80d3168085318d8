"""A session's focus: what its latest turns are about. It follows from them, so it lapses with the session."""

import numpy as np

from cen_core.cognition.concepts import weigh
from cen_core.domain.atom import Kind
from cen_core.state.index import Index
from cen_core.state.standing import Standing

_TURNS = 12
_FADING = 0.8
_WORDS = 8


def focus(index: Index, standing: Standing, session: str | None) -> list[str]:
    """Return the words that an open session's latest turns and working memory dwell on, the strongest first."""
    ledger, mentions = index.ledger, index.ledger.mentions
    if session is None or not standing.session_is_open(session):
        return []
    atoms = mentions.atom[np.flatnonzero(mentions.session.values == ledger.sessions.names.find(session))[-_TURNS:]]
    texts = [
        (index.text(int(index.first[atom])), 1 if ledger.atom(atom).kind is Kind.WORKING else _FADING**age)
        for age, atom in enumerate(atoms[::-1].tolist())
        if standing.status(atom).current
    ]
    return list(weigh(index, texts))[:_WORDS]
