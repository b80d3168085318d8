"""Truth grounding: checks a claim against the vault, and writes nothing."""

from dataclasses import replace

from cen_core.domain.atom import Atom, Kind, Mention, Origin
from cen_core.domain.records import Author, Clash
from cen_core.domain.replies import Conflict, Memory, Verdict, Verified
from cen_core.state.vault_models import VaultModels
from cen_core.state.view import View
from cen_core.truth.comparison import Finding, compare
from cen_core.truth.statements import statements
from cen_core.truth.verdicts import Assessment, assess, independent

_SHOWN = 5
_UNCOVERED = 0.2
_FIRM = 0.9
"""Less than it takes to retire a memory, since a wrong verdict on a claim loses nothing."""


async def verify(view: View, models: VaultModels, text: str, speaker: str | None) -> Verified:
    """Return whether the claim held at the view's moment. Its secrets must be masked as a memory's are."""
    # The space gives it an id of its own, so that a memory with the very same words counts as a neighbour.
    claim = Mention(id="", atom=Atom(Kind.FACT, speaker, text + " "), origin=Origin.STORE, time=view.moment)
    comparison = await compare(view, models, claim, waiting=True, as_claim=True)
    evidence = _Evidence(view)
    for kind in Kind:
        if (row := view.find(Atom(kind, speaker, text).id)) is not None:
            evidence.agree(row)
    for atom_id, finding in comparison.findings.items():
        if (row := view.find(atom_id)) is not None:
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

    def __init__(self, view: View) -> None:
        self._view = view
        self._support: dict[int, None] = {}
        self._against: dict[int, tuple[Clash, bool]] = {}
        self._reasons: list[str] = []
        self._is_outdated = False

    def weigh(self, row: int, finding: Finding) -> None:
        status = self._view.status(row)
        if finding.clash is None:
            self.agree(row, whole=finding.other.whole)
        elif status.current and status.mention.atom.kind is not Kind.PREDICTION:
            is_firm = finding.probability >= _FIRM and not status.mention.atom.is_assistant_turn
            if status.superseded_by is None or (finding.author is Author.RULE and not finding.other.whole):
                self._against.setdefault(row, (finding.clash, is_firm))

    def agree(self, row: int, *, whole: bool = True) -> None:
        """Count a memory that says what the claim says. If it is outdated, so is the claim."""
        view, status = self._view, self._view.status(row)
        if status.latest is None or status.retracted or status.mention.atom.kind is Kind.PREDICTION:
            return
        successor = view.head(row) if status.replaced else status.superseded_by if whole else None
        if status.current and successor is None:
            self._support[row] = None
            return
        self._is_outdated = True
        reason = f"it matches {self._id(row)}, which is outdated: {assess(view, row).reasons[-1]}"
        self._reasons += [reason] if reason not in self._reasons else []
        if successor is not None and view.status(successor).current:
            ruling = view.ruling(row, successor)
            self._against[successor] = (ruling and ruling.clash) or Clash.TEMPORAL, True

    def is_verbatim(self, text: str) -> bool:
        return any(self._view.atom(row).content == text for row in self._support)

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
        return Verified(
            verdict=found.verdict,
            confidence=round(found.confidence, 2),
            reasons=found.reasons,
            support=[Memory.of(self._latest(row)) for row in self._support][:_SHOWN],
            conflicts=[Conflict.of(self._latest(row), relation=clash) for row, (clash, _) in against.items()][:_SHOWN],
        )

    def _supported(self) -> Assessment:
        assessed = {row: assess(self._view, row) for row in self._support}
        row = max(assessed, key=lambda each: (assessed[each].verdict is Verdict.GROUNDED, assessed[each].confidence))
        found = assessed[row]
        seconds = [other for other in assessed if independent(self._latest(row), self._latest(other))]
        if found.lacks_only_a_witness and seconds:
            found = Assessment(Verdict.GROUNDED, (1 + found.confidence) / 2, [f"agrees with {self._id(seconds[0])}"])
        found.reasons.insert(0, f"supported by {self._id(row)}")
        return found

    def _latest(self, row: int) -> Mention:
        return self._view.status(row).mention

    def _id(self, row: int) -> str:
        return self._view.id(row)
