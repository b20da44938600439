"""One task in the making: a hospital with its patients. A family's `build` fills it in."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime, timedelta
from typing import Self

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.people import Gender, Person, Pool, draw_person
from medagentbench.fhir.resource import Resource
from medagentbench.tasks.authoring.workflow import background, resources
from medagentbench.tasks.authoring.workflow.background import Problem
from medagentbench.tasks.authoring.workflow.chart import Chart
from medagentbench.tasks.authoring.workflow.facts import LONG_AGO, Registered
from medagentbench.tasks.authoring.workflow.filling import fill
from medagentbench.tasks.authoring.workflow.hospital import Entry, Hospital
from medagentbench.tasks.authoring.workflow.view import View
from medagentbench.tasks.authoring.workflow.wording import Wordings, listed

_MRNS = {"frozen": (100_000, 299_999), "train": (300_000, 999_999)}


class Case(Hospital):
    def __init__(
        self, task_id: str, level: int, branch: str, pool: Pool, splits_wordings: bool, avoided: Collection[object]
    ) -> None:
        super().__init__(task_id, level, branch, pool, splits_wordings)
        self.charts: dict[str, Chart] = {}
        self.listed: list[Chart] = []  # Those whom the request is about at any time, in the order of their ids.
        self._avoided = avoided
        self._stays: dict[str, tuple[str, Resource]] = {}
        self._causes: dict[str, Problem] = {}

    def admit(
        self,
        unit: str | None = None,
        *,
        reason: str | None = None,
        admitted: datetime | None = None,
        ages: tuple[int, int] = (35, 89),
        gender: Gender | None = None,
        listed: bool = True,
    ) -> Chart:
        """An inpatient: by default on the first of `units`, since two or three days, for a reason of no account."""
        rng = self.rng
        cause = (
            None if reason else rng.choice([each for each in background.ADMISSIONS if each.tag not in self._avoided])
        )
        admitted = admitted or self.now - timedelta(minutes=rng.integer(50 * 60, 70 * 60))
        person = self._draw_person(ages, gender)
        chart = Chart(self, person, unit or self.units[0], admitted, cause.name if cause else str(reason))
        if cause:
            self._causes[chart.id] = cause
        subject = chart.subject | {"display": person.name}
        stay = resources.encounter(subject, chart.unit, admitted, chart.reason)
        self._stays[chart.id] = chart.record("Encounter", stay, admitted), stay
        return self._register(chart, listed)

    def outpatient(
        self,
        unit: str = "Clinic",
        *,
        ages: tuple[int, int] = (30, 85),
        gender: Gender | None = None,
        listed: bool = True,
    ) -> Chart:
        return self._register(Chart(self, self._draw_person(ages, gender), unit, None, ""), listed)

    def transfer(self, chart: Chart, unit: str, time: datetime, text: str, listed: bool = True) -> None:
        """Move an inpatient, with a note. From `time` on, the request is about the patient or not, as `listed` says."""
        reference, stay = self._stays[chart.id]
        moved = stay | {"location": [{"location": {"reference": f"Location/{unit}"}}]}
        head = {"resourceType": "Encounter", "id": reference.partition("/")[2]}
        self.file(Entry(time, head | moved, ()))
        registered = Registered(chart.person.name, chart.age, chart.person.gender, unit, listed)
        chart.record(
            "DocumentReference", resources.document(chart.subject, "Transfer note", time, text), time, registered
        )
        if listed and chart not in self.listed:
            self.listed = sorted([*self.listed, chart], key=lambda each: each.id)

    def write_request(self, by_level: Mapping[int, Wordings], **fields: object) -> None:
        """In this level's wordings, or the nearest below. {who} names those listed, and {end} is a time of day."""
        wordings = by_level[max(level for level in by_level if level <= self.level)]
        who = listed([f"{chart.person.name} (id {chart.id})" for chart in self.listed])
        self.request = self.say(wordings, **({"who": who, "end": f"{self.end:%H:%M}"} | fields))

    def foresee(self, chart: Chart, time: datetime) -> View:
        """For `build`: what has been filed so far, as it will stand at `time` if the agent does nothing."""
        params = {"level": self.level, "end": self.end.isoformat()}
        view = View(Task(self.id, "", "", self.now, params=params), chart.id)
        view.now = time
        for entry in sorted([*self.entries, *chart.mentioned()], key=lambda entry: entry.time):
            for fact in entry.facts if entry.time <= time else ():
                if fact.patient in ("", chart.id) and fact.origin != "hidden":
                    view.add(fact)
        return view

    def complete(self) -> None:
        """The kit calls this after `build`."""
        for chart in self.charts.values():
            fill(chart, self._avoided, self._causes.get(chart.id))
        for unit in dict.fromkeys(chart.unit for chart in self.charts.values() if chart.admitted):
            self.file(Entry(LONG_AGO, {"resourceType": "Location", "id": unit, "name": unit}, ()))
        if self.level >= 2:
            self.add_general_policies()
        self.entries.sort(key=lambda entry: entry.time)

    def continued(self, file: Callable[[Entry], None]) -> Self:
        live = super().continued(file)
        live.charts = {patient: chart.continued(live) for patient, chart in self.charts.items()}
        live.listed = [live.charts[chart.id] for chart in self.listed]
        return live

    def _draw_person(self, ages: tuple[int, int], gender: Gender | None) -> Person:
        mrn = f"M{self.new_number(*_MRNS[self.pool])}"
        drawn = draw_person(self.rng, mrn, self.now, self.pool, ages, gender)
        return Person(mrn, drawn.given, self.new_family_name(), drawn.gender, drawn.birth_date)

    def _register(self, chart: Chart, listed: bool) -> Chart:
        person = chart.person
        self.charts[chart.id] = chart
        if listed:
            self.listed = sorted([*self.listed, chart], key=lambda each: each.id)
        registered = Registered(person.name, chart.age, person.gender, chart.unit, listed, patient=chart.id)
        self.file(
            Entry(LONG_AGO, {"resourceType": "Patient", "id": chart.id, **resources.patient(person)}, [registered])
        )
        return chart
