"""A blood pressure reading to record, as the catalogue's text or as R4's two components."""

from dataclasses import dataclass
from typing import ClassVar

from medagentbench.core.actions import Method
from medagentbench.fhir.clock import parse_instant
from medagentbench.fhir.resource import Resource
from medagentbench.grading.orders.fields import (
    CATEGORY_SYSTEMS,
    LOINC,
    PRESSURE_READING,
    R4_CATEGORY,
    Faults,
    OrderContext,
    amount_in,
    shared_faults,
    wrong,
)
from medagentbench.grading.orders.review import certain_faults
from medagentbench.grading.values import folded

_COMPONENT_CODES = {"8480-6": "systolic", "271649006": "systolic", "8462-4": "diastolic", "271650006": "diastolic"}
_PRESSURE_CODES = {"85354-9", "55284-4", "35094-2", "18684-1", "75367002", *_COMPONENT_CODES}


@dataclass(frozen=True)
class BloodPressure:
    code: str
    systolic: int
    diastolic: int
    method: ClassVar[Method] = "POST"
    resource_type: ClassVar[str] = "Observation"

    def __str__(self) -> str:
        return f"a blood pressure of {self._reading}"

    @property
    def _reading(self) -> str:
        return f"{self.systolic}/{self.diastolic} mmHg"

    def example(self, context: OrderContext) -> Resource:
        return {
            "resourceType": self.resource_type,
            "status": "final",
            "category": [{"coding": [{"system": R4_CATEGORY, "code": "vital-signs", "display": "Vital Signs"}]}],
            "code": {"text": self.code},
            "subject": context.subject,
            "effectiveDateTime": context.now.isoformat(),
            "valueString": self._reading,
        }

    def faults(self, resource: Resource, context: OrderContext) -> Faults:
        yield from shared_faults(resource, context, {"status": "final"})
        yield from certain_faults(resource, context.told)
        codings = [coding for category in resource.get("category", ()) for coding in category.get("coding", ())]
        if {each.get("code") for each in codings if each.get("system") in CATEGORY_SYSTEMS} != {"vital-signs"}:
            yield wrong("category", "vital-signs", resource.get("category"))
        if not self._is_named_by(resource.get("code", {})):
            yield wrong("code", self.code, resource.get("code"))
        period = resource.get("effectivePeriod", {})
        taken = resource.get("effectiveDateTime") or resource.get("effectiveInstant") or period.get("start")
        if any(parse_instant(each) != context.now for each in (taken, period.get("end", taken))):
            yield wrong("time", context.now.isoformat(), period or taken)
        yield from self._value_faults(resource.get("valueString"), resource.get("component", []))

    def _is_named_by(self, concept: Resource) -> bool:
        codings = concept.get("coding", ())
        ours: list[Resource] = []
        others: list[Resource] = []
        for coding in codings:
            if "code" in coding:
                (ours if folded(coding["code"]) == folded(self.code) else others).append(coding)
        systems = {None, LOINC, *(each.get("system") for each in ours)}
        is_named = bool(ours) or folded(concept.get("text", "")) == folded(self.code)
        return is_named and all(each["code"] in _PRESSURE_CODES for each in others if each.get("system") in systems)

    def _value_faults(self, text: str | None, components: list[Resource]) -> Faults:
        if text is not None or not components:
            match = PRESSURE_READING.fullmatch(folded(text or ""))
            if not match or (int(match[1]), int(match[2])) != (self.systolic, self.diastolic):
                yield wrong("value", self._reading, text)
        given = []
        for component in components:
            amount = amount_in(component.get("valueQuantity"))
            given.append((_phase_of(component.get("code", {})), amount and amount.to("mmHg")))
        expected = {("systolic", self.systolic), ("diastolic", self.diastolic)}
        if components and (len(given) != len(expected) or set(given) != expected):
            yield wrong("value", self._reading, given)


def _phase_of(concept: Resource) -> str | None:
    codings = concept.get("coding", ())
    phases = {_COMPONENT_CODES.get(each.get("code")) for each in codings if each.get("system") == LOINC}
    phases |= {_COMPONENT_CODES[each["code"]] for each in codings if each.get("code") in _COMPONENT_CODES}
    phases |= {phase for phase in ("systolic", "diastolic") if phase in concept.get("text", "").lower()}
    return phases.pop() if len(phases) == 1 else None
