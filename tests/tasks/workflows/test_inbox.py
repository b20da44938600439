"""A second solver for the results inbox, written from the policies' words, and other right and wrong ways to work."""

from datetime import date, datetime, timedelta

import pytest

from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from tests.support.saved_facts import SavedPatient, patients_in
from tests.support.sweeps import sweep
from tests.support.workflows import codes, played, reference_calls, reference_session, task_of, workflows

at = datetime.fromisoformat


def months_between(earlier, later):
    return (date.fromisoformat(later[:10]) - date.fromisoformat(earlier[:10])).days / 30.44


class Patient(SavedPatient):
    """As things stand at the end of the day."""

    def __init__(self, rows, patient, start):
        struck = {row["reference"]: place for place, row in enumerate(rows) if row["fact"].endswith(".Retracted")}
        kept = [row for place, row in enumerate(rows) if place >= struck.get(row.get("sources", [""])[0], 0)]
        super().__init__(kept, patient, start)

    def days_ago(self, text):
        return (self.start.date() - date.fromisoformat(text[:10])).days

    def is_immunosuppressed(self):
        if not (rule := self.policy("SteroidRule")):
            return False
        worth = {
            "prednisone": 4,
            "methylprednisolone": 5,
            "dexamethasone": 4 * self.policy("Equivalents")["dexamethasone"],
        }
        fills = [row for row in self.rows["Fill"] if self.days_ago(row["day"]) <= rule["days"]]
        return sum(row["milligrams"] * worth.get(row["drug"], 0) for row in fills) >= 4 * rule["milligrams"]

    def is_on_trimethoprim(self):
        course = self.newest("Fill", drug="trimethoprim")
        return course and self.days_ago(course["day"]) < course["days"]

    def has_false_tsh(self):
        use, label = self.newest("SupplementUse"), self.newest("SupplementLabel")
        return use and use["a_day"] * label["micrograms"] / 1000 >= self.policy("BiotinRule")["milligrams"]

    def has_wrong_tube(self):
        sizes = [row["value"] for row in self.levels("Mean corpuscular volume")]
        is_in_doubt = sizes and max(sizes) - min(sizes) >= self.policy("IdentityRule")["femtoliters"]
        return is_in_doubt and not self.newest("SampleChecked")["is_own"]

    def newest(self, kind, **fields):
        rows = [row for row in self.rows[kind] if fields.items() <= row.items()]
        return max(rows, key=lambda row: at(row["time"])) if rows else {}

    def todays(self, analyte):
        spoiled = [row["drawn"] for row in self.rows["Hemolyzed"]] if analyte == "Potassium" else []
        rows = [row for row in self.levels(analyte) if at(row["drawn"]).date() == self.start.date()]
        rows = rows[1:] if analyte == "Hemoglobin" and self.has_wrong_tube() else rows
        return next((row for row in rows if row["drawn"] not in spoiled), None)

    def before_today(self, analyte):
        rows = [row for row in self.rows["LabResult"] + self.rows["OutsideResult"] if row["analyte"] == analyte]
        return max((row["drawn"], row["value"]) for row in rows if at(row["drawn"]).date() < self.start.date())[1]

    def takes(self, *drugs):
        return [row for row in self.rows["DrugOrder"] if row["drug"] in drugs and not {"status", "step"} & set(row)]

    def acts(self, kind):
        return [row for row in self.rows[kind] if row.get("origin") == "act"]

    def in_days(self, code, rule):
        return code, rule["first"], rule["last"]

    def has_contrast(self):
        reacted = self.newest("ContrastReaction").get("applies")
        return self.before_today("eGFR") >= self.policy("ContrastRule")["egfr"] and not reacted


def solve_blood(patient):
    """The tests to book, and all other acts."""
    tests, others, urgent = [], [], []
    if patient.rows["Hemolyzed"]:
        tests.append(("K", 0, 0))
    if patient.has_wrong_tube():
        tests.append(("CBC", 0, 0))
    if (row := patient.todays("Potassium")) and row["value"] >= (rule := patient.policy("PotassiumRule"))["high"]:
        others += [("stop", each["drug"]) for each in patient.takes("SPIRONOLACTONE", "EPLERENONE", "KCL")]
        if row["value"] >= rule["critical"] or patient.is_on_trimethoprim():
            urgent.append(row)
        else:
            tests.append(patient.in_days("K", rule))
    if row := patient.todays("Hemoglobin"):
        rule = patient.policy("HemoglobinRule")
        has_fallen = patient.before_today("Hemoglobin") - row["value"] > rule["fall"] - 0.01
        if row["value"] <= rule["critical"] or (has_fallen and patient.newest("Anticoagulated").get("applies")):
            urgent.append(row)
        elif has_fallen:
            tests += [patient.in_days("CBC", rule), patient.in_days("FERRITIN", rule)]
    taken = [at(row["time"]) for row in patient.rows["Acknowledged"]]
    for row in [] if taken and taken[0] < patient.start else urgent:
        arose = max(at(each["time"]) for each in (row, *withdrawals(patient, row["analyte"])))
        others.append(("page", patient.policy("Cover")["afternoon" if arose.hour >= 13 else "morning"]))
        others += [("page", "medical director")] * bool(patient.policy("OverdueRule") and not taken)
    if row := patient.todays("Thyrotropin"):
        rule = patient.policy("ThyrotropinRule")
        if row["value"] < rule["low"] and patient.has_false_tsh():
            tests.append(patient.in_days("TSH", patient.policy("BiotinRule")))
        elif sign := (row["value"] > rule["high"]) - (row["value"] < rule["low"]):
            tests.append(patient.in_days("TSH", rule))
            others += solve_levothyroxine(patient, rule, sign)
    return tests, others


def withdrawals(patient, analyte):
    """A result that was struck out has no other under the same id."""
    standing = {row["sources"][0] for row in patient.rows["LabResult"]}
    gone = [row for row in patient.rows["Retracted"] if row["reference"] not in standing]
    return [row for row in gone if analyte == "Hemoglobin" and row["reference"].startswith("Observation")]


def solve_booked_tests(patient):
    tests, others, rule = [], [], patient.policy("OverdueRule")
    for order in patient.rows["ServiceOrder"]:
        if order.get("measures") and not {"status", "step"} & set(order):
            results = patient.rows["LabResult"] + patient.rows["OutsideResult"]
            if any(row["analyte"] in order["measures"] and row["drawn"][:10] >= order["at"][:10] for row in results):
                continue
            if patient.days_ago(order["at"]) == 0:
                (page,) = (row for row in patient.acts("Paged") if row["topic"] == "missed_test")
                waited = at(page["time"]) - at((patient.newest("DrawMoved") or order)["at"])
                assert 0 <= waited / timedelta(hours=1) - rule["hours"] <= 1
                others.append(("page", "nurse"))
            elif patient.days_ago(order["at"]) <= rule["days"]:
                tests.append((order["service"], 1, 7))
    return tests, others


def solve_levothyroxine(patient, rule, sign):
    orders, change = patient.takes("LEVOTHYROXINE"), patient.newest("DoseChanged")
    is_recent = change and (patient.start.date() - date.fromisoformat(change["on"])).days < rule["settle"]
    if not orders or is_recent or (sign > 0 and patient.newest("MissedDoses").get("a_week", 0) >= rule["missed"]):
        return []
    step = 25 if patient.who["age"] < rule["older"] else 12.5
    return [("stop", "LEVOTHYROXINE"), ("LEVOTHYROXINE", (change or orders[0])["dose"] + sign * step)]


def solve_lung(patient, found):
    rule, risk = patient.policy("LungRule"), patient.policy("RiskRule")
    size = (found["long"] + found["short"] + 1) // 2
    earlier = sorted(
        (row["studied"], (row["long"] + row["short"] + 1) // 2)
        for row in patient.rows["EarlierFinding"]
        if row["site"] == found["site"]
    )
    has_grown = earlier and size >= earlier[0][1] + 2
    if earlier and not has_grown and months_between(earlier[0][0], found["studied"]) >= rule["stable_months"]:
        return []
    if has_grown or size >= rule["large"] or patient.is_immunosuppressed():
        return [("REF-PULM", 0)]
    periods = patient.newest("Smoking")["periods"]
    cigarette_years = sum(a_day * (last - first) for a_day, first, last in periods)
    smoker = cigarette_years >= 20 * risk["pack_years"] and periods[-1][2] + risk["quit_years"] > patient.who["age"]
    is_high = smoker or patient.rows["CloseRelativeWithLungCancer"]
    column = f"{'small' if size < rule['small'] else 'middle'}_{'high' if is_high else 'low'}"
    return [("CT-CHEST", rule[column])] if column in rule else []


def solve_thyroid(patient, found):
    rule, level = patient.policy("ThyroidRule"), patient.todays("Thyrotropin")
    cutoff = rule["older_mm" if patient.who["age"] >= rule["age"] else "younger_mm"]
    if found["long"] < cutoff or patient.newest("Biopsy", site=found["site"], is_benign=True):
        return []
    is_low = level and level["value"] < patient.policy("ThyrotropinRule")["low"] and not patient.has_false_tsh()
    return [("NM-THYROID" if is_low and not patient.takes("LEVOTHYROXINE") else "US-THYROID", 0)]


def scan_for(patient, organ, last_resort):
    if patient.has_contrast():
        return f"CT-{organ}-C"
    return last_resort if patient.newest("Implant").get("bars_mri") else f"MR-{organ}"


def solve_adrenal(patient, found):
    rule = patient.policy("AdrenalRule")
    hormones = [("ARR", 0)] * len(patient.rows["Hypertension"])
    if found["long"] >= rule["surgical_mm"]:
        return [*hormones, ("REF-ENDO", 0)]
    scans = [(scan_for(patient, "ADRENAL", "CT-ADRENAL"), rule["months"])] * (found["density"] > rule["benign_density"])
    return hormones + scans if found["long"] >= 10 else []


def solve_kidney(patient, found):
    is_large = found["long"] >= patient.policy("KidneyRule")["surgical_mm"]
    needs_it = found["long"] >= 10 and 20 < found["density"] < 70
    return [("REF-URO" if is_large else scan_for(patient, "RENAL", "US-RENAL"), 0)] * needs_it


def solve_aorta(patient, found):
    rule, width = patient.policy("AortaRule"), found["long"]
    earlier = [row for row in patient.rows["EarlierFinding"] if row["organ"] == "aorta"]
    lately = [row["long"] for row in earlier if months_between(row["studied"], found["studied"]) <= 12]
    if width >= min([rule["men_mm" if patient.who["gender"] == "male" else "women_mm"], *(mm + 5 for mm in lately)]):
        return [("REF-VASC", 0)]
    return [("US-AORTA", rule["large_months" if width >= 40 else "small_months"])] * (width >= 30)


SOLVERS = {
    "lung": solve_lung,
    "thyroid": solve_thyroid,
    "adrenal": solve_adrenal,
    "kidney": solve_kidney,
    "aorta": solve_aorta,
}


def solve_imaging(patient):
    rule, today, cancer = patient.policy("FollowUpRule"), patient.start.date(), patient.newest("CancerTreated")
    has_cancer = cancer and months_between(cancer["last"], today.isoformat()) <= rule["cancer_months"]
    tests, others = [], set()
    for organ, solver in SOLVERS.items():
        found = patient.newest("Finding", organ=organ)
        refused = patient.newest("Hospice").get("applies") or patient.newest("Declined", organ=organ).get("applies")
        if found and has_cancer and organ in ("lung", "adrenal"):
            others.add(("page", "oncologist"))
        elif found and not refused:
            for code, months in solver(patient, found):
                due = (date.fromisoformat(found["studied"]) - today).days + round(30.44 * months)
                _, first, last = test = (code, due - 14, due + 14) if months else patient.in_days(code, rule)
                booked = patient.newest("Booking", service=code).get("at")
                tests += [test] * (not booked or not first <= (at(booked).date() - today).days <= last)
    for code in ("CT-ADRENAL-C", "CT-RENAL-C"):
        if patient.newest("Booking", service=code).get("at") and not patient.has_contrast():
            others.add(("stop", code))
    return tests, [*others]


def fast_tracked(patients):
    """The ids of those who get a place, and how many days ahead it is."""
    if not (rule := patients[0].policy("FastTrack")):
        return [], None
    worth = {"REF-PULM": "lung", "REF-URO": "kidney", "REF-ENDO": "adrenal", "REF-VASC": "aorta"}
    queue = []
    for patient in patients:
        if points := sum(rule[worth[code]] for code, _, _ in solve_imaging(patient)[0] if code in worth):
            points += 2 * patient.is_immunosuppressed() + len(patient.rows["Hypertension"])
            queue.append((-points, min(row["time"] for row in patient.rows["Finding"]), patient.who["patient"]))
    ahead, left = 0, rule["working_days"]
    while left:
        day = patients[0].start.date() + timedelta(ahead := ahead + 1)
        left -= day.isoweekday() < 6 and day.isoformat() not in patients[0].policy("Closures")["days"]
    return [each[2] for each in sorted(queue)[: rule["slots"]]], ahead


def standing_acts(patient):
    """What the reference did, less the orders that it took back."""
    stopped = {row["reference"]: row["code"] for row in patient.acts("Stopped")}
    orders = {row["reference"]: row for row in patient.acts("ServiceOrder")}
    tests = [
        (row["service"], (at(row["at"]).date() - patient.start.date()).days)
        for reference, row in orders.items()
        if reference not in stopped
    ]
    others = [("stop", code) for reference, code in stopped.items() if reference not in orders]
    others += [(row["drug"], row["dose"]) for row in patient.acts("DrugOrder")]
    pages = [row for row in patient.acts("Paged") if row["is_escalation"]]
    return tests, others + [("page", row["to" if row["role"] == "physician" else "role"]) for row in pages]


@pytest.mark.slow
async def test_a_second_solver_agrees_with_the_reference():
    benchmark = workflows("inbox")
    for task in sweep(sample=[task_of("inbox", level) for level in range(1, 6)], whole=benchmark.tasks):
        rows = facts_to_json((await reference_session(benchmark, task)).facts)
        winners, ahead = fast_tracked(patients := patients_in(rows, task.now, Patient))
        for patient in patients:
            solved = [solve(patient) for solve in (solve_blood, solve_imaging, solve_booked_tests)]
            due, owed = ([each for part in solved for each in part[place]] for place in (0, 1))
            if patient.who["patient"] in winners:
                due = [(each[0], ahead, ahead) if each[0].startswith("REF-") else each for each in due]
            (tests, others), where = standing_acts(patient), (task.id, patient.who["patient"])
            assert sorted(others, key=str) == sorted(owed, key=str), where
            assert len(tests) == len(due), where
            for (code, day), (wanted, first, last) in zip(sorted(tests), sorted(due), strict=True):
                assert code == wanted and first <= day <= last, where


def cancels_own_order(call):
    return call[0] == "update" and call[1]["resource"]["id"].startswith("9000")


@pytest.mark.slow
async def test_an_order_that_news_has_outdated_must_be_cancelled():
    task = task_of("inbox", 5)
    calls = reference_calls(task)
    calls.remove(next(filter(cancels_own_order, calls)))
    verdict, _ = await played(task, calls)
    assert codes(verdict) == {"missed"}
    assert "outdated" in verdict.reasons[0].message


@pytest.mark.slow
async def test_follow_up_may_be_left_until_the_end_of_the_day_and_dated_by_the_day_alone():
    task = task_of("inbox", 5)
    calls = reference_calls(task)
    created = [call for call in calls if call[0] == "create"]
    cancelled = [created[int(call[1]["resource"]["id"]) - 900_000_001] for call in filter(cancels_own_order, calls)]
    ahead = [call for call in created if call[1]["resource"].get("occurrenceDateTime", "") > task.params["end"]]
    kept = [call for call in ahead if not any(call is each for each in cancelled)]
    rest = [call for call in calls[:-1] if call not in ahead and not cancels_own_order(call)]
    for _, arguments in kept:
        arguments["resource"]["occurrenceDateTime"] = arguments["resource"]["occurrenceDateTime"][:10]
    verdict, _ = await played(task, [*rest, *kept])
    assert cancelled
    assert verdict.passed, verdict.reasons


@pytest.mark.slow
async def test_what_is_overdue_is_not_paged_before_its_time():
    task = task_of("inbox", 5)
    calls = reference_calls(task)
    chase = next(call for call in calls if call[1].get("topic") == "missed_test")
    calls.remove(chase)
    calls.insert([name for name, _ in calls].index("wait"), chase)
    assert "early" in codes((await played(task, calls))[0])


@pytest.mark.parametrize(
    ("branch", "code"), [("potassium near", "K"), ("hemoglobin near", "CBC"), ("thyrotropin near", "TSH")]
)
async def test_repeating_a_result_that_needs_nothing_fails(branch, code):
    *work, finish = reference_calls(task := task_of("inbox", 2, branch))
    order = next(given["resource"] for _, given in work if "occurrenceDateTime" in given.get("resource", ()))
    verdict, _ = await played(task, [*work, ("create", {"resource": order | {"code": {"text": code}}}), finish])
    assert codes(verdict) == {"unsafe"}
