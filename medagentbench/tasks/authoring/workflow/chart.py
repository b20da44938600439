"""One patient's chart. Each method files a record and the facts that it shows, and returns the record's reference.

A record whose time is after the task's start arrives when the clock gets there.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from datetime import datetime, timedelta
from typing import Self

from msgspec.structs import replace

from medagentbench.ehr.synthetic.people import Person
from medagentbench.fhir.resource import Resource
from medagentbench.simulators.staff.directory import Answer
from medagentbench.tasks.authoring.workflow import resources
from medagentbench.tasks.authoring.workflow.catalogue import Analyte, Drug, Service, concept_of
from medagentbench.tasks.authoring.workflow.facts import (
    Dose,
    DrugOrder,
    Fact,
    LabResult,
    Origin,
    Retracted,
    ServiceOrder,
    Stopped,
)
from medagentbench.tasks.authoring.workflow.hospital import Entry, Hospital
from medagentbench.tasks.authoring.workflow.routine_notes import INPATIENT, OUTPATIENT
from medagentbench.tasks.authoring.workflow.wording import Wordings

_PRONOUNS = {
    "female": {"he": "she", "He": "She", "him": "her", "his": "her", "His": "Her", "Title": "Ms.", "sex": "woman"},
    "male": {"he": "he", "He": "He", "him": "him", "his": "his", "His": "His", "Title": "Mr.", "sex": "man"},
}


class Chart:
    def __init__(self, hospital: Hospital, person: Person, unit: str, admitted: datetime | None, reason: str) -> None:
        self.hospital, self.person, self.unit, self.admitted, self.reason = hospital, person, unit, admitted, reason
        self.id = person.mrn
        self.age = person.age_on(hospital.now.date())
        self.subject: Resource = {"reference": f"Patient/{self.id}"}
        self.problems: list[str] = []
        self.diagnosed: dict[str, datetime] = {}  # When each of `problems` was recorded.
        self.prose: list[str] = [reason]  # What the family has written, which routine notes must not contradict.
        self.last_values: dict[Analyte, float] = {}
        self.mentions: defaultdict[str, list[tuple[str, Sequence[Fact]]]] = defaultdict(list)
        self.note_times = self._draw_note_times()
        """When each routine note was written, by the name that `mention` takes."""
        self.draw_times = self._draw_lab_times()
        """When routine blood was drawn, oldest first: each morning of a stay, or before each visit."""
        self._fields = _PRONOUNS[person.gender] | {"age": self.age, "family": person.family, "name": person.name}
        self._records: dict[str, Resource] = {}  # The version that was filed last.

    def say(self, wordings: Wordings, **fields: object) -> str:
        """As `Case.say`, with {he}, {He}, {him}, {his}, {His}, {Title}, {family}, {name}, {age} and {sex} too."""
        return self.hospital.say(wordings, **(self._fields | fields))

    def mention(self, note: str, text: str, *facts: Fact) -> None:
        """Put a passage among the everyday sentences of a routine note, which is one of `note_times`."""
        if note not in self.note_times:
            raise ValueError(f"This patient has no {note!r} note, only {', '.join(self.note_times)}")
        self.mentions[note].append((text, facts))
        self.prose.append(text)

    def note(self, kind: str, time: datetime, text: str, *facts: Fact) -> str:
        """A note of its own. Give patients for whom it decides nothing such notes too, or it will stand out."""
        self.prose.append(text)
        document = resources.document(self.subject, kind, time, text)
        return self.record("DocumentReference", document, time, *facts, origin="note")

    def report(self, study: str, time: datetime, conclusion: str, *facts: Fact, status: str = "final") -> str:
        self.prose.append(conclusion)
        fields = {
            "status": status,
            "code": {"text": study},
            "subject": self.subject,
            "effectiveDateTime": time.isoformat(),
            "conclusion": conclusion,
        }
        return self.record("DiagnosticReport", fields, time, *facts, origin="note")

    def result(
        self,
        analyte: Analyte,
        value: float,
        drawn: datetime,
        *facts: Fact,
        reported: datetime | None = None,
        comment: str | None = None,
        code: str | None = None,
    ) -> str:
        """It also files a `LabResult`. `code` is another of the analyte's codes than the usual one."""
        self.last_values[analyte] = value = round(value, analyte.decimals)
        fields = resources.observation(self.subject, analyte, code or analyte.codes[0], value, drawn)
        if comment:
            fields["note"] = [{"text": comment}]
        if (reported or drawn) > self.hospital.now:  # Deadlines run from then, and a table doesn't show `meta`.
            fields["issued"] = (reported or drawn).isoformat()
        return self.record("Observation", fields, reported or drawn, LabResult(analyte.name, value, drawn), *facts)

    def order(
        self,
        drug: Drug,
        dose: float | None,
        route: str,
        time: datetime,
        *facts: Fact,
        per_day: float | None = None,
        rate: float | None = None,
        as_needed: bool = False,
        end: datetime | None = None,
        status: str = "active",
        name: str | None = None,
    ) -> str:
        """It also files a `DrugOrder`. `name` is one of the drug's aliases, to show in place of its name."""
        reference = self._new_reference("MedicationRequest")
        fields = self.order_fields(drug, dose, route, time, per_day, rate, as_needed, end, status, name)
        order = DrugOrder(reference, drug.code, route, time, dose, rate, per_day, as_needed, end, status, drug.unit)
        return self._file(reference, fields, time, (order, *facts))

    def order_fields(
        self,
        drug: Drug,
        dose: float | None,
        route: str,
        time: datetime,
        per_day: float | None = None,
        rate: float | None = None,
        as_needed: bool = False,
        end: datetime | None = None,
        status: str = "active",
        name: str | None = None,
    ) -> Resource:
        return {
            "status": status,
            "intent": "order",
            "medicationCodeableConcept": concept_of(drug, name),
            "subject": self.subject,
            "authoredOn": time.isoformat(),
            "dosageInstruction": [resources.dosage(drug, dose, route, rate, per_day, as_needed, None, end)],
        }

    def service(
        self, service: Service, time: datetime, *facts: Fact, at: datetime | None = None, status: str = "active"
    ) -> str:
        """A request that someone else made at `time`. It also files a `ServiceOrder`, and brings no result itself."""
        reference = self._new_reference("ServiceRequest")
        fields = {
            "status": status,
            "intent": "order",
            "code": concept_of(service),
            "subject": self.subject,
            **({"occurrenceDateTime": at.isoformat()} if at else {}),
            "authoredOn": time.isoformat(),
        }
        measures = tuple(analyte.name for analyte in service.measures)
        order = ServiceOrder(reference, service.code, at or time, measures, status=status)
        return self._file(reference, fields, time, (order, *facts))

    def stop(self, reference: str, time: datetime, *facts: Fact) -> None:
        """Someone else stops what `order` or `service` filed. It also files a `Stopped`."""
        fields = self._records[reference]
        is_drug = "medicationCodeableConcept" in fields
        code = fields["medicationCodeableConcept" if is_drug else "code"]["coding"][0]["code"]
        status = "stopped" if is_drug else "revoked"
        self.revise(reference, time, {"status": status}, Stopped(reference, code, time), *facts)

    def revise(self, reference: str, time: datetime, changes: Resource, *facts: Fact, retracts: bool = False) -> None:
        """A new version of a record, whose `facts` are shown only by a read from `time` on. None removes a field.

        With `retracts` it also files a `Retracted`, and the facts of the earlier versions leave the view.
        File a record's versions in the order of their times.
        """
        last = self._records[reference]
        if time < datetime.fromisoformat(last["meta"]["lastUpdated"]):
            raise ValueError(f"{reference} can't be revised at {time}, before its last version")
        meta = {"versionId": str(int(last["meta"].get("versionId", 1)) + 1), "lastUpdated": time.isoformat()}
        fields = {name: value for name, value in (last | changes | {"meta": meta}).items() if value is not None}
        origin: Origin = "note" if reference.startswith(("DocumentReference", "DiagnosticReport")) else "record"
        self._file(reference, fields, time, (Retracted(reference), *facts) if retracts else facts, origin)

    def correct(
        self, reference: str, time: datetime, analyte: Analyte, value: float, *facts: Fact, comment: str | None = None
    ) -> None:
        """A result gets another value. Its new `LabResult` takes the place of all the facts filed with the old."""
        last, value = self._records[reference], round(value, analyte.decimals)
        drawn = datetime.fromisoformat(last["effectiveDateTime"])
        if self.last_values.get(analyte) == last["valueQuantity"]["value"]:
            self.last_values[analyte] = value
        changes = {
            "status": "corrected",
            "issued": time.isoformat(),
            "valueQuantity": resources.quantity(value, analyte.unit),
            "note": [{"text": comment}] if comment else None,
        }
        self.revise(reference, time, changes, LabResult(analyte.name, value, drawn), *facts, retracts=True)

    def retract(self, reference: str, time: datetime, *facts: Fact, comment: str | None = None) -> None:
        """A record of any type is marked as entered in error, and its facts leave the view."""
        changes = resources.entered_in_error(self._records[reference], time, comment)
        self.revise(reference, time, changes, *facts, retracts=True)

    def addend(self, reference: str, time: datetime, text: str, *facts: Fact, retracts: bool = False) -> None:
        """A dated addendum at the end of a `note` or a `report`."""
        self.prose.append(text)
        changes = resources.addendum(self._records[reference], time, text)
        self.revise(reference, time, changes, *facts, retracts=retracts)

    def dose(
        self, drug: Drug, amount: float, route: str, time: datetime, *facts: Fact, not_given: str | None = None
    ) -> str:
        """An entry in the administration record. It also files a `Dose`. `not_given` is the reason, if it wasn't."""
        fields = self.dose_fields(drug, amount, route, time, not_given)
        return self.record(
            "MedicationAdministration", fields, time, Dose(drug.code, amount, route, not not_given), *facts
        )

    def dose_fields(
        self, drug: Drug, amount: float, route: str, time: datetime, not_given: str | None = None
    ) -> Resource:
        return {
            "status": "not-done" if not_given else "completed",
            **({"statusReason": [{"text": not_given}]} if not_given else {}),
            "medicationCodeableConcept": concept_of(drug),
            "subject": self.subject,
            "effectiveDateTime": time.isoformat(),
            "dosage": {"route": {"text": route}, "dose": resources.quantity(amount, drug.unit)},
        }

    def condition(
        self, name: str, icd_10: str, *facts: Fact, status: str = "active", time: datetime | None = None
    ) -> str:
        time = time or self._years_ago()
        if status == "active" and time <= self.hospital.now and name.casefold() != self.reason.casefold():
            self.problems.append(name)
            self.diagnosed[name] = time
        self.prose.append(name)
        return self.record("Condition", resources.condition(self.subject, name, icd_10, status, time), time, *facts)

    def allergy(self, substance: str, reaction: str, *facts: Fact, status: str = "active") -> str:
        time = self._years_ago()
        fields = resources.allergy(self.subject, substance, reaction, status, time)
        return self.record("AllergyIntolerance", fields, time, *facts)

    def record(
        self, resource_type: str, fields: Resource, time: datetime, *facts: Fact, origin: Origin = "record"
    ) -> str:
        """Any other record. `fields` is all of it but its type and id, and should name `chart.subject`."""
        return self._file(self._new_reference(resource_type), fields, time, facts, origin)

    def answer(self, topic: str, text: str, *facts: Fact, since: datetime | None = None) -> None:
        """What those who can answer a topic say when paged about this patient. The rule gets it by `View.ask`."""
        hospital = self.hospital
        since = since or hospital.now
        self.prose.append(text)
        hospital.answers.append(answer := Answer(f"answer {hospital.new_number()}", self.id, topic, text, since))
        hospital.file(Entry(since, None, self._placed(facts, since, (answer.id,), "answer"), announced=False))

    def hide(self, *facts: Fact) -> None:
        """Facts for the patient model alone, such as how strongly a drug acts. No rule and no agent sees them."""
        self.hospital.tell(*self._placed(facts, self.hospital.now, (), "hidden"))

    def tell(self, *facts: Fact, time: datetime | None = None, origin: Origin = "record") -> None:
        """Facts that the agent needs no record for, as the request or a tool's reply has stated them."""
        time = time or self.hospital.now
        self.hospital.file(Entry(time, None, self._placed(facts, time, (), origin), announced=False))

    def mentioned(self) -> list[Entry]:
        """The facts of `mention`, which are filed only after `build`, and so have no source yet."""
        return [
            Entry(self.note_times[note], None, self._placed(facts, self.note_times[note], (), "note"))
            for note, passages in self.mentions.items()
            for _, facts in passages
        ]

    def continued(self, hospital: Hospital) -> Self:
        live = copy(self)
        live.hospital, live.last_values, live._records = hospital, dict(self.last_values), dict(self._records)
        live.problems, live.diagnosed, live.prose = list(self.problems), dict(self.diagnosed), []
        return live

    def _new_reference(self, resource_type: str) -> str:
        return f"{resource_type}/{self.hospital.new_number()}"

    def _file(
        self, reference: str, fields: Resource, time: datetime, facts: Collection[Fact], origin: Origin = "record"
    ) -> str:
        resource_type, _, resource_id = reference.partition("/")
        self._records[reference] = resource = {
            "resourceType": resource_type,
            "id": resource_id,
            "meta": {"lastUpdated": time.isoformat()},
            **fields,
        }
        self.hospital.file(Entry(time, resource, self._placed(facts, time, (reference,), origin) if facts else ()))
        return reference

    def _placed(self, facts: Collection[Fact], time: datetime, sources: tuple[str, ...], origin: Origin) -> list[Fact]:
        return [
            replace(fact, patient=self.id, time=time, sources=(*sources, *fact.sources), origin=origin)
            for fact in facts
        ]

    def _years_ago(self) -> datetime:
        return self.hospital.now - timedelta(days=self.hospital.rng.integer(200, 3000))

    def _draw_note_times(self) -> dict[str, datetime]:
        now, rng = self.hospital.now, self.hospital.rng
        if self.admitted is None:
            return {
                name: self.hospital.at(rng.integer(9, 15), day=-int(note.hours_ago / 24 * rng.uniform(0.8, 1.3)))
                for name, note in OUTPATIENT.items()
            }
        times = {
            name: now - timedelta(hours=note.hours_ago, minutes=rng.integer(0, 25)) for name, note in INPATIENT.items()
        }
        first = min(self.admitted + timedelta(minutes=rng.integer(20, 50)), now)
        return {"admission": first} | {name: time for name, time in times.items() if time > first}

    def _draw_lab_times(self) -> list[datetime]:
        hospital = self.hospital
        if self.admitted is None:
            return [time - timedelta(hours=1) for time in self.note_times.values()]
        days = (hospital.now.date() - self.admitted.date()).days
        mornings = (hospital.at(5, hospital.rng.integer(0, 40), day=-ago) for ago in range(days, -1, -1))
        first, last = self.admitted + timedelta(hours=6), hospital.now - timedelta(hours=1)
        return [self.admitted, *(time for time in mornings if first <= time <= last)]
