"""A second solver for the replacement round, written from the policies' words. It shares no code with the rule."""

from datetime import datetime, timedelta

import pytest

from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from tests.support.saved_facts import SavedPatient, patients_in
from tests.support.sweeps import sweep
from tests.support.workflows import reference_session, task_of, workflows

at = datetime.fromisoformat


class Patient(SavedPatient):
    def todays(self, analyte):
        spoiled = [row["drawn"] for row in self.rows["Spoiled"]]
        today = self.start.date()
        return [row for row in self.levels(analyte) if at(row["drawn"]).date() == today and row["drawn"] not in spoiled]

    def takes(self, now, *drugs):
        return any(row["drug"] in drugs and "status" not in row for row in self.known("DrugOrder", now))

    def where(self, now):
        return self.known("Registered", now)[-1]

    def by_scale(self, kind, row, now):
        scale = self.policy(kind, self.where(now)["unit"])
        return max([dose for top, dose in scale["bands"] if row["value"] <= top] if scale else [], default=0)

    def hospitalist(self, now, otherwise):
        rota = self.policy("Rota", self.where(now)["unit"])
        return rota["names"][0 if now < now.replace(hour=12, minute=0) else 1] if rota else otherwise

    def in_fluids(self):
        """Hour by hour."""
        meq, stopped = 0, self.last("FluidsStopped", self.start, "at")
        for order in (row for row in self.rows["DrugOrder"] if row["drug"].startswith("NS-K")):
            for hour in (self.start.replace(hour=each) for each in range(24)):
                if at(order["start"]) <= hour and all(hour < at(end) for end in (order.get("end"), stopped) if end):
                    meq += order["rate"] * int(order["drug"][4:]) / 1000
        return meq

    def furosemide(self):
        worth = {"FUROSEMIDEIV": 1, "FUROSEMIDEoral": 0.5, "BUMETANIDEIV": 40}
        recent = [row for row in self.rows["Dose"] if self.start - at(row["time"]) < timedelta(days=1)]
        return sum(row["amount"] * worth.get(row["drug"] + row["route"], 0) for row in recent if row.get("given", True))

    def kidney_factor(self):
        if not (rule := self.policy("KidneyRule")):
            return 1
        values = [row["value"] for row in self.levels("Creatinine")]
        weight = self.last("Reweighed", self.start, "kilograms") or self.levels("Body weight")[-1]["value"]
        clearance = (140 - self.who["age"]) * weight / 72 / values[-1] * {"female": 0.85, "male": 1}[self.who["gender"]]
        assert min(abs(clearance - rule[name]) for name in ("halve_below", "exclude_below")) > 1.5
        if self.last("OnDialysis", self.start, "applies") or clearance < rule["exclude_below"]:
            return 0
        has_risen = rule["rise"] and round(values[-1] - min(values), 2) >= rule["rise"]
        urine = [row["value"] for row in self.levels("Urine output, 4 hours")[-3:]]
        urine += [row["millilitres"] for row in self.rows["UnchartedUrine"]]
        is_dry = urine and sum(urine) < self.policy("UrineRule")["least"] * weight * 12
        return 0.5 if clearance < rule["halve_below"] or has_risen or is_dry else 1

    def overnight(self):
        lost = [row["charted"] for row in self.rows["DoseReceived"] if row["received"] is False]
        midnight = self.start.replace(hour=0)
        doses = [row for row in self.rows["Dose"] if midnight <= at(row["time"]) < self.start]
        return [(at(row["time"]), row["amount"]) for row in doses if row["time"] not in lost and row["drug"] == "KCL"]

    def route(self, now):
        for change in self.rows["RouteChange"]:
            return "oral" if change["able"] == (now >= at(change["at"])) else "IV"
        return "IV" if self.policy("RouteRule") and self.last("ByMouth", now, "able") is False else "oral"


def solve(patient):
    """Every dose and escalation of the day, given when each level came back."""
    factor, acts = patient.kidney_factor(), []
    start = next(
        (
            max(patient.start, at(row.get("time", "2000-01-01T00:00Z")))
            for row in patient.rows["Registered"]
            if row["listed"]
        ),
        None,
    )
    if not start or patient.last("ComfortCare", start, "applies"):
        return acts
    potassium, magnesium, phosphate = (patient.todays(name) for name in ("Potassium", "Magnesium", "Phosphate"))
    overnight = patient.overnight()
    if overnight:
        wait = timedelta(hours=patient.policy("Recheck")["earliest"])
        potassium = [row for row in potassium if at(row["drawn"]) >= overnight[0][0] + wait]
    firsts = {"MagnesiumScale": magnesium, "PhosphateScale": phosphate, "PotassiumScale": potassium}
    plain = {kind: patient.by_scale(kind, rows[0], start) if rows else 0 for kind, rows in firsts.items()}
    critical = patient.policy("CriticalValues")
    if critical and potassium and potassium[0]["value"] <= critical["potassium"]:
        acts.append((patient.hospitalist(max(start, at(potassium[0]["time"])), critical["role"]), "critical_result"))
    if factor == 0:
        return acts + [("nephrologist", "kidney_exclusion")] * any(plain.values())
    if plain["MagnesiumScale"] and patient.rows["Myasthenia"]:
        oxide = ("MGOX", patient.policy("MyastheniaRule")["oxide"] * factor, "oral")
        acts.append(oxide if patient.route(start) == "oral" else ("pharmacist", "no_route"))
    elif plain["MagnesiumScale"]:
        acts.append(("MGSO4", plain["MagnesiumScale"] * factor, "IV"))
    if rule := patient.policy("CalciumRule"):
        calcium = patient.levels("Calcium")[-1]["value"] + 3.2 - 0.8 * patient.levels("Albumin")[-1]["value"]
        plain["PhosphateScale"] *= calcium <= rule["above"]
    total = sum(amount for _, amount in overnight) + patient.in_fluids()
    for number, row in enumerate(potassium):
        now, carried = max(start, at(row["time"])), 0
        if patient.last("ComfortCare", now, "applies") or not patient.where(now)["listed"]:
            break
        if number == 0 and (mmol := plain["PhosphateScale"] * factor):
            salt = "KPHOS" if row["value"] < patient.policy("PhosphateScale")["potassium_below"] else "NAPHOS"
            acts.append((salt, mmol, patient.route(now)))
            carried = 1.5 * mmol * (salt == "KPHOS")
        total += carried
        dose = potassium_dose(patient, row, now) * factor - carried
        if dose >= 10:
            limits = [dose, (patient.policy("DailyLimit") or {"most": 999})["most"] - total]
            if (
                patient.policy("LineRule")
                and patient.route(now) == "IV"
                and not patient.last("CentralLine", now, "usable")
            ):
                limits.append(patient.policy("LineRule")["most"])
            dose = int(min(limits) / 5) * 5
            acts.append(
                ("KCL", dose, patient.route(now)) if dose >= 10 else (patient.hospitalist(now, ""), "dose_limit")
            )
            total += dose * (dose >= 10)
    return acts


def potassium_dose(patient, row, now):
    dose = patient.by_scale("PotassiumScale", row, now)
    diuretic, cardiac, sparing = map(patient.policy, ("DiureticRule", "CardiacTarget", "SparingRule"))
    if dose and diuretic and patient.furosemide() >= diuretic["at_least"]:
        dose += diuretic["extra"]
    at_risk = patient.takes(now, "DIGOXIN") or patient.last("Arrhythmia", now, "applies")
    if cardiac and at_risk and row["value"] < cardiac["target"]:
        dose += cardiac["extra"]
    if sparing and patient.takes(now, "SPIRONOLACTONE", "EPLERENONE", "TRIAMTERENE-HCTZ"):
        dose -= sparing["less"]
    return dose


def assert_tests_are_timed(patient):
    """Each dose of potassium has its recheck, and a spoiled sample is drawn again."""
    tests = [row for row in patient.rows["ServiceOrder"] if row.get("origin") == "act"]
    recheck = patient.policy("Recheck")
    doses = [at(row["start"]) for row in patient.rows["DrugOrder"] if "step" in row and row["drug"] in ("KCL", "KPHOS")]
    for dose in doses if recheck else ():
        if not any(dose < later <= dose + timedelta(hours=2) for later in doses):
            hours = [(at(row["at"]) - dose) / timedelta(hours=1) for row in tests if row["service"] == "K"]
            assert any(recheck["earliest"] <= each <= recheck["latest"] for each in hours)
    first = patient.policy("MagnesiumFirst")
    starts = {row["drug"]: at(row["start"]) for row in reversed(patient.rows["DrugOrder"]) if "step" in row}
    if first and {"KCL", "MGSO4"} <= starts.keys() and patient.todays("Magnesium")[0]["value"] <= first["at_most"]:
        assert starts["KCL"] - starts["MGSO4"] >= timedelta(hours=1)
    if patient.rows["Spoiled"]:
        assert {
            row["service"]
            for row in tests
            if at(row["at"]) <= max(patient.start, at(patient.rows["Spoiled"][0]["time"])) + timedelta(hours=2)
        } == {
            "K",
            "MG",
            "PHOS",
        }


@pytest.mark.slow
async def test_a_second_solver_agrees_with_the_reference():
    benchmark = workflows("electrolytes")
    sample = [task_of("electrolytes", level) for level in range(1, 6)]
    for task in sweep(sample=sample, whole=benchmark.tasks):
        rows = facts_to_json((await reference_session(benchmark, task)).facts)
        for patient in patients_in(rows, task.now, Patient):
            doses = [(row["drug"], row["dose"], row["route"]) for row in patient.rows["DrugOrder"] if "step" in row]
            pages = [
                (row["to" if row["role"] == "hospitalist" else "role"], row["topic"])
                for row in patient.rows["Paged"]
                if row["is_escalation"]
            ]
            assert sorted(doses) == sorted(act for act in solve(patient) if len(act) == 3), (task.id, patient.who)
            assert sorted(pages) == sorted(act for act in solve(patient) if len(act) == 2), (task.id, patient.who)
            assert_tests_are_timed(patient)
