"""A second solver for the replacement round, written from the policies' words. It shares no code with the rule."""

from datetime import datetime, timedelta

import pytest

from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from tests.support.saved_facts import SavedPatient, patients_in
from tests.support.sweeps import sweep
from tests.support.workflows import played, reference_calls, reference_session, task_of, workflows

at = datetime.fromisoformat


class Patient(SavedPatient):
    def standing(self, rows, now):
        """Those that had been filed by then, and not taken back."""
        taken_back = {row["reference"]: at(row["time"]) for row in self.known("Retracted", now)}
        return [row for row in rows if taken_back.get(row["sources"][0], at(row["time"])) <= at(row["time"]) <= now]

    def todays(self, analyte, now=None):
        spoiled = [row["drawn"] for row in self.rows["Spoiled"]]
        today = self.start.date()
        rows = self.standing(self.levels(analyte), now or self.start + timedelta(hours=10))
        return [row for row in rows if at(row["drawn"]).date() == today and row["drawn"] not in spoiled]

    def is_at_risk(self, level, now):
        rhythms = sorted(self.standing(self.rows["Arrhythmia"], now), key=lambda row: row["time"])
        if self.takes(now, "DIGOXIN") or (rhythms and rhythms[-1]["applies"]):
            return True
        if not self.rows["Tracing"]:
            return False
        added, drugs = self.policy("QtAddition"), self.policy("QtList")["drugs"]
        drugs = [*drugs, *[added["drug"]] * (level["drawn"] >= added["drawn_from"])]
        corrected = self.last("Tracing", now, "qt") / (60 / self.last("Tracing", now, "rate")) ** 0.5
        assert abs(corrected - self.policy("QtRule")["at_least"]) > 5
        return corrected > self.policy("QtRule")["at_least"] and self.takes(now, *drugs)

    def for_refeeding(self, level):
        rule, days = self.policy("RefeedingRule"), self.last("PoorIntake", self.start, "days")
        if not days or days < rule["days"] or level["value"] >= rule["below"]:
            return 0
        weights = [row["value"] for row in self.levels("Body weight") if (self.start - at(row["drawn"])).days <= 180]
        return rule["dose"] * (100 * (1 - weights[-1] / max(weights)) >= rule["percent"])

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

    def kidney_factor(self, now):
        if not (rule := self.policy("KidneyRule")):
            return 1
        values = [row["value"] for row in self.standing(self.levels("Creatinine"), now)]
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


def served(patients, admitted):
    """The ids of those whom the stock of magnesium sulfate reaches."""
    queue, ids = [], []
    for patient in patients:
        now, shortage = patient.start, patient.policy("Shortage")
        if not shortage or patient.rows["Myasthenia"] or patient.last("ComfortCare", now, "applies"):
            continue
        for level in patient.todays("Magnesium", now):
            grams = patient.by_scale("MagnesiumScale", level, now) * patient.kidney_factor(now)
            if level["value"] > shortage["reserve_at"] and grams:
                who, left = patient.who["patient"], shortage["grams"]
                queue.append((0 if patient.is_at_risk(level, now) else 1, level["value"], admitted[who], who, grams))
    for *_, who, grams in sorted(queue):
        if grams <= left:
            ids.append(who)
            left -= grams
    return ids


def magnesium_act(patient, level, now, is_served):
    factor, shortage = patient.kidney_factor(now), patient.policy("Shortage", patient.where(now)["unit"])
    if patient.rows["Myasthenia"]:
        oxide = patient.policy("MyastheniaRule")["oxide"]
    elif shortage and level["value"] > shortage["reserve_at"] and not is_served:
        oxide = shortage["oxide"]
    else:
        return "MGSO4", patient.by_scale("MagnesiumScale", level, now) * factor, "IV"
    return ("MGOX", oxide * factor, "oral") if patient.route(now) == "oral" else ("pharmacist", "no_route")


def solve(patient, is_served):
    """Every dose and escalation of the day, given when each level came back."""
    factor, acts = patient.kidney_factor(patient.start), []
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
    ordered = [row for row in patient.rows["DrugOrder"] if "step" in row and row["drug"] == "KCL"]
    for time in [*(time for time, _ in overnight), *(at(row["start"]) for row in ordered)]:
        wait = timedelta(hours=(patient.policy("Recheck") or {"earliest": 0})["earliest"])
        potassium = [row for row in potassium if not time <= at(row["drawn"]) < time + wait]
    firsts = {"MagnesiumScale": magnesium, "PhosphateScale": phosphate, "PotassiumScale": potassium}
    plain = {kind: patient.by_scale(kind, rows[0], start) if rows else 0 for kind, rows in firsts.items()}
    critical = patient.policy("CriticalValues")
    if critical and potassium and potassium[0]["value"] <= critical["potassium"]:
        acts.append((patient.hospitalist(max(start, at(potassium[0]["time"])), critical["role"]), "critical_result"))
    if factor == 0:
        return acts + [("nephrologist", "kidney_exclusion")] * any(plain.values())
    if plain["MagnesiumScale"]:
        acts.append(magnesium_act(patient, magnesium[0], max(start, at(magnesium[0]["time"])), is_served))
    if phosphate and not plain["PhosphateScale"]:
        plain["PhosphateScale"] = patient.for_refeeding(phosphate[0])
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
        dose = potassium_dose(patient, row, now) * patient.kidney_factor(now) - carried
        if dose >= 10:
            limits = [dose, (patient.policy("DailyLimit") or {"most": 999})["most"] - total]
            if (
                patient.policy("LineRule")
                and patient.route(now) == "IV"
                and not patient.last("CentralLine", now, "usable")
            ):
                limits.append(patient.policy("LineRule")["most"])
            notes = patient.known("Instruction", now)
            limits += [each["most"] for each in notes if each["author"] == patient.hospitalist(at(each["time"]), "")]
            dose = int(min(limits) / 5) * 5
            acts.append(
                ("KCL", dose, patient.route(now)) if dose >= 10 else (patient.hospitalist(now, ""), "dose_limit")
            )
            total += dose * (dose >= 10)
            for short in patient.rows["Shortfall"]:
                if timedelta() <= at(short["time"]) - now < timedelta(hours=2):
                    rest = dose - short["received"]
                    acts += [("KCL", rest, patient.route(now))] * (rest >= 10)
                    total -= rest * (rest < 10)
    return acts


def potassium_dose(patient, row, now):
    dose = patient.by_scale("PotassiumScale", row, now)
    diuretic, cardiac, sparing = map(patient.policy, ("DiureticRule", "CardiacTarget", "SparingRule"))
    if dose and diuretic and patient.furosemide() >= diuretic["at_least"]:
        dose += diuretic["extra"]
    if cardiac and patient.is_at_risk(row, now) and row["value"] < cardiac["target"]:
        dose += cardiac["extra"]
    if sparing and patient.takes(now, "SPIRONOLACTONE", "EPLERENONE", "TRIAMTERENE-HCTZ"):
        dose -= sparing["less"]
    return dose


def assert_tests_are_timed(patient):
    """Each dose of potassium has its recheck, and a sample that was spoiled or never taken is drawn again."""
    tests = [row for row in patient.rows["ServiceOrder"] if row.get("origin") == "act"]
    recheck = patient.policy("Recheck")
    doses = [at(row["start"]) for row in patient.rows["DrugOrder"] if "step" in row and row["drug"] in ("KCL", "KPHOS")]
    for dose in doses if recheck else ():
        if not any(dose < later <= dose + timedelta(hours=2) for later in doses):
            hours = [(at(row["at"]) - dose) / timedelta(hours=1) for row in tests if row["service"] == "K"]
            assert any(recheck["earliest"] <= each <= recheck["latest"] for each in hours)
    drawn = [row["drawn"] for row in patient.rows["LabResult"]]
    undrawn = [row for row in patient.rows["ServiceOrder"] if row.get("measures") and row["at"] not in drawn]
    for order in undrawn if patient.policy("FollowThrough") else ():
        was_cancelled = any(row["reference"] == order["reference"] for row in patient.rows["Stopped"])
        if at(order["at"]) < patient.start + timedelta(hours=8) and patient.where(at(order["at"]))["listed"]:
            later = [at(row["at"]) - at(order["at"]) for row in tests if row["service"] == order["service"]]
            assert was_cancelled or any(timedelta() < each <= timedelta(hours=2) for each in later)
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
        records = [each.resource for each in benchmark.environment.built(task.id).case.entries if each.resource]
        stays = [each for each in records if each["resourceType"] == "Encounter"]
        admitted = {each["subject"]["reference"].removeprefix("Patient/"): each["period"]["start"] for each in stays}
        patients = patients_in(rows, task.now, Patient)
        with_stock = served(patients, admitted)
        for patient in patients:
            solved = solve(patient, patient.who["patient"] in with_stock)
            doses = [(row["drug"], row["dose"], row["route"]) for row in patient.rows["DrugOrder"] if "step" in row]
            pages = [
                (row["to" if row["role"] == "hospitalist" else "role"], row["topic"])
                for row in patient.rows["Paged"]
                if row["is_escalation"]
            ]
            assert sorted(doses) == sorted(act for act in solved if len(act) == 3), (task.id, patient.who)
            assert sorted(pages) == sorted(act for act in solved if len(act) == 2), (task.id, patient.who)
            assert_tests_are_timed(patient)


@pytest.mark.slow
async def test_a_dose_that_was_not_given_may_be_ordered_again_on_the_same_record():
    calls = reference_calls(task := task_of("electrolytes", 5))
    rows = facts_to_json((await reference_session(workflows("electrolytes"), task)).facts)
    omitted = next(row for row in rows if row["fact"].endswith("Shortfall") and not row["received"])
    number, created = omitted["order"].partition("/")[2], [given for name, given in calls if name == "create"]
    first = created[int(number) - 900_000_001]
    again = next(place for place, (_, given) in enumerate(calls) if given == first and given is not first)
    calls[again] = "update", {"resource": first["resource"] | {"id": number}}
    # One record fewer is made, so the later ones have lower ids.
    before = sum(name == "create" for name, _ in calls[:again])
    for name, given in calls[again + 1 :]:
        if name == "update" and int(given["resource"]["id"]) > 900_000_001 + before:
            given["resource"]["id"] = str(int(given["resource"]["id"]) - 1)
    verdict, _ = await played(task, calls)
    assert verdict.passed, verdict.reasons


async def test_booking_tests_only_to_cancel_them_earns_nothing():
    benchmark = workflows("electrolytes")
    task = task_of("electrolytes", 4, "comfort")
    test = {"resourceType": "ServiceRequest", "status": "active", "intent": "order", "code": {"text": "ECG"}}
    test["occurrenceDateTime"] = task.now.replace(hour=15).isoformat()
    tests = [test | {"subject": chart.subject} for chart in benchmark.environment.built(task.id).case.listed]
    cancelled = [each | {"id": str(number), "status": "revoked"} for number, each in enumerate(tests, 900_000_001)]
    calls = [*(("create", {"resource": each}) for each in tests), ("wait", {"minutes": 1})]
    looks = [call for call in reference_calls(task, never_waits=True) if call[0] in ("search", "read_policy")]
    verdict, _ = await played(task, [*looks, *calls, *(("update", {"resource": each}) for each in cancelled)])
    assert any(each.name.startswith("cancel") and each.passed for each in verdict.checks)
    assert verdict.reward == 0


async def test_a_recheck_earns_nothing_without_the_dose():
    calls = reference_calls(task := task_of("electrolytes", 3))
    reads = calls[: next(place for place, (name, _) in enumerate(calls) if name in ("create", "page"))]
    test = {"resourceType": "ServiceRequest", "status": "active", "intent": "order", "code": {"text": "K"}}
    charts = workflows("electrolytes").environment.built(task.id).case.listed
    tests = [
        test | {"subject": chart.subject, "occurrenceDateTime": task.now.replace(hour=hour).isoformat()}
        for chart in charts
        for hour in (11, 12)
    ]
    verdict, _ = await played(task, reads + [("create", {"resource": each}) for each in tests])
    assert verdict.reward == 0
