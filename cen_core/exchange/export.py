"""A vault as text: JSON Lines to import again, Markdown to read, GraphML to draw. Each is yielded piece by piece."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from xml.sax.saxutils import escape

import numpy as np

from cen_core.domain.atom import Kind, Mention, digest
from cen_core.domain.clock import to_datetime
from cen_core.domain.errors import StorageError
from cen_core.domain.records import Record, Undo
from cen_core.exchange.formats.own import HEADER, to_line
from cen_core.exchange.options import ExportFormat
from cen_core.state.columns import NONE
from cen_core.state.ledger import KINDS, Ledger
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing, Status
from cen_core.storage.database import NoVaultError

_TITLES = {
    Kind.SELF: "Self",
    Kind.RULE: "Rules",
    Kind.FACT: "Facts",
    Kind.PREDICTION: "Predictions",
    Kind.WORKING: "Working memory",
    Kind.EPISODE: "Conversations",
}
_NODE_KEYS = dict.fromkeys(("label", "content", "kind", "speaker", "time", "session", "tags", "status"), "string")
_EDGE_KEYS = {"relation": "string", "confidence": "double", "count": "int"}
_LABEL_CHARACTERS = 60
_FRESH_STANDING_EVERY = 10_000


async def export(replica: Replica, form: ExportFormat = ExportFormat.JSONL) -> AsyncIterator[str]:
    """Yield the text of the export. Raise InputError, before any, if there is no such vault."""
    ledger = (await replica.current()).ledger
    if replica.seam is None:
        raise NoVaultError(replica.name)
    if form is ExportFormat.JSONL:
        yield json.dumps(HEADER, separators=(",", ":")) + "\n"
        async for record in records_of(replica):
            yield to_line(record)
    else:
        for piece in (_markdown if form is ExportFormat.MARKDOWN else _graphml)(ledger, replica):
            yield piece


async def records_of(replica: Replica) -> AsyncIterator[Record]:
    """Yield, in order of arrival and once each, the records that count: not those that were erased or undone."""
    await replica.current()
    state, seam, position = replica.state, replica.seam, 0
    ledger, end = state.index.ledger, state.position
    seen: set[str] = set()
    while seam and position < end:
        page, erasures, _ = await seam.read(position)
        if erasures != state.erasures:
            raise StorageError("Something was erased from the vault while it was being read. Try again.")
        for _, record in (each for each in page if each[0] <= end):
            if isinstance(record, Undo) or record.batch in state.undone:
                continue
            if (key := record.id if isinstance(record, Mention) else digest(to_line(record))) in seen:
                continue
            seen.add(key)
            if not isinstance(record, Mention):
                yield record
            elif (row := ledger.mentions.ids.find(record.id)) is not None:
                yield ledger.mention(row)  # Of two writers' copies, the ledger has the one that counts.
        position = page[-1][0] if page else end


def _markdown(ledger: Ledger, replica: Replica) -> Iterator[str]:
    yield f"# {_literal(replica.name)}\n"
    mentions, atoms = ledger.mentions, ledger.atoms
    for kind, title in _TITLES.items():
        # A conversation shows every saying; the other kinds show each memory once.
        rows = np.arange(len(mentions)) if kind is Kind.EPISODE else atoms.latest.values
        rows = rows[atoms.kind[mentions.atom[rows]] == KINDS.index(kind)]
        sessions = mentions.session[rows] if kind is Kind.EPISODE else np.full(len(rows), NONE)
        rows = rows[np.lexsort((rows, mentions.moment[rows], sessions))]
        if len(rows):
            yield f"\n## {title}\n\n"
        session = None
        for row, status in zip(rows.tolist(), _statuses(ledger, mentions.atom[rows].tolist()), strict=True):
            mention = ledger.mention(row)
            if kind is Kind.EPISODE and mention.session != session:
                session = mention.session
                yield f"\n### {_literal(' · '.join(filter(None, dict.fromkeys((mention.source, session)))))}\n\n"
            yield _item(mention, _describe(status, ledger), replica)


def _item(mention: Mention, status: str, replica: Replica) -> str:
    atom = mention.atom
    about = (_time(mention, replica), *mention.tags, None if status == "current" else status)
    details = " · ".join((*(_literal(each) for each in about if each), f"`{atom.id}`"))
    speaker = f"**{_literal(atom.speaker)}:** " if atom.speaker else ""
    lines = [_literal(line) for line in atom.content.splitlines() if line.strip()]
    return f"- {speaker}" + "  \n  ".join([*lines, f"({details})"]) + "\n"


def _literal(text: str) -> str:
    """Return one line of Markdown that shows the text as it is."""
    text = re.sub(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]", r"\\\g<0>", " ".join(_visible(text).split()))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", text)


def _graphml(ledger: Ledger, replica: Replica) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for element, keys in (("node", _NODE_KEYS), ("edge", _EDGE_KEYS)):
        for name, kind in keys.items():
            yield f'<key id="{name}" for="{element}" attr.name="{name}" attr.type="{kind}"/>\n'
    yield '<graph edgedefault="directed">\n'
    ids, rows = ledger.atoms.ids, range(len(ledger.atoms))
    edges = [
        _edge(edge.source, edge.target, relation=edge.relation, confidence=edge.confidence, count=edge.count)
        for edge in ledger.graph
        if all(ledger.find(end) is not None for end in (edge.source, edge.target))
    ]
    for row, status in zip(rows, _statuses(ledger, list(rows)), strict=True):
        mention = ledger.latest(row)
        data = _data(
            label=mention.atom.content[:_LABEL_CHARACTERS],
            content=mention.atom.content,
            kind=mention.atom.kind,
            speaker=mention.atom.speaker,
            time=_time(mention, replica),
            session=mention.session,
            tags=", ".join(mention.tags),
            status=_describe(status, ledger),
        )
        yield f'<node id="{ids[row]}">{data}</node>\n'
        targets = {
            "follows": [before] if (before := int(ledger.atoms.before[row])) != NONE else [],
            "replaces": status.replaces,
            "contradicts": [other for other in status.conflicts if other < row],
        }
        edges += (_edge(ids[row], ids[other], relation=name) for name, others in targets.items() for other in others)
    yield from edges
    yield "</graph>\n</graphml>\n"


def _edge(source: str, target: str, **values: object) -> str:
    return f'<edge source="{source}" target="{target}">{_data(**values)}</edge>\n'


def _data(**values: object) -> str:
    return "".join(f'<data key="{key}">{escape(_visible(str(value)))}</data>' for key, value in values.items() if value)


def _visible(text: str) -> str:
    """Return the text without control characters: XML cannot hold them, and a terminal would obey them."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", text)


def _statuses(ledger: Ledger, atoms: list[int]) -> Iterator[Status]:
    for start in range(0, len(atoms), _FRESH_STANDING_EVERY):  # A `Standing` keeps all that it has worked out.
        yield from map(Standing(ledger).status, atoms[start : start + _FRESH_STANDING_EVERY])


def _describe(status: Status, ledger: Ledger) -> str:
    if status.retracted:
        return "retracted"
    if status.replaced:
        return "replaced" if status.replaced_by is None else f"replaced by {ledger.atoms.ids[status.replaced_by]}"
    if status.superseded_by is not None:
        return f"superseded by {ledger.atoms.ids[status.superseded_by]}"
    return "expired" if status.expired else "in conflict" if status.conflicts else "current"


def _time(mention: Mention, replica: Replica) -> str | None:
    if mention.time is None:
        return None
    return to_datetime(mention.time, replica.settings.timezone).isoformat(timespec="seconds")
