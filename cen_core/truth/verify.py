"""Truth grounding: checks a claim against the vault, and writes nothing."""

from dataclasses import replace

from cen_core.domain.atom import Atom, Kind, Mention, Origin
from cen_core.domain.records import Author, Clash
from cen_core.domain.replies import Conflict, Memory, Verdict, Verified
from cen_core.language.secrets import mask_secrets
from cen_core.state.index import Index
from cen_core.state.replica import Replica
from cen_core.state.standing import Standing
from cen_core.truth.comparison import Finding, compare
from cen_core.truth.statements import statements
from cen_core.truth.verdicts import Assessment, assess, independent

_SHOWN = 5
_UNCOVERED = 0.2
_FIRM = 0.9
"""Less than it takes to retire a memory, since a wrong verdict on a claim loses nothing."""


async def verify(replica: Replica, content: str, speaker: str | None, time: float | None, now: float) -> Verified:
    """Return whether the claim held at `time` or, with none, holds now."""
    text = mask_secrets(content)[0] if replica.settings.mask_secrets else content
    # The space gives it an id of its own, so that a memory with the very same words counts as a neighbour.
    claim = Mention(
        id="", atom=Atom(Kind.FACT, speaker, text + " "), origin=Origin.STORE, time=now if time is None else time
    )
    await replica.current()
    index = replica.state.index
    comparison = await compare(replica, claim, waiting=True, as_claim=True)
    standing = Standing(index.ledger, claim.time)
    evidence = _Evidence(index, standing)
    for kind in Kind:
        if (row := index.ledger.find(Atom(kind, speaker, text).id)) is not None:
            evidence.agree(row)
    for atom_id, finding in comparison.findings.items():
        if (row := index.ledger.find(atom_id)) is not None:
            evidence.weigh(row, finding)
    verified = evidence.conclude()
    asserted = {each.text for each in statements(claim)}
    if not asserted and not verified.support and verified.verdict is Verdict.UNCERTAIN:
        verified = replace(verified, reasons=["it states nothing to check: to ask a question, search"])
    covered = {each.own.text for each in comparison.findings.values() if each.clash is None}
    if covered and asserted - covered and verified.verdict is not Verdict.ERROR and not evidence.is_verbatim(text):
        reason = f"only {len(covered)} of its {len(asserted)} statements are supported"
        verified = replace(verified, verdict=Verdict.UNCERTAIN, reasons=[*verified.reasons, reason])
    return replace(verified, degraded=comparison.degraded)


class _Evidence:
    """The memories for and against a claim, by row."""

    def __init__(self, index: Index, standing: Standing) -> None:
        self._index, self._standing = index, standing
        self._support: dict[int, None] = {}
        self._against: dict[int, tuple[Clash, bool]] = {}
        self._reasons: list[str] = []
        self._is_outdated = False

    def weigh(self, row: int, finding: Finding) -> None:
        status = self._standing.status(row)
        if finding.clash is None:
            self.agree(row, whole=finding.other.whole)
        elif status.current and status.mentions[-1].atom.kind is not Kind.PREDICTION:
            is_firm = finding.probability >= _FIRM and not status.mentions[-1].atom.is_assistant_turn
            if status.superseded_by is None or (finding.author is Author.RULE and not finding.other.whole):
                self._against.setdefault(row, (finding.clash, is_firm))

    def agree(self, row: int, *, whole: bool = True) -> None:
        """Count a memory that says what the claim says. If it is outdated, so is the claim."""
        standing, status = self._standing, self._standing.status(row)
        if not status.mentions or status.retracted or status.mentions[-1].atom.kind is Kind.PREDICTION:
            return
        successor = standing.head(row) if status.replaced else status.superseded_by if whole else None
        if status.current and successor is None:
            self._support[row] = None
            return
        self._is_outdated = True
        reason = f"it matches {self._id(row)}, which is outdated: {assess(standing, row).reasons[-1]}"
        self._reasons += [reason] if reason not in self._reasons else []
        if successor is not None and standing.status(successor).current:
            ruling = standing.rulings(row).get(successor)
            self._against[successor] = (ruling and ruling.clash) or Clash.TEMPORAL, True

    def is_verbatim(self, text: str) -> bool:
        return any(self._index.ledger.atom(row).content == text for row in self._support)

    def conclude(self) -> Verified:
        against = {row: value for row, value in self._against.items() if row not in self._support}
        firm = [row for row, (_, is_firm) in against.items() if is_firm]
        if self._support:
            found = self._supported()
        elif firm or self._is_outdated:
            found = Assessment(Verdict.ERROR, 0, self._reasons)
        else:
            found = Assessment(Verdict.UNCERTAIN, _UNCOVERED, [] if against else ["the vault does not cover it"])
        for row in against:
            found.doubt(f"{self._id(row)} {'says' if row in firm else 'may say'} otherwise", 0.7)
        zone = self._index.zone
        return Verified(
            verdict=found.verdict,
            confidence=round(found.confidence, 2),
            reasons=found.reasons,
            support=[Memory.of(self._latest(row), zone) for row in self._support][:_SHOWN],
            conflicts=[Conflict.of(self._latest(row), zone, relation=clash) for row, (clash, _) in against.items()][
                :_SHOWN
            ],
        )

    def _supported(self) -> Assessment:
        assessed = {row: assess(self._standing, row) for row in self._support}
        row = max(assessed, key=lambda each: (assessed[each].verdict is Verdict.GROUNDED, assessed[each].confidence))
        found = assessed[row]
        seconds = [other for other in assessed if independent(self._latest(row), self._latest(other))]
        if found.reasons == ["one source"] and seconds:
            found = Assessment(Verdict.GROUNDED, (1 + found.confidence) / 2, [f"agrees with {self._id(seconds[0])}"])
        found.reasons.insert(0, f"supported by {self._id(row)}")
        return found

    def _latest(self, row: int) -> Mention:
        return self._standing.status(row).mentions[-1]

    def _id(self, row: int) -> str:
        return self._index.ledger.atoms.ids[row]
