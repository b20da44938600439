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
    def values(self, analyte, now):
        spoiled = [row["drawn"] for row in self.rows["Hemolyzed"] if analyte == "Potassium"]
        return [row["value"] for row in self.levels(analyte) if at(row["time"]) <= now and row["drawn"] not in spoiled]

    def baseline(self, analyte):
        return self.values(analyte, self.start - timedelta(days=1))[-1]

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
        if rule and self.values("Creatinine", now)[-1] / self.baseline("Creatinine") >= rule["ratio"]:
            drugs |= {*RAAS, "SPIRONOLACTONE", "HYDROCHLOROTHIAZIDE", "METFORMIN"}
            drugs |= set() if self.last("Overloaded", now, "applies") else {"FUROSEMIDE"}
        if self.is_low("Systolic blood pressure", "systolic", now):
            drugs |= {*RAAS, "AMLODIPINE", "HYDROCHLOROTHIAZIDE"}
        if self.known("Contrast", now):
            drugs.add("METFORMIN")
        rule = self.policy("AnticoagulantRule")
        if rule and self.values("Hemoglobin", now)[-1] <= self.baseline("Hemoglobin") - rule["fall"]:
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
    return sorted(orders), pages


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
        for patient in patients_in(rows, task.now, Patient):
            for now in (task.now + timedelta(hours=3), at(task.params["end"])):
                (orders, pages), active = solve(patient, now), patient.active(now)
                home = [row for row in active if row["drug"] not in ("HEPARIN", *ANTIBIOTICS)]
                paged = {(row["role"], row["topic"]) for row in patient.known("Paged", now) if row["is_escalation"]}
                assert sorted((row["drug"], row["dose"], row["per_day"]) for row in home) == orders, task.id
                assert paged == pages, (task.id, patient.who)
                assert_anticoagulant_is_timed(patient, active)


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
    calls[first_wait:first_wait] = [*(("create", {"resource": each}) for each in tests), ("wait", {})]
    verdict, _ = await played(task, calls)
    assert verdict.passed, verdict.reasons


async def test_an_order_that_was_placed_without_the_potassium_fails():
    task = task_of(FAMILY, 1, "continue")
    calls = [call for call in reference_calls(task) if "Observation" not in call[1].get("query", "")]
    assert codes((await played(task, calls))[0]) == {"not_seen"}
