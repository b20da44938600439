"""A second solver for the antibiotic review, written from the policies' words, and other ways to write its orders."""

from datetime import date, datetime, timedelta

import pytest

from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from tests.support.saved_facts import SavedPatient, patients_in
from tests.support.sweeps import sweep
from tests.support.workflows import codes, played, reference_calls, reference_session, task_of, workflows

at = datetime.fromisoformat
FOLLOWS = {"AMOXICILLIN": "AMPICILLIN", "CEPHALEXIN": "CEFAZOLIN", "CEFPODOXIME": "CEFTRIAXONE"}
ORAL_IN_BACTEREMIA = {"CIPROFLOXACIN", "LEVOFLOXACIN", "TMP-SMX", "LINEZOLID"}


class Patient(SavedPatient):
    now = None

    def so_far(self, kind, **fields):
        rows = [row for row in self.known(kind, self.now) if fields.items() <= row.items()]
        for gone in self.known("Retracted", self.now):
            rows = [
                row for row in rows if gone["reference"] not in row.get("sources", ()) or row["time"] >= gone["time"]
            ]
        return sorted(rows, key=lambda row: (at(row["time"]), row.get("origin") == "answer"))

    def newest(self, kind, **fields):
        return [{}, *self.so_far(kind, **fields)][-1]

    def is_susceptible(self, drug, culture):
        drug = FOLLOWS.get(drug, drug)
        return culture["mics"][drug] <= self.policy("Breakpoints")["highest"][drug]

    def precautions(self, field):
        """What the policies on the patient's other conditions say under that heading."""
        for has in self.so_far("Has"):
            rule = self.newest("Precaution", condition=has["condition"])
            lasts_until = at(has["time"]).date() + timedelta(weeks=rule.get("weeks", 1000))
            if field in rule and has.get("value", 0) >= rule.get("at_least", 0) and self.now.date() <= lasts_until:
                yield rule[field]

    def ruled_out(self):
        limits, penicillin = self.policy("Cautions"), self.newest("Reaction", group="penicillin").get("severity")
        reasons = {
            "AMPICILLIN AMOXICILLIN": [penicillin in ("mild", "severe")],
            "CEFAZOLIN CEPHALEXIN CEFTRIAXONE CEFPODOXIME CEFEPIME": [
                penicillin == "severe" and not self.rows["ToleratedCephalosporin"]
            ],
            "CIPROFLOXACIN LEVOFLOXACIN": [self.newest("Qtc")["value"] >= limits["qtc"], self.takes("AMIODARONE")],
            "TMP-SMX": [
                self.newest("Reaction", group="sulfonamide").get("severity") in ("mild", "severe"),
                self.newest("Routine", analyte="Potassium")["value"] >= limits["potassium"],
                self.takes("WARFARIN"),
            ],
            "LINEZOLID": [self.takes("SERTRALINE")],
        }
        reasons[" ".join(drug for drugs in self.precautions("bars") for drug in drugs) + " "] = [True]
        return {drug for drugs, each in reasons.items() if any(each) for drug in drugs.split()}

    def takes(self, drug):
        return self.so_far("DrugOrder", drug=drug) and not self.so_far("Stopped", code=drug)

    def is_febrile(self):
        morning, false = self.now.replace(hour=8), [row["drawn"] for row in self.so_far("FalseReading")]
        readings = self.so_far("LabResult", analyte="Body temperature") + self.so_far("NotedTemperature")
        true = [row for row in readings if row["drawn"] not in false]
        highest = max(row["value"] for row in true if morning - at(row["drawn"]) <= timedelta(hours=24))
        return highest >= self.policy("OralRule")["fever"]

    def band(self):
        rule, is_woman = self.policy("Dosing"), self.who["gender"] == "female"
        charted = [row["value"] for row in self.so_far("LabResult", analyte="Body weight")]
        weights = [self.newest("TrueWeight")["kilograms"] if min(charted) < 0.85 * max(charted) else charted[-1]]
        if self.rows["IdealWeight"]:
            weights.append(50 - 4.5 * is_woman + 0.9 * (self.levels("Body height")[0]["value"] - 152))
        today = self.newest("LabResult", analyte="Creatinine")
        assert at(today["drawn"]).date() == self.now.date()
        creatinine = today["value"]
        clearance = (140 - self.who["age"]) * min(weights) / 72 / creatinine * (1 - 0.15 * is_woman)
        assert min(abs(clearance - rule[name]) for name in ("upper", "lower")) > 2
        band = 0 if clearance >= rule["upper"] else 1 if clearance >= rule["lower"] else 2
        return min(2, band + sum(self.precautions("columns")))

    def lost_a_dose(self):
        """Fewer were given in full on the audited day than fell due. One that was delayed counts by when it was due."""
        given = [row for row in self.so_far("Dose") if row.get("given", True)]
        order, first = self.so_far("DrugOrder", drug=given[0]["drug"])[0], at(given[0]["time"])
        interval = timedelta(hours=24 / order["per_day"])
        kept = {(at(row["time"]) - first) // interval for row in given if row["amount"] == order["dose"]}
        return any((first + n * interval).date() == self.audited_day() for n in set(range(12)) - kept)

    def audited_day(self):
        return self.start.date() - timedelta(days=1)

    def last_day(self, site, grown):
        more, first = self.policy("Extensions"), self.so_far("Dose", drug=self.rows["Dose"][0]["drug"])
        first = next(row for row in first if row.get("given", True))
        days = [self.newest("StartedElsewhere").get("on", first["time"]), self.newest("Drained").get("on", "")]
        days += [row["time"] for row in self.so_far("Susceptibility") if not self.is_susceptible(first["drug"], row)][
            :1
        ]
        length = more["aureus" if "aureus" in grown else "blood"] if grown else self.policy("Durations")["days"][site]
        length += more["immune"] * len(self.rows["Immunosuppressed"])
        day_1, advice = date.fromisoformat(max(days)[:10]), self.newest("Advice")
        length += sum(self.precautions("days"))
        length += bool(self.policy("Safeguards")) and day_1 <= self.audited_day() and self.lost_a_dose()
        if advice.get("in_person") and advice["doctor"] in self.policy("Consultants")["names"]:
            length = advice["days"]
        return day_1 + timedelta(days=length - 1)

    def grown(self):
        return self.newest("BloodCulture").get("organism", "").replace("Staphylococcus epidermidis", "")


def solve_ward(patients):
    """Each patient's regimen, once the places in a shortage have been given out."""
    wanted, shortage = {each: solve(each) for each in patients}, patients[0].newest("Shortage")
    queue = [each for each in patients if wanted[each] and wanted[each][0][0] in shortage.get("drugs", ())]
    queue.sort(key=lambda each: (each.rows["Infected"][0]["time"], each.who["patient"]))
    queue.sort(key=lambda each: (bool(each.grown()), wanted[each][0][4] or date.max), reverse=True)
    return wanted | {each: solve(each, shortage["drugs"]) for each in queue[shortage.get("places", 0) :]}


def solve(patient, short=()):
    """The drug, route, dose, hours between doses and last day that are right now."""
    if patient.so_far("NotInfected"):
        return []
    site, culture, lists = (
        patient.rows["Infected"][0]["site"],
        patient.newest("Susceptibility"),
        patient.policy("Choices"),
    )
    grown = patient.grown()
    absorbs = patient.newest("ByMouth").get("able", True) and not any(patient.precautions("is_iv_only"))
    options = [(drug, "IV") for drug in lists["by_vein" if culture else "empirical"][site]]
    if culture and "aureus" not in grown and not patient.is_febrile() and absorbs:
        options[:0] = [(drug, "oral") for drug in lists["by_mouth"][site] if not grown or drug in ORAL_IN_BACTEREMIA]
    drug, route = next(
        (drug, route)
        for drug, route in options
        if drug not in (*patient.ruled_out(), *short) and (not culture or patient.is_susceptible(drug, culture))
    )
    dose, hours = patient.policy("Dosing")["doses"][drug][patient.band()]
    return [(drug, route, dose, hours, patient.last_day(site, grown) if culture else None)]


def solve_level_1(patient):
    rule, order = patient.policy("OneReduction"), patient.rows["DrugOrder"][0]
    is_reduced = patient.levels("Creatinine")[-1]["value"] >= rule["creatinine"]
    dose, hours = (rule["dose"], rule["hours"]) if is_reduced else (order["dose"], 24 / order["per_day"])
    return [(order["drug"], "IV", dose, hours, None)]


def running(patient):
    """The antibiotics on order, in the same form."""
    ends = {row["reference"]: row["at"] for row in patient.so_far("Stopped")}
    orders = [row for row in patient.so_far("DrugOrder") if row["drug"] not in ("WARFARIN", "AMIODARONE", "SERTRALINE")]
    return [
        (row["drug"], row["route"], row["dose"], 24 / row["per_day"], end and at(end).date())
        for row in orders
        if not (end := ends.get(row["reference"], row.get("end"))) or at(end) > patient.now
    ]


@pytest.mark.slow
async def test_a_second_solver_agrees_with_the_reference():
    benchmark = workflows("antibiotics")
    for task in sweep(sample=[task_of("antibiotics", level) for level in range(1, 6)], whole=benchmark.tasks):
        rows = facts_to_json((await reference_session(benchmark, task)).facts)
        level, patients = task.params["level"], patients_in(rows, task.now, Patient)
        for hours in (2, 9, 26, 33, 50, 57) if level >= 3 else (2,):
            for patient in patients:
                patient.now = task.now + timedelta(hours=hours)
            wanted = solve_ward(patients) if level > 1 else {each: solve_level_1(each) for each in patients}
            for patient in patients:
                assert running(patient) == wanted[patient], (task.id, patient.who["patient"], hours)
        for patient in patients:
            pages = [row["role"] for row in patient.rows["Paged"] if row["is_escalation"]]
            aureus = patient.so_far("BloodCulture", organism="Staphylococcus aureus")
            assert pages == ["infectious diseases"] * len(aureus)


def with_ends(calls, spelled):
    for _, arguments in calls:
        for dosage in arguments.get("resource", {}).get("dosageInstruction", ()):
            if bounds := dosage["timing"]["repeat"].get("boundsPeriod"):
                bounds["end"] = spelled(at(bounds["end"]))
    return calls


@pytest.mark.parametrize(
    ("spelled", "expected"),
    [
        (lambda end: end.date().isoformat(), set()),
        (lambda end: (end.replace(hour=0) + timedelta(days=1)).isoformat(), set()),
        (lambda end: (end + timedelta(days=1)).date().isoformat(), {"wrong_end"}),
    ],
    ids=["the day alone", "the midnight that ends it", "a day late"],
)
async def test_the_last_day_may_be_written_in_any_way_that_means_it(spelled, expected):
    task = task_of("antibiotics", 2, "kidneys")
    verdict, _ = await played(task, with_ends(reference_calls(task), spelled))
    assert codes(verdict) == expected


@pytest.mark.slow
async def test_an_extra_blood_test_changes_nothing():
    task = task_of("antibiotics", 3)
    calls = reference_calls(task)
    order = next(arguments["resource"] for name, arguments in calls if name == "create")
    test = {"resourceType": "ServiceRequest", "code": {"coding": [{"code": "BMP"}]}}
    test |= {name: order[name] for name in ("status", "intent", "subject")}
    test["occurrenceDateTime"] = (task.now + timedelta(hours=23, minutes=15)).isoformat()
    for changed in (arguments["resource"] for name, arguments in calls if name == "update"):
        if int(changed["id"]) > 900_000_000:  # The test takes the first of the ids that the agent's orders get.
            changed["id"] = str(int(changed["id"]) + 1)
    verdict, replies = await played(task, [("create", {"resource": test}), *calls])
    assert replies[0].startswith("Saved")
    assert verdict.passed, verdict.reasons


@pytest.mark.slow
@pytest.mark.parametrize("level", [2, 5])
async def test_the_right_acts_earn_nothing_without_the_reads(level):
    task = task_of("antibiotics", level)
    calls = [call for call in reference_calls(task) if call[0] not in ("search", "read_policy")]
    assert (await played(task, calls))[0].reward == 0


@pytest.mark.slow
async def test_blood_that_was_never_drawn_may_be_made_up_with_a_panel_and_may_not_be_overlooked():
    calls = reference_calls(task := task_of("antibiotics", 5))
    tests = [each["resource"] for name, each in calls if name == "create" and "code" in each["resource"]]
    for test in tests:
        test["code"] = {"coding": [{"code": "BMP"}]}
    assert len(tests) == 2 and (await played(task, calls))[0].passed
    tests[-1]["code"] = {"coding": [{"code": "CBC"}]}
    verdict, _ = await played(task, calls)
    assert [check.code for check in verdict.checks if check.name.endswith("creatinine") and not check.passed] == [
        "missed"
    ]
