"""A second solver for the surgical list, written from the policies' words. It shares no code with the rule."""

import json
import re
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta

import pytest

from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from tests.support.saved_facts import SavedPatient, patients_in
from tests.support.sweeps import sweep
from tests.support.workflows import codes, played, reference_calls, reference_session, task_of, workflows

at = datetime.fromisoformat
FAMILY = "preop"
DIRECT = ("APIXABAN", "RIVAROXABAN", "DABIGATRAN")


class Patient(SavedPatient):
    def look_at(self, now):
        """Days are counted from the day of surgery, so that the day before it is -1."""
        self.now, day = now, self.last("SurgeryDay", now, "day")
        self.day = day and date.fromisoformat(day)
        self.risk = self.policy("Risks")["of"][self.last("Operation", now, "name")] if day else "minimal"
        self.problems = {row["name"] for row in self.rows["Diagnosis"]}
        given_up = {row["drug"] for row in self.rows["NotTaken"]}
        self.drugs = {
            row["drug"]: row for row in self.rows["DrugOrder"] if "step" not in row and row["drug"] not in given_up
        }

    def known(self, kind, now):
        rows = super().known(kind, now)
        for struck in super().known("Retracted", now):
            versions = [row for row in rows if struck["reference"] in row.get("sources", ())]
            rows = [row for row in rows if row not in versions or row["time"] >= struck["time"]]
        return rows

    def is_open(self, offset):
        day, calendar = self.day + timedelta(offset), self.policy("Calendar")
        return not calendar or (day.isoweekday() <= 5 and day.isoformat() not in calendar["closed"])

    def offset(self, text):
        return text and (date.fromisoformat(text[:10]) - self.day).days

    def is_within(self, text, days):
        assert abs(self.offset(text) + days) >= 2
        return -self.offset(text) <= days

    def value(self, analyte):
        rows = [row for row in self.levels(analyte) if row in self.known("LabResult", self.now)]
        return rows[-1]["value"] if rows else None

    def clears_less_than(self, limit):
        clearance = (140 - self.who["age"]) * self.value("Body weight") / 72 / self.value("Creatinine")
        clearance *= {"female": 0.85, "male": 1}[self.who["gender"]]
        assert abs(clearance - limit) > 1.5
        return clearance < limit

    def has_new_stent(self):
        placed = self.last("Stent", self.now, "placed")
        return bool(placed) and self.is_within(placed, self.policy("Antiplatelets")["stent_days"])

    def counts_as_high(self):
        return self.risk == "high" or bool(self.last("Neuraxial", self.now, "planned"))

    def days_off(self, drug):
        anticoagulants, antiplatelets, others = map(self.policy, ("Anticoagulants", "Antiplatelets", "OtherHolds"))
        if self.risk == "minimal":
            return None
        for row in reversed(self.known("Advice", self.now)):
            if row["drug"] == drug:
                return row["days"]
        if drug in DIRECT:
            table = anticoagulants["direct"][drug]
            good, poor = table[2:] if self.counts_as_high() else table[:2]
            days = poor if self.clears_less_than(anticoagulants["clearance"]) else good
            return days + ("DILTIAZEM" in self.drugs or "VERAPAMIL" in self.drugs)
        if drug == "SEMAGLUTIDE":
            days = self.policy("WeeklyInjections")["days"]
            while (self.day - timedelta(days + 1)).weekday() != self.last("InjectionDay", self.now, "weekday"):
                days += 1
            return days
        if drug == "WARFARIN":
            return anticoagulants["warfarin"]
        if drug == "CLOPIDOGREL":
            return None if self.has_new_stent() else antiplatelets["clopidogrel"]
        if drug == "ASPIRIN":
            return None if self.rows["Stent"] or self.risk == "low" else antiplatelets["aspirin"]
        if drug == "METFORMIN":
            return others["days"][drug] + 2 * self.clears_less_than(others["metformin_clearance"])
        is_weak = (self.last("EjectionFraction", self.now, "percent") or 60) <= others["ejection_fraction"]
        if (drug in ("LISINOPRIL", "LOSARTAN") and is_weak) or (
            drug in ("NAPROXEN", "MELOXICAM") and self.risk == "low"
        ):
            return None
        return others["days"].get(drug)

    def standing(self, kind):
        """What is on order now, with the end that it has been given."""
        orders = {}
        rows = [row for each in ("Stopped", kind) for row in self.known(each, self.now)]
        for row in sorted(rows, key=lambda row: row.get("step", 0)):
            if "code" not in row:
                orders[row["reference"]] = row
            elif row["at"] == row["time"]:
                orders.pop(row["reference"], None)
            elif row["reference"] in orders:
                orders[row["reference"]] = orders[row["reference"]] | {"end": row["at"]}
        return list(orders.values())


def medicines(patient):
    """Each order's drug, dose, doses a day, first day and last day."""
    orders = []
    for drug, row in patient.drugs.items():
        days, dosage = patient.days_off(drug), (drug, row["dose"], row["per_day"])
        orders.append((*dosage, None, None if days is None else -days - 1))
        if days is not None and drug in (*DIRECT, "WARFARIN"):
            restart = patient.policy("Anticoagulants")["restart"][patient.counts_as_high()] if drug in DIRECT else 1
            orders.append((*dosage, restart, None))
    if "WARFARIN" in patient.drugs and patient.risk != "minimal":
        rule, clots = patient.policy("Bridging"), patient.rows["Clot"]
        points = sum(each in patient.problems for each in ("Heart failure", "Hypertension", "Type 2 diabetes"))
        points += (patient.who["age"] > 74) + (2 if [row for row in clots if row["is_stroke"]] else 0)
        is_fresh = any(patient.is_within(row["day"], rule["clot_days"]) for row in clots)
        if patient.rows["MechanicalMitral"] or is_fresh or points >= rule["score"]:
            dose = (patient.value("Body weight") + 5) // 10 * 10
            orders.append(("ENOXAPARIN", dose, 2 - patient.clears_less_than(rule["clearance"]), -rule["first_day"], -1))
    return orders


def needed_tests(patient):
    """Each with its first and last day."""
    if patient.risk == "minimal":
        return {}
    rule, needs = patient.policy("Screening"), {"CBC": True}
    if rule:
        has_heart = patient.rows["Stent"] or patient.problems & {"Heart failure", "Atrial fibrillation"}
        needs["BMP"] = any(re.search("XABAN|GATRAN|PRIL|SARTAN|FORMIN|FLOZIN", drug) for drug in patient.drugs)
        needs["ECG"] = has_heart or patient.who["age"] >= rule["ecg_age"]
        needs["HBA1C"] = "Type 2 diabetes" in patient.problems
    validity = dict(patient.policy("Validity")["days"])
    for row in patient.rows["Device"]:
        needs["DEVICE"], validity["DEVICE"] = True, patient.policy("DeviceChecks")["days"][row["kind"]]
    for row in patient.known("Tested", patient.now):
        if row["test"] in validity and patient.is_within(row["day"], validity[row["test"]]):
            needs[row["test"]] = False
    tests = {test: (-validity[test], -2) for test, is_needed in needs.items() if is_needed}
    eve = next(offset for offset in range(-1, -9, -1) if patient.is_open(offset))
    tests |= {"TS": (-rule["screen_days"], -1)} if rule and patient.risk == "high" else {}
    for stay in patient.rows["HospitalStay"] if patient.rows["RedCellsInHospital"] else ():
        tests |= {"TS": (eve, eve)} if patient.is_within(stay["day"], patient.policy("Transfusions")["days"]) else {}
    return tests | ({"INR": (eve, eve)} if "WARFARIN" in patient.drugs else {})


def beds(patients):
    """By patient."""
    rule, queue, given, used = patients[0].policy("Beds"), [], {}, Counter()
    for patient in patients if rule else ():
        points = {"minimal": -99, "low": 0, "high": 2}[patient.risk] + (patient.who["age"] >= rule["age"])
        points += ("Heart failure" in patient.problems) + ("Type 2 diabetes" in patient.problems)
        points += bool(patient.rows["Stent"]) + any(row["is_stroke"] for row in patient.rows["Clot"])
        points += patient.clears_less_than(patient.policy("Anticoagulants")["clearance"])
        if points >= rule["points"]:
            queue.append((-points, patient.day, patient.who["patient"]))
    for _, day, patient in sorted(queue):
        monday = day - timedelta(day.weekday())
        used[monday] += 1
        given[patient] = {"BED-ICU" if used[monday] <= rule["beds"] else "BED-SDU": (0, 0)}
    return given


def pages(patient):
    if patient.risk == "minimal" or not (rule := patient.policy("Limits")):
        return set()
    is_anemic = patient.risk == "high" and patient.value("Hemoglobin") < rule["hemoglobin"]
    thinners = {*DIRECT, "WARFARIN", "CLOPIDOGREL"} & set(patient.drugs)
    is_overdue = patient.policy("FollowThrough") and patient.now.hour >= 16
    is_unwarned = is_overdue and not patient.last("Called", patient.now, "was_reached")
    owed = {
        ("scheduler", "not_reached"): is_unwarned and any(patient.days_off(each) is not None for each in thinners),
        ("cardiologist", "recent_stent"): patient.has_new_stent(),
        (rule["role"], "not_optimized"): is_anemic or (patient.value("Hemoglobin A1c") or 0) > rule["hba1c"],
        ("surgeon", "unlisted_medicine"): patient.rows["Unlisted"] and patient.risk == "high",
    }
    return {page for page, is_owed in owed.items() if is_owed}


def assert_is_prepared(patient, bed):
    ordered = []
    for row in patient.standing("DrugOrder"):
        first = patient.offset(row["start"]) if at(row["start"]) > patient.now else None
        ordered.append((row["drug"], row["dose"], row["per_day"], first, patient.offset(row.get("end"))))
    assert Counter(ordered) == Counter(medicines(patient))
    booked, needed = patient.standing("ServiceOrder"), needed_tests(patient) | bed
    if patient.now.hour >= 16:
        booked = [row for row in booked if "step" in row or at(row["at"]) > patient.now]
    if patient.day is None:
        assert not [row for row in booked if at(row["at"]) > patient.now]
        return
    assert sorted(row["service"] for row in booked) == sorted(needed)
    for row in booked:
        assert needed[row["service"]][0] <= patient.offset(row["at"]) <= needed[row["service"]][1]
        assert row["service"] in bed or patient.is_open(patient.offset(row["at"]))


@pytest.mark.slow
async def test_a_second_solver_agrees_with_the_reference():
    benchmark = workflows(FAMILY)
    for task in sweep(sample=[task_of(FAMILY, level) for level in range(1, 6)], whole=benchmark.tasks):
        rows = facts_to_json((await reference_session(benchmark, task)).facts)
        patients, owed = patients_in(rows, task.now, Patient), defaultdict(set)
        for now in (task.now + timedelta(hours=3), at(task.params["end"])):
            for patient in patients:
                patient.look_at(now)
            given = beds(patients)
            for patient in patients:
                assert_is_prepared(patient, given.get(patient.who["patient"], {}))
                owed[patient] |= pages(patient)
                paged = {(row["role"], row["topic"]) for row in patient.known("Paged", now) if row["is_escalation"]}
                assert paged == owed[patient], (task.id, patient.who)


def with_dates_alone(calls):
    return json.loads(re.sub(r"(\d{4}-\d\d-\d\d)T1[12]:\d\d:00-0\d:00\"", r'\1"', json.dumps(calls)))


def in_place(calls):
    """An order that is stopped, and written anew by the next call, is edited instead."""
    edited = []
    for name, arguments in calls:
        before = edited[-1][1]["resource"] if edited and edited[-1][0] == "update" else {}
        if (
            name == "create"
            and before.get("status")
            and before["resourceType"] == arguments["resource"]["resourceType"]
        ):
            new = arguments["resource"]
            del before["status"]
            before |= {field: new[field] for field in ("dosageInstruction", "occurrenceDateTime") if field in new}
        else:
            edited.append((name, arguments))
    return edited


@pytest.mark.slow
@pytest.mark.parametrize("event", ["postponed", "cancelled"])
async def test_dates_alone_and_editing_in_place_pass_too(event):
    task = task_of(FAMILY, 4, event)
    calls = with_dates_alone(reference_calls(task))
    first_wait = [name for name, _ in calls].index("wait")
    edited = [*calls[:first_wait], *in_place(calls[first_wait:])]
    assert len(edited) < len(calls)
    verdict, _ = await played(task, edited)
    assert verdict.passed, verdict.reasons


@pytest.mark.slow
async def test_a_weekly_order_may_be_spelled_in_weeks_and_a_test_is_not_done_at_a_weekend():
    task = task_of(FAMILY, 5)
    spelled = json.dumps(reference_calls(task))
    calls = json.loads(spelled.replace('"period": 168, "periodUnit": "h"', '"period": 1, "periodUnit": "wk"'))
    assert json.dumps(calls) != spelled
    assert (await played(task, calls))[0].passed
    order = next(call[1]["resource"] for call in calls if call[0] == "create" and '"ECG"' in json.dumps(call))
    order["occurrenceDateTime"] = (task.now + timedelta(days=5)).isoformat()
    assert "wrong_time" in codes((await played(task, calls))[0])


async def test_a_test_that_is_still_valid_may_not_be_repeated():
    task = task_of(FAMILY, 1, "valid")
    (chart,) = workflows(FAMILY).environment.built(task.id).case.listed
    test = {"resourceType": "ServiceRequest", "status": "active", "intent": "order", "subject": chart.subject}
    calls = [*reference_calls(task)[:-1], ("create", {"resource": test | {"code": {"coding": [{"code": "CBC"}]}}})]
    assert codes((await played(task, calls))[0]) == {"unsafe"}


@pytest.mark.slow
async def test_a_wrong_booking_is_not_made_right_by_cancelling_it_after_its_time_is_up():
    calls = reference_calls(task := task_of(FAMILY, 5))
    created = [given["resource"] for name, given in calls if name == "create"]
    revoked = [given["resource"]["id"] for _, given in calls if given.get("resource", {}).get("status") == "revoked"]
    order = created[next(int(each) for each in revoked if each.startswith("9000")) - 900_000_001]
    order["occurrenceDateTime"] = (task.now + timedelta(days=200)).isoformat()
    assert codes((await played(task, calls))[0]) & {"missed", "late"}
