"""What the families that turn on one lab test have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, ClassVar, NamedTuple, TypeVar

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.protocol import Ehr
from medagentbench.errors import EhrError
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.fhir.units import Amount, lab_factor
from medagentbench.grading.answers import Number, Remarks
from medagentbench.grading.forms import Form, Quantity
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import Absent
from medagentbench.tasks.authoring.chart import Chart, Result, quantity_of
from medagentbench.tasks.authoring.family import Family, Figure
from medagentbench.tasks.authoring.reading import Reading, read_all, search

NONE = -1
MAGNESIUM_FACTORS = "mmol/L by 2.43 and mEq/L by 1.215"
_LATELY = timedelta(days=7)


class Analyte(NamedTuple):
    name: str
    series: str
    decimals: int
    """How many a chart gives, in the usual unit."""
    codes: Sequence[str]
    """What generated charts may store it under."""
    units: Sequence[str]
    """The usual unit, then others that generated charts use."""


MAGNESIUM = Analyte("magnesium", "MG", 1, ("MG", "MAG", "19123-9"), ("mg/dL", "mmol/L", "mEq/L"))
GLUCOSE = Analyte("glucose", "GLU", 0, ("GLU", "POCGLU", "2339-0"), ("mg/dL", "mmol/L"))
POTASSIUM = Analyte("potassium", "K", 1, ("K", "POT", "2823-3"), ("mmol/L", "mEq/L"))
HBA1C = Analyte("HbA1c", "A1C", 1, ("A1C", "HBA1C", "4548-4"), ("%",))


class LabParams(Struct, frozen=True):
    code: str
    unit: str

    @property
    def window(self) -> timedelta | None:
        """How old a result may be, if only recent ones count."""
        return None


class RecentLabParams(LabParams, frozen=True):
    hours: Figure = 24

    @property
    def window(self) -> timedelta:
        return timedelta(hours=self.hours)


P = TypeVar("P", bound=LabParams)
T = TypeVar("T")


@dataclass(frozen=True)
class _RemarksOnBound(Remarks):
    """The level is only a bound, so the bare number is a false answer."""

    comparator: str = ""

    @property
    def example(self) -> list[Any]:
        return [f"{self.comparator}{self.level.value:g}"]

    def accepts(self, answer: list[Any], task: Task) -> bool:
        return not self.level.accepts(answer, task) and super().accepts(answer, task)


class Level(NamedTuple):
    """A result in the task's unit."""

    result: Result
    as_stored: Amount
    number: Number
    """How an answer may quote it."""
    roundings: Sequence[float] = ()
    """If it was converted, what a chart would round it to."""

    @property
    def answer(self) -> Number:
        """For a task that asks for the value. Raises `EhrError` if the result is only a bound."""
        return replace(self.number, value=self.result.value)

    def mentioned_in(self, remarks: Remarks) -> Remarks:
        """The remarks, which may now quote this level and its time."""
        remarks = replace(remarks, level=self.number, moments=[*remarks.moments, self.result.time])
        if self.result.comparator:
            return _RemarksOnBound(**vars(remarks), comparator=self.result.comparator)
        return remarks

    def decisions(self, rule: Callable[[float], T]) -> list[T]:
        """What the rule makes of it, rounded or not."""
        return list(dict.fromkeys([self.result.decide(rule), *map(rule, self.roundings)]))


class LabFamily(Family[P]):
    analyte: ClassVar[Analyte]

    def since(self, task: Task) -> datetime | None:
        window = self.params(task).window
        return None if window is None else task.now - window

    def deciding(self, task: Task, chart: Chart) -> list[Result]:
        return chart.latest(self.params(task).code, self.since(task))

    def levels(self, task: Task, chart: Chart) -> list[Level]:
        return [self._level(result, self.params(task).unit) for result in self.deciding(task, chart)]

    def _level(self, result: Result, unit: str) -> Level:
        name, decimals = self.analyte.name, self.analyte.decimals
        stored_in = (result.unit or unit, quantity_of(result.record).get("code", result.unit))
        factor = next(filter(None, (lab_factor(name, each, unit) for each in stored_in)), None)
        if factor is None:
            raise EhrError(f"{reference_to(result.record)} is in {result.unit}, which can't be converted to {unit}")
        as_stored = Amount(result.number, result.unit)
        number = round(result.number * factor, 9)
        converted = result._replace(number=number, unit=unit)
        units = [unit, *(each for each in self.analyte.units if lab_factor(name, each, unit) == 1)]
        if factor == 1:
            return Level(converted, as_stored, Number(result.number, units))
        tolerance = max(number / 100, 0.5 / 10**decimals)
        roundings = [] if result.comparator else [round(number, decimals), round(number, decimals + 1)]
        return Level(converted, as_stored, Number(number, units, tolerance), roundings)

    def report_latest(self, task: Task, chart: Chart) -> list[Outcome]:
        """The rule of a family that asks only for the latest level, or -1."""
        found = [Outcome("found", [level.result.read], answer=level.answer) for level in self.levels(task, chart)]
        return found or [Outcome("none", [self.none(task, chart)], answer=Number(NONE))]

    def none(self, task: Task, chart: Chart) -> Absent:
        return chart.no_result(self.params(task).code, self.since(task))

    def quantity(self, task: Task) -> Quantity:
        return Quantity(self.params(task).unit, [self.analyte.name, self.analyte.series])

    def answer_forms(self, task: Task) -> Sequence[Form]:
        return [self.quantity(task)]

    def codes(self, task: Task) -> list[str]:
        return [self.params(task).code]

    def default_search(self, task: Task, patient_id: str | None) -> str:
        return search("Observation", ("patient", patient_id), ("code", self.params(task).code))

    def search_from(self, start: datetime, task: Task, patient_id: str | None) -> str:
        return f"{self.default_search(task, patient_id)}&date=ge{start.isoformat().replace('+', '%2B')}"

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [f"{self.default_search(task, patient_id)}&_count=5000"]

    async def gather_fewer(self, task: Task, patient_id: str | None, ehr: Ehr) -> list[Resource]:
        """A series holds years of results, and the last few days mostly decide."""
        start = self.since(task) or task.now - _LATELY
        recent = await ehr.find(f"{self.search_from(start, task, patient_id)}&_count=5000")
        deciding = self.deciding(task, Chart(task.now, {}, recent))
        return recent if deciding and deciding[-1].time >= start else await self.gather(task, patient_id, ehr)

    def keep(self, task: Task, records: list[Resource]) -> list[Resource]:
        # With no deciding result, one other shows how this chart codes the test.
        return [result.record for result in self.deciding(task, Chart(task.now, {}, records))] or records[:1]

    def read_chart(self, task: Task, patient_id: str | None) -> Reading:
        code = self.params(task).code
        newest_first = f"{self.default_search(task, patient_id)}&_sort=-date&_count=5"
        return read_all(newest_first, enough=lambda records: Chart(task.now, {}, records).results(code))
