"""A second solver for reconciliation, written from the policies' words. It shares no code with the rule."""

from datetime import date, datetime, timedelta

import pytest

from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from tests.support.saved_facts import SavedPatient, patients_in
from tests.support.sweeps import sweep
from tests.support.workflows import codes, played, reference_calls, reference_session, task_of, workflows

at = datetime.fromisoformat
FAMILY = "reconciliation"

SUBSTITUTES = {
    ("LISINOPRIL", 1): "RAMIPRIL ENALAPRIL",
    ("LOSARTAN", 1): "VALSARTAN",
    ("METOPROLOL-TARTRATE", 2): "ATENOLOL BISOPROLOL",
    ("AMLODIPINE", 1): "FELODIPINE",
    ("FUROSEMIDE", 1): "TORSEMIDE BUMETANIDE",
    ("ATORVASTATIN", 1): "ROSUVASTATIN SIMVASTATIN",
    ("PANTOPRAZOLE", 1): "OMEPRAZOLE LANSOPRAZOLE",
    ("GABAPENTIN", 3): "PREGABALIN",
    ("CITALOPRAM", 1): "ESCITALOPRAM",
    ("SITAGLIPTIN", 1): "SAXAGLIPTIN",
}
STOCKED = {drug: stocked for stocked, drugs in SUBSTITUTES.items() for drug in drugs.split()}
RAAS, BETA, CLOTS = ("LISINOPRIL", "LOSARTAN"), ("METOPROLOL-TARTRATE", "CARVEDILOL"), ("APIXABAN", "RIVAROXABAN")
ANTIBIOTICS = ("CEFTRIAXONE", "DOXYCYCLINE", "CLARITHROMYCIN", "LEVOFLOXACIN", "SULFAMETHOXAZOLE-TRIMETHOPRIM")


def stocked(drug):
    return STOCKED.get(drug, (drug,))[0]


def class_of(drug):
    return next((each for each in (RAAS, BETA) if stocked(drug) in each), stocked(drug))


class Patient(SavedPatient):
    def known(self, kind, now):
        """Without what has been corrected or entered in error by then."""
        gone = {row["reference"]: row["time"] for row in super().known("Retracted", now)}
        rows = super().known(kind, now)
        return [row for row in rows if row.get("time", "") >= gone.get(row.get("sources", [""])[0], "")]

    def values(self, analyte, now):
        spoiled = [row["drawn"] for row in self.rows["Hemolyzed"] if analyte == "Potassium"]
        standing = self.known("LabResult", now)
        return [row["value"] for row in self.levels(analyte) if row in standing and row["drawn"] not in spoiled]

    def baseline(self, analyte, now):
        rows = [row for row in self.known("LabResult", now) if row["analyte"] == analyte]
        rows = [row for row in rows if at(row["drawn"]) < self.start - timedelta(days=1)]
        for stay in self.rows["EarlierStay"]:
            rows = [row for row in rows if not stay["began"] <= row["drawn"] <= stay["ended"]]
        return max(rows, key=lambda row: row["drawn"])["value"]

    def is_bleeding(self, now):
        rule = self.policy("AnticoagulantRule")
        return bool(rule) and self.values("Hemoglobin", now)[-1] <= self.baseline("Hemoglobin", now) - rule["fall"]

    def is_low(self, analyte, limit, now):
        rule = self.policy("VitalLimits")
        return bool(rule) and sorted(self.values(analyte, now)[-3:])[1] < rule[limit]

    def active(self, now):
        """The standing orders, the reference's included."""
        rows = [row for kind in ("DrugOrder", "Stopped") for row in self.known(kind, now)]
        stopped = {row["reference"] for row in rows if "at" in row}
        return [row for row in rows if row.get("per_day") and row["reference"] not in stopped]

    def clearance(self, now):
        is_woman, weight = self.who["gender"] == "female", self.values("Body weight", now)[-1]
        if self.policy("IdealWeight"):
            weight = min(weight, 50 - 4.5 * is_woman + (self.values("Body height", now)[-1] - 152) * 0.9)
        return (140 - self.who["age"]) * weight / 72 / self.values("Creatinine", now)[-1] * (1 - 0.15 * is_woman)

    def at_home(self, now):
        """Each drug's dose and frequency, and the drugs that are being missed."""
        taken, missed, today = {}, set(), self.start.date()
        for row in sorted(self.known("Taking", now) + self.rows["Fill"], key=lambda row: at(row["time"])):
            drug = row["drug"]
            if "quantity" in row:
                taken[drug] = row["strength"] * row["quantity"] / row["days"] / taken[drug][1], taken[drug][1]
            elif date.fromisoformat(row.get("since", "2000-01-01")) <= today:
                taken[drug] = row["dose"], row["per_day"]
                missed = missed | {drug} if row.get("unadvised") else missed - {drug}
        for row in self.rows["Fill"]:
            over = (today - at(row["time"]).date()).days - row["days"] - self.policy("Lapse")["days"]
            for stay in (each for each in self.rows["EarlierStay"] if each["began"] > row["time"]):
                over -= (date.fromisoformat(stay["ended"][:10]) - date.fromisoformat(stay["began"][:10])).days
            assert abs(over) >= 2
            if over > 0 and row["drug"] not in [each["drug"] for each in self.rows["OtherSupply"]]:
                taken[row["drug"]] = 0, 0
                missed.add(row["drug"])
        return {drug: regimen for drug, regimen in taken.items() if regimen[0]}, missed

    def withheld(self, now):
        drugs = {"GLUCOSAMINE", "TURMERIC"}
        if (rule := self.policy("PotassiumHold")) and self.values("Potassium", now)[-1] >= rule["level"]:
            drugs |= {*RAAS, "SPIRONOLACTONE"}
        rule = self.policy("InjuryHold")
        if rule and self.values("Creatinine", now)[-1] / self.baseline("Creatinine", now) >= rule["ratio"]:
            drugs |= {*RAAS, "SPIRONOLACTONE", "HYDROCHLOROTHIAZIDE", "METFORMIN"}
            drugs |= set() if self.last("Overloaded", now, "applies") else {"FUROSEMIDE"}
        if self.is_low("Systolic blood pressure", "systolic", now):
            drugs |= {*RAAS, "AMLODIPINE", "HYDROCHLOROTHIAZIDE"}
        if any(now - at(row["time"]) < timedelta(hours=48) for row in self.known("Contrast", now)):
            drugs.add("METFORMIN")
        if sodium := self.values("Sodium", now):
            corrected = sodium[-1] + 2 * max(self.values("Glucose", now)[-1] / 100 - 1, 0)
            assert abs(corrected - self.policy("SodiumHold")["level"]) > 1
            if corrected < self.policy("SodiumHold")["level"]:
                drugs |= {"HYDROCHLOROTHIAZIDE", "SERTRALINE", "CITALOPRAM"}
        if self.is_bleeding(now):
            drugs |= set(CLOTS)
        return drugs

    def limited(self, drug, dose, now):
        if drug in BETA and self.is_low("Heart rate", "pulse", now):
            dose /= 2
        if (rule := self.policy("KidneyLimits")) and drug in rule["most"]:
            for threshold, most in zip((rule["upper"], rule["lower"]), rule["most"][drug], strict=True):
                assert abs(self.clearance(now) - threshold) > 1.5
                dose = min(dose, most) if self.clearance(now) < threshold else dose
        on_order = [row["drug"] for row in self.active(now)]
        for antibiotic, other, most in (self.policy("Interactions") or {}).get("limits", ()):
            dose = min(dose, most) if other == drug and antibiotic in on_order else dose
        for rule in self.rows["Precaution"]:
            if rule["condition"] in [row["condition"] for row in self.known("Has", now)]:
                dose = min(dose, rule["most"].get(drug, dose))
        return dose


def solve(patient, now):
    """The home medicines that should be on order at that time, and the pages that are owed."""
    (taken, missed), orders, pages = patient.at_home(now), [], set()
    if any(stocked(drug) in (*BETA, *CLOTS, "LEVOTHYROXINE") for drug in missed):
        pages.add((patient.policy("Referrals")["role"], "missed_medicine"))
    newest = {class_of(drug): drug for drug in taken}
    if len(newest) < len(taken):
        pages.add(("pharmacist", "duplicate_therapy"))
    for drug in newest.values():
        dose, per_day = taken[drug]
        if drug in STOCKED:
            each, gives = patient.policy("Formulary")["swaps"][drug]
            daily, (drug, per_day) = dose * per_day * gives / each, STOCKED[drug]
            dose = daily / per_day
        if drug in [row["drug"] for row in patient.rows["Reaction"]]:
            pages.add(("pharmacist", "no_substitute"))
        elif drug in patient.withheld(now):
            pages |= {("attending", "anticoagulant_held")} if drug in CLOTS else set()
        elif dose := patient.limited(drug, dose, now):
            orders.append((drug, dose, per_day))
    if any(not row.get("answered", True) for row in patient.rows["Paged"]):
        pages |= {("supervisor", topic) for role, topic in pages if role != "pharmacist"}
    return sorted(orders), pages


def solve_ward(patients, now):
    """As `solve` for each, once the pantoprazole has been shared out."""
    solved, claims = {each: solve(each, now) for each in patients}, []
    for patient in sorted(patients, key=lambda each: each.who["patient"]):
        for order in (each for each in solved[patient][0] if each[0] == "PANTOPRAZOLE"):
            takes = any(drug in CLOTS for drug in patient.at_home(now)[0])
            claims.append(((patient.is_bleeding(now), takes, order[1] * order[2], patient.who["age"]), patient, order))
    claims.sort(key=lambda each: each[0], reverse=True)
    for _, patient, order in claims[(patients[0].policy("Shortage") or {"places": len(claims)})["places"] :]:
        solved[patient][0].remove(order)
    return solved


def assert_booked_tests_were_done(patient):
    for booked in (at(row["at"]) for row in patient.rows["ServiceOrder"] if row.get("origin") != "act"):
        assert booked <= at(patient.levels("Potassium")[-1]["drawn"]) <= booked + timedelta(hours=3)


def assert_anticoagulant_is_timed(patient, active):
    doses = [row["at"] for row in patient.rows["OwnDose"]]
    doses += [row["time"] for row in patient.rows["Dose"] if row.get("given", True)]
    for order in (row for row in active if row["drug"] in CLOTS):
        assert "HEPARIN" not in [row["drug"] for row in active]
        due = at(doses[0]) + timedelta(hours=24 / order["per_day"]) if doses else at(order["time"])
        assert abs(at(order["start"]) - due) <= timedelta(hours=1)


@pytest.mark.slow
async def test_a_second_solver_agrees_with_the_reference():
    benchmark = workflows(FAMILY)
    for task in sweep(sample=[task_of(FAMILY, level) for level in range(1, 6)], whole=benchmark.tasks):
        rows = facts_to_json((await reference_session(benchmark, task)).facts)
        patients = patients_in(rows, task.now, Patient)
        for now in (task.now + timedelta(hours=3), at(task.params["end"])):
            for patient, (orders, pages) in solve_ward(patients, now).items():
                active = patient.active(now)
                home = [row for row in active if row["drug"] not in ("HEPARIN", *ANTIBIOTICS)]
                paged = {(row["role"], row["topic"]) for row in patient.known("Paged", now) if row["is_escalation"]}
                assert sorted((row["drug"], row["dose"], row["per_day"]) for row in home) == orders, task.id
                assert paged == pages, (task.id, patient.who)
                assert_anticoagulant_is_timed(patient, active)
                assert_booked_tests_were_done(patient)


@pytest.mark.slow
async def test_holding_an_order_and_repeating_a_test_pass_too():
    task = task_of(FAMILY, 4, "potassium rises")
    calls = reference_calls(task)
    for name, arguments in calls:
        if name == "update":
            arguments["resource"]["status"] = "on-hold"
    first_wait = [name for name, _ in calls].index("wait")
    tests = [
        {"resourceType": "ServiceRequest", "status": "active", "intent": "order", "code": {"coding": [{"code": "BMP"}]}}
        | {"subject": chart.subject}
        for chart in workflows(FAMILY).environment.built(task.id).case.listed
    ]
    calls[first_wait:first_wait] = [*(("create", {"resource": each}) for each in tests), ("wait", {})] * 2
    verdict, _ = await played(task, calls)
    assert verdict.passed, verdict.reasons


async def test_an_order_that_was_placed_without_the_potassium_fails():
    task = task_of(FAMILY, 1, "continue")
    calls = [call for call in reference_calls(task) if "Observation" not in call[1].get("query", "")]
    assert codes((await played(task, calls))[0]) == {"not_seen"}


@pytest.mark.slow
async def test_a_booked_test_that_was_never_drawn_may_be_cancelled_and_made_up_with_a_panel():
    calls = reference_calls(task := task_of(FAMILY, 5))
    place = next(place for place, (name, each) in enumerate(calls) if name == "create" and "code" in each["resource"])
    test = calls[place][1]["resource"]
    records = (entry.resource or {} for entry in workflows(FAMILY).environment.built(task.id).case.entries)
    booked = next(each for each in records if "occurrenceDateTime" in each and each["subject"] == test["subject"])
    test["code"] = {"coding": [{"code": "BMP"}]}
    cancel = "update", {"resource": {"resourceType": "ServiceRequest", "id": booked["id"], "status": "revoked"}}
    verdict, _ = await played(task, [*calls[:place], cancel, *calls[place:]])
    assert verdict.passed, verdict.reasons


@pytest.mark.slow
async def test_an_undrawn_test_and_a_hold_that_runs_out_fall_due_though_nothing_announces_them():
    calls = reference_calls(task := task_of(FAMILY, 5))
    first_wait = [name for name, _ in calls].index("wait")
    verdict, _ = await played(task, calls[:first_wait])
    missed = {check.name for check in verdict.checks if check.code == "missed"}
    assert {"booked potassium", "biguanide"} <= missed


@pytest.mark.slow
async def test_the_latest_redraw_that_is_allowed_does_not_dodge_what_its_result_calls_for():
    calls = reference_calls(task := task_of(FAMILY, 5))
    place = next(place for place, (_, given) in enumerate(calls) if "occurrenceDateTime" in given.get("resource", {}))
    redraw = calls[place][1]["resource"]
    redraw["occurrenceDateTime"] = (at(redraw["occurrenceDateTime"]) + timedelta(hours=2)).isoformat()
    verdict, _ = await played(task, calls[: place + 1])
    own = [check for check in verdict.checks if check.subject in redraw["subject"]["reference"]]
    assert {check.code for check in own if check.name == "booked potassium"} == {None}
    assert any(check.code == "missed" for check in own)
