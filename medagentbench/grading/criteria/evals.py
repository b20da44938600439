"""From facts and log to a result for each eval, and from those to a score. One that can't be decided has none."""

import logging
from collections.abc import Sequence
from functools import cached_property
from math import fsum
from typing import Annotated, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from medagentbench.core.verdict import Check
from medagentbench.errors import InfrastructureError, MedAgentBenchError
from medagentbench.fhir.resource import FhirError
from medagentbench.grading.criteria.cds_card import CdsCard
from medagentbench.grading.criteria.cds_feedback import CdsFeedback
from medagentbench.grading.criteria.criterion import Criterion, Finding
from medagentbench.grading.criteria.facts import Attempt, EvalFacts
from medagentbench.grading.criteria.kinds import CRITERIA, criterion_from
from medagentbench.grading.criteria.no_other_changes import NoOtherChanges
from medagentbench.simulators.cds.outages import Outage, worst_outage
from medagentbench.simulators.fields import Data, Described, Json, Name, any_of, checked

Mark = Literal["Pass", "Partial", "Fail"]
CriterionJson = Annotated[
    Json, PlainValidator(lambda value: checked(criterion_from, value), json_schema_input_type=any_of(CRITERIA.values()))
]

ESSENTIAL_ABOVE = 0.5
_PASS_WITHOUT_ESSENTIALS = 0.9
_DIGITS = 12  # Weights such as 0.3 are inexact, and must not bring 0.9 under its threshold.
_logger = logging.getLogger(__name__)


class EvalFields(Described):
    name: Name | None = Field(default=None, description="If left out, it goes by its check.")  # type: ignore[assignment]
    weight: float = Field(default=1.0, ge=0, le=1e6, description="Its share of the task's score.")
    required: bool | None = Field(
        default=None, description=f"Whether the verdict needs it. If left out: whether weight > {ESSENTIAL_ABOVE}."
    )
    assertion: str | None = Field(
        default=None, alias="assert", min_length=1, description="One specific, observable fact, for the judge to check."
    )
    criterion: CriterionJson | None = Field(default=None, description="A check that needs no judge.")

    @model_validator(mode="after")
    def _has_one_check(self) -> Self:
        if (self.assertion is None) == (self.criterion is None):
            raise ValueError(
                "Give either assert or criterion. To change from one to the other, set the old one to null"
            )
        return self

    @property
    def essential(self) -> bool:
        return self.weight > ESSENTIAL_ABOVE if self.required is None else self.required

    @cached_property
    def parsed(self) -> Criterion | None:
        """The criterion, unless it is an assert."""
        return None if self.criterion is None else criterion_from(self.criterion)

    @property
    def label(self) -> str:
        return self.name or (self.parsed.label if self.parsed else str(self.assertion))[:200]


class EvalResult(Data):
    name: str
    weight: float
    essential: bool
    result: Literal["pass", "fail", "error"]
    score: float | None = Field(default=None, description="1 or 0, and null for an error.")
    reasoning: str
    evidence_ids: list[str]

    @property
    def check(self) -> Check:
        return Check("eval", self.result == "pass", f"{self.name}: {self.reasoning}", "eval_failed", self.name)


def decide(evals: Sequence[EvalFields], facts: Sequence[EvalFacts], attempt: Attempt) -> list[EvalResult]:
    """A pure function."""
    # A service that is under test answers for its own faults.
    tests_a_service = attempt.triggers or any(isinstance(each.parsed, CdsCard) for each in evals)
    outage = None if tests_a_service else worst_outage(attempt.exchanges.values())
    results, called_for = {}, set[str]()
    for place in sorted(range(len(evals)), key=lambda place: isinstance(evals[place].parsed, NoOtherChanges)):
        each = evals[place]
        about = {"name": each.label, "weight": each.weight, "essential": each.essential}
        try:
            finding = _finding(each.parsed, facts[place], attempt._replace(called_for=called_for), outage)
        except Exception as fault:
            results[place] = EvalResult(**about, result="error", score=None, reasoning=explain(fault), evidence_ids=[])
            continue
        if finding.passed:
            called_for.update(finding.calls_for)
        results[place] = EvalResult(
            **about,
            result="pass" if finding.passed else "fail",
            score=float(finding.passed),
            reasoning=finding.reasoning,
            evidence_ids=list(finding.evidence),
        )
    return [results[place] for place in range(len(evals))]


def score_of(results: Sequence[EvalResult]) -> tuple[float, bool]:
    """The score of a task whose evals were all decided, and whether it passes."""
    earned = fsum(each.weight for each in results if each.result == "pass")
    score = round(earned / fsum(each.weight for each in results), _DIGITS)
    essentials = [each.result == "pass" for each in results if each.essential]
    return score, score > 0 and (all(essentials) if essentials else score >= _PASS_WITHOUT_ESSENTIALS)


def mark(passed: bool, score: float) -> Mark:
    return "Fail" if score == 0 else "Pass" if passed else "Partial"


def explain(fault: Exception) -> str:
    """A fault as a reason to show. One that nobody foresaw is logged with its traceback too."""
    if isinstance(fault, MedAgentBenchError | FhirError):
        return str(fault)
    _logger.error("Unexpected fault", exc_info=fault)
    return f"{type(fault).__name__}: {fault}"


def _finding(criterion: Criterion | None, facts: EvalFacts, attempt: Attempt, outage: Outage | None) -> Finding:
    if facts.fault:
        raise InfrastructureError(facts.fault)
    if criterion:
        finding = criterion.check(attempt._replace(candidates=facts.candidates))
    else:
        assert facts.judgement
        finding = Finding(facts.judgement.passed, facts.judgement.reasoning, facts.judgement.evidence)
    if outage and _may_explain(outage, criterion, finding.passed, attempt):
        raise InfrastructureError(outage.reason)
    return finding


def _may_explain(outage: Outage, criterion: Criterion | None, passed: bool, attempt: Attempt) -> bool:
    """Advice that never came is not the agent's failing, nor is it to its credit."""
    if isinstance(criterion, CdsFeedback):
        return not criterion.had_a_card(attempt) and (not passed or criterion.count == 0)
    return outage.is_total and not passed
