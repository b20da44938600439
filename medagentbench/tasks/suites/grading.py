"""Grading in two steps: load the facts, then decide from facts and log alone. So a saved run can be graded again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import msgspec

from medagentbench.core.events import Event, Exchange, Finish, Said, Status
from medagentbench.core.task import Task
from medagentbench.core.verdict import Verdict
from medagentbench.ehr.protocol import Ehr
from medagentbench.errors import EhrError, UsageError
from medagentbench.fhir.resource import FhirError
from medagentbench.grading.clinical import Attempt, Pairing, Terms, counted_writes, judge
from medagentbench.grading.comparison import Comparison, compare
from medagentbench.grading.orders.fields import OrderContext
from medagentbench.grading.outcome import Outcome
from medagentbench.options import Rules
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.catalogue import FAMILIES, Families
from medagentbench.tasks.paper.facts import paper_facts
from medagentbench.tasks.paper.rules import judge_as_paper
from medagentbench.tasks.suites.preflight import find_patient
from medagentbench.tasks.suites.terms import terms_of

EVIDENCE_FORMAT = 1
_NEWEST_RULES = 2
Facts = Mapping[str, Any]
_PATIENT_FIELDS = ("resourceType", "id", "identifier", "name", "gender", "birthDate")


async def load_facts(
    task: Task, ehr: Ehr, for_paper: bool, generated: bool = False, families: Families = FAMILIES
) -> Facts:
    """Raises `EhrError` if they can't be had. Only `generated` charts are trusted to be searched by date."""
    family = families[task.family]
    gather = family.gather_fewer if generated and not for_paper else family.gather
    try:
        patient = await find_patient(ehr, task.patient) if task.patient else {}
        if patient is None:
            raise EhrError(f"The patient {task.patient} is not in the charts")
        records = await gather(task, patient.get("id"), ehr)
    except FhirError as refusal:
        raise EhrError(f"The server refused a search that the grader needs: {refusal}") from None
    essentials = {name: patient[name] for name in _PATIENT_FIELDS if name in patient}
    facts = {"patient": essentials, "records": family.keep(task, records)}
    return facts | ({"paper": paper_facts(task, records)} if for_paper else {})


class _Saved(msgspec.Struct, kw_only=True):
    """The saved form. The task and the facts lie beside it, as msgspec would respell their times and decimals."""

    status: Status
    detail: str | None
    log: list[Event]
    rules: Rules
    rule_sets: list[Rules]
    partial: bool
    base: str
    named_suite: str | msgspec.UnsetType = msgspec.UNSET
    suite_version: int = 1


@dataclass(frozen=True)
class SuiteEvidence:
    """A finished episode, with all that grading it needs."""

    attempt: Attempt
    facts: Facts | None
    rules: Rules
    rule_sets: tuple[Rules, ...]
    partial: bool
    base: str
    version: int  # Of the rules.
    families: Families = field(default_factory=lambda: FAMILIES)
    named_suite: str | None = None  # Of an outside package, which has those families.
    outcomes: list[Outcome] = field(default_factory=list, compare=False, repr=False)
    """What the facts call for, once a verdict has needed it. The rollouts of one task share the list."""

    def verdict(self, rules: str | None = None) -> Verdict:
        """Raises `EhrError` if the facts are such that no answer is certain."""
        rules = rules or self.rules
        if rules not in self.rule_sets:
            raise UsageError(f"The {rules} rules don't apply to these tasks. Only {self.rule_sets[0]} rules do")
        if self.attempt.status == "error" or self.facts is None:
            verdict = Verdict.error(rules, self.attempt.detail)
        elif rules == "paper":
            verdict = judge_as_paper(self.attempt, self.facts, self.base)
        else:
            verdict = judge(self.attempt, self._outcomes(self.facts), self.facts["patient"], self._terms())
        return verdict if rules == self.rules else replace(verdict, regraded=True)

    def compare_writes(self, rules: str) -> Comparison:
        facts = self.facts or {}
        if rules == "paper":  # It compares spellings, and may call for another order than the clinical rules do.
            alone = [Pairing(None, each) for each in counted_writes(self.attempt)]
            return Comparison(OrderContext(facts["patient"], self.attempt.task.now), alone)
        return compare(self.attempt, self._outcomes(facts), facts["patient"], self._terms())

    def _outcomes(self, facts: Facts) -> list[Outcome]:
        if not self.outcomes:
            task = self.attempt.task
            chart = Chart(task.now, facts["patient"], facts["records"])
            self.outcomes[:] = self.families[task.family].expect(task, chart)
        return self.outcomes

    def _terms(self) -> Terms:
        return terms_of(self.attempt.task, self.version, partial=self.partial, families=self.families)

    def idle(self) -> Self:
        return replace(self, attempt=Attempt(self.attempt.task, "completed", [Said("FINISH([])"), Finish("[]")]))

    def to_json(self) -> dict[str, Any]:
        task, status, log, detail = self.attempt
        saved = _Saved(
            status=status,
            detail=detail,
            log=[each for each in log if not isinstance(each, Exchange)],  # No rule reads a page, and they are large.
            rules=self.rules,
            rule_sets=list(self.rule_sets),
            partial=self.partial,
            base=self.base,
            named_suite=self.named_suite or msgspec.UNSET,
            suite_version=self.version,
        )
        return {"format": EVIDENCE_FORMAT, "task": task.to_json(), **msgspec.to_builtins(saved), "facts": self.facts}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        if data["format"] != EVIDENCE_FORMAT:
            raise UsageError(f"This episode was saved in format {data['format']}, which this release lacks. Upgrade it")
        if (version := data.get("suite_version", 1)) > _NEWEST_RULES:
            raise UsageError(f"This episode is of version {version} of its suite, which this release lacks. Upgrade it")
        saved = msgspec.convert(data, _Saved)
        attempt = Attempt(Task.from_json(data["task"]), saved.status, saved.log, saved.detail)
        return cls(attempt, data["facts"], saved.rules, tuple(saved.rule_sets), saved.partial, saved.base, version)
