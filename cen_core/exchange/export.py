"""A vault as text: JSON Lines to import again, Markdown to read, GraphML to draw. Each is yielded piece by piece."""

import json
from collections.abc import AsyncIterator, Iterator
from xml.sax.saxutils import escape

from cen_core.domain.atom import Kind, Mention
from cen_core.domain.clock import to_datetime
from cen_core.domain.options import ExportFormat
from cen_core.domain.pacing import paced
from cen_core.domain.records import Record
from cen_core.domain.text import literal, visible
from cen_core.exchange.formats.own import HEADER, fingerprint, to_line
from cen_core.state.filters import Filters
from cen_core.state.view import Status, View

_TITLES = {
    Kind.SELF: "Self",
    Kind.RULE: "Rules",
    Kind.FACT: "Facts",
    Kind.TASK: "Tasks",
    Kind.PREDICTION: "Predictions",
    Kind.WORKING: "Working memory",
    Kind.EPISODE: "Conversations",
}
_NODE_KEYS = dict.fromkeys(("label", "content", "kind", "speaker", "time", "session", "tags", "status"), "string")
_EDGE_KEYS = {"relation": "string", "confidence": "double", "count": "int"}
_LABEL_CHARACTERS = 60
_FRESH_VIEW_EVERY = 10_000


async def export(view: View, records: AsyncIterator[Record], name: str, form: ExportFormat) -> AsyncIterator[str]:
    """Yield the text of a vault's export, given its records."""
    if form is ExportFormat.JSONL:
        yield json.dumps(HEADER, separators=(",", ":")) + "\n"
        seen: set[str] = set()
        async for record in records:
            if isinstance(record, Mention):
                yield to_line(record)
            elif (mark := fingerprint(record)) not in seen:
                seen.add(mark)
                yield to_line(record)
    else:
        async for piece in paced(_markdown(view, name) if form is ExportFormat.MARKDOWN else _graphml(view)):
            yield piece


def _markdown(view: View, name: str) -> Iterator[str]:
    yield f"# {literal(name)}\n"
    for kind, title in _TITLES.items():
        if not len(rows := view.history.newest_first(Filters(kind=kind))[0][::-1]):
            continue
        yield f"\n## {title}\n\n"
        # A conversation shows every saying; the other kinds show each memory once.
        said = view.history.by_session(kind) if kind is Kind.EPISODE else ((row, None) for row in rows.tolist())
        session, statuses = None, _Statuses(view)
        for row, saying in said:
            if (status := statuses.of(row)).latest is None:
                continue
            if saying and saying.session != session:
                session = saying.session
                yield f"\n### {literal(' · '.join(filter(None, dict.fromkeys((saying.source, session)))))}\n\n"
            yield _item(saying or status.mention, _describe(status, view))


def _item(mention: Mention, status: str) -> str:
    atom = mention.atom
    about = (_time(mention), *mention.tags, None if status == "current" else status)
    details = " · ".join((*(literal(each) for each in about if each), f"`{atom.id}`"))
    speaker = f"**{literal(atom.speaker)}:** " if atom.speaker else ""
    lines = [literal(line) for line in atom.content.splitlines() if line.strip()]
    return f"- {speaker}" + "  \n  ".join([*lines, f"({details})"]) + "\n"


def _graphml(view: View) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for element, keys in (("node", _NODE_KEYS), ("edge", _EDGE_KEYS)):
        for name, kind in keys.items():
            yield f'<key id="{name}" for="{element}" attr.name="{name}" attr.type="{kind}"/>\n'
    yield '<graph edgedefault="directed">\n'
    statuses = _Statuses(view)
    edges = [
        _edge(edge.source, edge.target, relation=edge.relation, confidence=edge.confidence, count=edge.count)
        for edge in view.graph
        if all(view.find(end) is not None for end in (edge.source, edge.target))
    ]
    for row in view.of_kind(*Kind):
        if (mention := (status := statuses.of(row)).latest) is None:
            continue
        data = _data(
            label=mention.atom.content[:_LABEL_CHARACTERS],
            content=mention.atom.content,
            kind=mention.atom.kind,
            speaker=mention.atom.speaker,
            time=_time(mention),
            session=mention.session,
            tags=", ".join(mention.tags),
            status=_describe(status, view),
        )
        yield f'<node id="{view.id(row)}">{data}</node>\n'
        targets = {
            "follows": [] if (before := view.turn_before(row)) is None else [before],
            "replaces": statuses.view.replaced_by_it(row, 1),
            "contradicts": [other for other in status.conflicts if other < row],
        }
        edges += (
            _edge(view.id(row), view.id(other), relation=name) for name, others in targets.items() for other in others
        )
    yield from edges
    yield "</graph>\n</graphml>\n"


def _edge(source: str, target: str, **values: object) -> str:
    return f'<edge source="{source}" target="{target}">{_data(**values)}</edge>\n'


def _data(**values: object) -> str:
    return "".join(f'<data key="{key}">{escape(visible(str(value)))}</data>' for key, value in values.items() if value)


class _Statuses:
    """A view keeps all that it has worked out, so over a whole vault it is renewed now and then."""

    def __init__(self, view: View) -> None:
        self.view, self._asked = view, 0

    def of(self, row: int) -> Status:
        self._asked += 1
        if not self._asked % _FRESH_VIEW_EVERY:
            self.view = self.view.at()
        return self.view.status(row)


def _describe(status: Status, view: View) -> str:
    if status.retracted:
        return "retracted"
    if status.replaced:
        return "replaced" if status.replaced_by is None else f"replaced by {view.id(status.replaced_by)}"
    if status.superseded_by is not None:
        return f"superseded by {view.id(status.superseded_by)}"
    if status.expired or status.conflicts:
        return "expired" if status.expired else "in conflict"
    return "pinned" if status.pinned else "current"


def _time(mention: Mention) -> str | None:
    if mention.time is None:
        return None
    return to_datetime(mention.time, mention.tzinfo).isoformat(timespec="seconds")
