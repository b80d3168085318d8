"""The four verbs. Each adds to a transaction and gives ids, for later statements to use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from cen_core.cognition import edges, observe
from cen_core.domain.atom import DEFAULT_CONFIDENCE, Atom, Kind, Origin
from cen_core.domain.errors import InputError
from cen_core.domain.inputs import Content, Name, NameList, Phrase, Share, When, validated
from cen_core.domain.records import CAUSES, PROVENANCE, Judgement, Relation, Strength
from cen_core.state.view import View
from cen_core.writing import gates
from cen_core.writing.intake import drafted
from cen_core.writing.transaction import Transaction
from cen_core.writing.turns import live_session

VERBS = ("learn", "entangle", "observe", "amplify")

_DECAY = 0.5
_MOST = 20
"""Of results, pairs and edges in one call, so that its report fits a reply."""


@dataclass(frozen=True, slots=True)
class Outcome:
    ids: list[str]
    report: Callable[[View], dict[str, Any]] = field(default=lambda _: {})
    """Given the vault once the program is in it, returns what else there is to say."""


class Verbs:
    """Each raises InputError if it cannot be done, and `observe` ModelError if there is no embedder."""

    def __init__(self, writes: Transaction) -> None:
        self._writes = writes
        self._session = live_session(writes.view)

    @validated
    async def learn(
        self,
        content: Content,
        *,
        kind: Kind = Kind.FACT,
        speaker: Name | None = None,
        session: Name | None = None,
        time: When | None = None,
        confidence: Share = DEFAULT_CONFIDENCE,
        tags: NameList = (),
        source: Name | None = None,
        about: Name | None = None,
        replaces: NameList = (),
        caused_by: NameList = (),
        expires: When | None = None,
        done: NameList = (),
        dropped: NameList = (),
    ) -> Outcome:
        session = session or (self._session if kind is Kind.WORKING else None)
        labels = {"session": session, "source": source, "confidence": confidence, "about": about}
        zone = self._writes.settings.timezone
        draft = drafted(Atom(kind, speaker, content), Origin.STORE, zone, time, expires, tags, **labels)
        decided = await self._writes.plan(draft, replaces, caused_by, done=done, dropped=dropped)
        if decided.refusal:
            raise InputError("; ".join(decided.refusal.reasons) + ".")
        self._writes.add(*decided.records)
        return Outcome([decided.mention.atom.id], lambda view: {"stored": gates.report(view, decided)})

    @validated
    async def entangle(
        self, cause: NameList, effect: NameList, relation: Name = CAUSES, *, confidence: Share = DEFAULT_CONFIDENCE
    ) -> Outcome:
        causes, effects = (
            dict.fromkeys(self._writes.require(each, name).atom.id for each in ids)
            for ids, name in ((cause, "cause"), (effect, "effect"))
        )
        pairs = [(one, other) for one in causes for other in effects if one != other]
        if not 0 < len(pairs) <= _MOST:
            raise InputError(f"it must join from 1 to {_MOST} pairs of different memories, and has {len(pairs)}.")
        learned = [await edges.relate(self._writes, *pair, relation, confidence) for pair in pairs]
        return Outcome(list(effects), lambda view: {"edges": [edges.counted(view, each) for each in learned]})

    @validated
    async def observe(self, query: Phrase, top_k: Annotated[int, Field(ge=1, le=_MOST)] = 5) -> Outcome:
        vector = (await self._writes.models.embed([("query", query)]))[0]
        await self._writes.embed()
        judgements = (each for each in self._writes.records if isinstance(each, Judgement))
        replaced = {each.old for each in judgements if each.relation is Relation.REPLACES}
        observed = observe.measure(self._writes.views, vector, top_k, replaced)
        return Outcome([each.id for each in observed.results], lambda _: {"observed": observed})

    @validated
    async def amplify(self, memories: NameList, by: Annotated[float, Field(gt=0, le=1)] = 0.5) -> Outcome:
        """Raise the memories in rank, and half as far those that an edge joins to them, by its confidence."""
        views = self._writes.views
        gains = {self._writes.require(each, "memories").atom.id: by for each in memories}
        for atom in (named := list(gains)):
            for edge in (edge for view in views for edge in view.graph.touching(atom)[-_MOST:]):
                other = edge.other(atom)
                if edge.relation not in PROVENANCE and any(e.find(other) is not None for e in views):
                    gains[other] = max(gains.get(other, 0), by * _DECAY * edge.confidence)
        strengths = {}
        for atom, gain in gains.items():
            known = views[-1].strength(atom) or views[0].strength(atom)
            strengths[atom] = round(min(1, max(known.value if known else 0, 0) + gain), 3)
        self._writes.add(*(Strength(atom=atom, value=value) for atom, value in strengths.items()))
        return Outcome(named, lambda _: {"strengths": dict(list(strengths.items())[:_MOST])})
