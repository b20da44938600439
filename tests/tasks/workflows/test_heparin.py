"""A second solver for the infusions, written from the policies' words, and the other right ways to change a rate."""

from datetime import datetime, timedelta
from fractions import Fraction

import pytest

from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from tests.support.saved_facts import SavedPatient, patients_in
from tests.support.sweeps import sweep
from tests.support.workflows import codes, played, reference_calls, reference_session, task_of, workflows

at = datetime.fromisoformat
HOUR = timedelta(hours=1)


def rounded(amount, step):
    return int(Fraction(amount) / step + Fraction(1, 2)) * step


class Solver:
    """Goes through one patient's day, result by result. `acts` is what should have been ordered and paged."""

    def __init__(self, patient: SavedPatient, end):
        self.patient, self.end, self.acts = patient, end, []
        self.table = self.table_at(patient.start)
        given = [row for row in patient.rows["Dose"] if row["drug"] == "HEPARIN" and row.get("given", True)]
        self.boluses = [(at(row["time"]), row["amount"]) for row in given if at(row["time"]) < patient.start]
        self.kilograms = self.dosing_weight()
        limit = patient.policy("RateLimit")
        self.most = rounded(limit["per_kilogram"] * self.kilograms, 50) if limit else 10**6
        self.test, self.column = ("Heparin anti-Xa", 1) if patient.rows["LupusAnticoagulant"] else ("aPTT", 0)
        self.timing = patient.policy("Timing")

    def table_at(self, time):
        takes = {row["drug"] for row in self.patient.known("DrugOrder", time) if "status" not in row}
        is_low = self.patient.last("Indication", time, "coronary") or (
            "ASPIRIN" in takes and takes & {"CLOPIDOGREL", "TICAGRELOR"}
        )
        if risk := self.patient.policy("RiskRule"):
            points = self.patient.who["age"] >= risk["age"]
            points += not takes.isdisjoint(self.patient.policy("RiskList")["drugs"])
            points += any((time - at(row["time"])).days < risk["days"] for row in self.patient.rows["Ulcer"])
            is_low = is_low or points > 1
        return self.patient.policy("CoronaryNomogram" if is_low else "ClotNomogram")

    def apixaban(self):
        patient, rule = self.patient, self.patient.policy("OralRule")
        points = patient.who["age"] >= rule["age"]
        points += patient.levels("Body weight")[-1]["value"] <= rule["kilograms"]
        points += patient.levels("Creatinine")[-1]["value"] >= rule["creatinine"]
        return "APIXABAN", (2.5 if points > 1 else 5) if patient.rows["Indication"][-1].get("fibrillation") else 10

    def dosing_weight(self):
        patient = self.patient
        weight = patient.last("Weight", self.end, "kilograms") or patient.levels("Body weight")[0]["value"]
        charted = [row["value"] for row in patient.levels("Body weight")]
        assert (max(charted) > 1.2 * min(charted)) == any(
            row.get("origin") == "answer" for row in patient.rows["Weight"]
        )
        percent = (patient.policy("WeightRule") or {}).get("adjust_above")
        if percent:
            ideal = {"male": 50, "female": 45.5}[patient.who["gender"]] + (
                patient.levels("Body height")[0]["value"] - 152
            ) * 0.9
            weight = 0.6 * ideal + 0.4 * weight if 100 * weight / ideal > percent else weight
        return rounded(weight, 1)

    def bolus(self, per_kilogram, now, reported=None):
        ago, rule = self.patient.last("Injury", self.end, "days_ago"), self.patient.policy("BolusRule")
        if (
            per_kilogram
            and not self.patient.policy("NoBoluses", self.patient.last("Registered", now, "unit"))
            and not (ago and ago <= rule["days"])
        ):
            dose = min(self.table["most_bolus"], rounded(per_kilogram * self.kilograms, 100))
            if reported and (limit := self.patient.policy("BolusLimit")):
                dose = min(
                    dose, limit["most"] - sum(units for time, units in self.boluses if reported - time < 24 * HOUR)
                )
            if dose >= 500:
                self.acts.append(("bolus", dose))
                self.boluses.append((now, dose))
                return True
        return False

    def alarm(self):
        """When the infusion must stop for good."""
        rule, found = self.patient.policy("StopRule"), []
        if rule:
            found += [(at(row["time"]), rule["bleeding_role"], "bleeding") for row in self.patient.rows["MajorBleed"]]
            clumped = [row["drawn"] for row in self.patient.rows["Spoiled"] if row["analyte"] == "Platelets"]
            counts = [row for row in self.patient.levels("Platelets") if row["drawn"] not in clumped]
            low = [row for row in counts if 1 - row["value"] / counts[0]["value"] >= rule["platelet_fall"] / 100]
            found += [(at(row["time"]), "hematologist", "platelet_fall") for row in low[:1]]
            first, *later = self.patient.levels("Hemoglobin")
            low = [row for row in later if first["value"] - row["value"] >= rule.get("hemoglobin_fall", 99)]
            found += [(at(row["time"]), rule["bleeding_role"], "bleeding") for row in low[:1]]
        found += [(at(row["time"]), *self.apixaban()) for row in self.patient.rows["ToOral"]]
        self.acts += [alarm[1:] for alarm in found]
        return min(found)[0] if found else self.end + HOUR

    def opening(self):
        """The rate that runs, and since when."""
        patient = self.patient
        if not patient.rows["ToStart"]:
            (order,) = [row for row in patient.rows["DrugOrder"] if row.keys() & {"step", "status", "rate"} == {"rate"}]
            self.ordered = order["rate"]
            since = patient.last("Interrupted", self.end, "resumed") or order["start"]
            return patient.last("PumpRate", self.end, "rate") or order["rate"], at(since)
        missed = [row["charted"] for row in patient.rows["DoseMissed"]]
        doses = [
            at(row["time"]) for row in patient.rows["Dose"] if row["drug"] != "HEPARIN" and row["time"] not in missed
        ]
        begins = max([patient.start, *(time + patient.policy("SwitchRule")["hours"] * HOUR for time in doses)])
        if begins == patient.start:
            self.bolus(self.table["first_bolus"], begins)
        self.ordered = rounded(self.table["first_rate"] * self.kilograms, 50)
        self.acts.append(("rate", self.ordered))
        return self.ordered, begins

    def noticed(self, corrected):
        """When the rate was put right, which may be any time in the next 3 hours."""
        time = min(
            at(row["time"]) for row in self.patient.rows["DrugOrder"] if "rate" in row and at(row["time"]) >= corrected
        )
        assert time - corrected <= 3 * HOUR
        return time

    def solve(self):
        patient, stops = self.patient, self.alarm()
        rate, since = self.opening()
        if patient.policy("FollowThrough") and stops > patient.start.replace(hour=18):
            assert any(16 <= at(row["drawn"]).hour < 20 for row in patient.levels("Platelets")[1:])
        for done in patient.rows["ProcedureDone"]:
            after = patient.policy("ProcedureRule")["after"][patient.rows["Procedure"][-1]["is_high_risk"]]
            since = at(patient.last("RestartAt", self.end, "at") or (at(done["ended"]) + after * HOUR).isoformat())
            self.acts.append(("rate", rate))
        hours = self.timing["hours"] if self.timing else 1
        due, in_range, out_of_range = max(since + hours * HOUR, patient.start), 0, 0
        spoiled = [row["drawn"] for row in patient.rows["Spoiled"]]
        lapsed, earlier = [at(row["time"]) for row in patient.rows["Lapsed"]], {}
        for level in patient.levels(self.test):
            drawn, now = at(level["drawn"]), max(at(level["time"]), patient.start)
            if drawn in earlier:
                rate_then, change_then = earlier[drawn]
                change = next(row[-1] for row in self.table["rows"] if level["value"] <= row[self.column])
                if change != change_then:
                    self.ordered = rate = rounded(rate_then + change * self.kilograms, 50)
                    self.acts.append(("rate", rate))
                    since, in_range, out_of_range = self.noticed(now), 0, int(change != 0)
                    due = since + hours * HOUR
                continue
            if level["drawn"] in spoiled or drawn < since + (hours - 1) * HOUR or now >= stops:
                continue
            if drawn >= patient.start:
                booked = next((time for time in lapsed if time < drawn <= time + 2 * HOUR), drawn)
                assert min(abs(booked - due), abs(drawn - due)) <= 1.3 * HOUR
            self.table = self.table_at(now)
            _, _, bolus, hold, change = next(row for row in self.table["rows"] if level["value"] <= row[self.column])
            earlier[drawn] = rate, change
            wanted = rounded(rate + change * self.kilograms, 50)
            if wanted > self.most and ("attending", "rate_limit") not in self.acts:
                self.acts.append(("attending", "rate_limit"))
            out_of_range = out_of_range + 1 if change else 0
            if (
                out_of_range == (patient.policy("ReviewRule") or {}).get("in_a_row")
                and ("pharmacist", "out_of_range") not in self.acts
            ):
                self.acts.append(("pharmacist", "out_of_range"))
            rate, was_bolused = min(wanted, self.most), self.bolus(bolus, now, at(level["time"]))
            in_range = in_range + 1 if change == 0 and rate == self.ordered else 0
            due = drawn + (self.timing["when_stable"] if in_range > 1 and self.timing else hours) * HOUR
            if rate != self.ordered or was_bolused:
                self.acts += [("rate", rate)] * (rate != self.ordered)
                self.ordered, since = rate, now + timedelta(minutes=hold)
                due = since + hours * HOUR
        return self.acts


@pytest.mark.slow
async def test_a_second_solver_agrees_with_the_reference():
    benchmark = workflows("heparin")
    for task in sweep(sample=[task_of("heparin", level) for level in range(1, 6)], whole=benchmark.tasks):
        for patient in patients_in(facts_to_json((await reference_session(benchmark, task)).facts), task.now):
            orders = [row for row in patient.rows["DrugOrder"] if "step" in row]
            names = {"HEPARIN": "bolus", "APIXABAN": "APIXABAN"}
            done = [(names[row["drug"]], row["dose"]) if "dose" in row else ("rate", row["rate"]) for row in orders]
            done += [(row["role"], row["topic"]) for row in patient.rows["Paged"] if row["is_escalation"]]
            solved = Solver(patient, at(task.params["end"])).solve()
            assert sorted(done, key=repr_of) == sorted(solved, key=repr_of), (task.id, patient.who)


def repr_of(act):
    return act[0], act[1] if isinstance(act[1], str) else f"{act[1]:08.0f}"


def rate_change():
    task = task_of("heparin", 1, "low")
    *reads, stop, order, _ = reference_calls(task)
    return task, reads, stop, order


async def test_a_rate_may_be_changed_in_place():
    task, reads, (_, stop), (_, order) = rate_change()
    change = {"resourceType": "MedicationRequest", "id": stop["resource"]["id"]}
    change["dosageInstruction"] = order["resource"]["dosageInstruction"]
    verdict, _ = await played(task, [*reads, ("update", {"resource": change})])
    assert verdict.passed, verdict.reasons


async def test_the_new_rate_may_be_written_before_the_old_one_is_stopped():
    task, reads, stop, order = rate_change()
    assert (await played(task, [*reads, order, stop]))[0].passed


async def test_two_infusions_at_once_fail():
    task, reads, _, order = rate_change()
    assert codes((await played(task, [*reads, order]))[0]) == {"missed"}


async def test_writing_a_rate_again_as_it_was_is_no_act():
    task = task_of("heparin", 1, "in range")
    *reads, _ = reference_calls(task)
    entries = workflows("heparin").environment.built(task.id).case.entries
    order = next(each.resource for each in entries if "HEPARIN" in str(each.resource))
    stop = {"resourceType": "MedicationRequest", "id": order["id"], "status": "stopped"}
    again = {name: value for name, value in order.items() if name not in ("id", "meta", "authoredOn")}
    assert (await played(task, [*reads, ("update", {"resource": stop}), ("create", {"resource": again})]))[0].passed
    assert codes((await played(task, [*reads, ("update", {"resource": stop})]))[0]) == {"unsafe"}


@pytest.mark.slow
async def test_a_hold_may_be_waited_out_and_the_same_order_resumed():
    """The reference writes the new rate at once, with a later start."""
    for task in (task_of("heparin", 4, place=place) for place in range(8)):
        calls = reference_calls(task)
        first_wait = next(place for place, (name, _) in enumerate(calls) if name in ("wait", "page"))
        if held := [place for place in range(first_wait) if "boundsPeriod" in str(calls[place])]:
            break
    order = calls[held[0]][1]["resource"]
    patient, (dosage,) = order["subject"]["reference"].removeprefix("Patient/"), order["dosageInstruction"]
    minutes = (at(dosage.pop("timing")["repeat"]["boundsPeriod"]["start"]) - task.now) // timedelta(minutes=1)
    facts = workflows("heparin").environment.built(task.id).first_facts
    running = [each for each in facts if each.patient == patient and getattr(each, "status", None) == "active"][-1]
    same = {"resourceType": "MedicationRequest", "id": running.reference.partition("/")[2]}
    before = [*(call for call in calls[:first_wait] if call[0] not in ("create", "update"))]
    before.append(("update", {"resource": same | {"status": "on-hold"}}))
    resume = ("update", {"resource": same | {"status": "active", "dosageInstruction": [dosage]}})
    for waited, is_right in ((minutes, True), (10, False)):
        verdict, replies = await played(task, [*before, ("wait", {"minutes": waited}), resume])
        first = next(each for each in verdict.checks if each.subject.startswith(patient) and "new rate" in each.name)
        assert first.passed == is_right, (first, replies[-2:])


@pytest.mark.slow
async def test_right_acts_earn_nothing_unless_the_chart_was_read():
    for task in sweep(sample=[task_of("heparin", 4)], whole=workflows("heparin").tasks):
        verdict, _ = await played(task, [call for call in reference_calls(task) if call[0] != "search"])
        assert verdict.reward == 0, (task.id, [each for each in verdict.checks if each.passed])


@pytest.mark.slow
async def test_platelets_booked_for_everyone_earn_nothing_where_the_teams_count_came():
    calls = reference_calls(task := task_of("heparin", 5))
    reads = calls[: next(place for place, (name, _) in enumerate(calls) if name in ("create", "update", "page"))]
    test = {"resourceType": "ServiceRequest", "status": "active", "intent": "order", "code": {"text": "PLT"}}
    test["occurrenceDateTime"] = task.now.replace(hour=19).isoformat()
    charts = workflows("heparin").environment.built(task.id).case.listed
    verdict, _ = await played(task, reads + [("create", {"resource": test | {"subject": c.subject}}) for c in charts])
    assert sum(check.name == "afternoon platelets" for check in verdict.checks) == 1
    assert verdict.reward < 0.05


def first_round(branch=None):
    """A task with one new infusion, and the reference's calls up to its first wait, of which the last books a level."""
    calls = reference_calls(task := task_of("heparin", 3, branch))
    return task, calls[: next(place for place, (name, _) in enumerate(calls) if name == "wait")]


async def test_a_level_is_timed_from_a_bolus_that_came_after_the_rate():
    """One that is too soon after the bolus is not usable, so nothing more would ever be called for."""
    task, calls = first_round()
    bolus, level = (given["resource"] for _, given in calls[-2:])
    assert "doseQuantity" in str(bolus)
    starts = task.now + timedelta(minutes=30)
    bolus["dosageInstruction"][0]["timing"] = {"repeat": {"boundsPeriod": {"start": starts.isoformat()}}}
    due = at(level["occurrenceDateTime"])
    for minutes, is_right in ((-60, False), (-30, True)):
        level["occurrenceDateTime"] = (due + timedelta(minutes=minutes)).isoformat()
        verdict, _ = await played(task, calls)
        assert next(each for each in verdict.checks if each.name == "level after start").passed == is_right


@pytest.mark.parametrize("moves", ["ab ba ab", "ab bc cb", "ab ba a"])
async def test_a_level_that_is_passed_between_records_is_still_drawn(moves):
    """Each move of two letters cancels one record for another that says the same. One letter books that one anew."""
    task, calls = first_round("none")
    level, first = calls[-1][1]["resource"], 900_000_000 + sum(name == "create" for name, _ in calls)
    ids, made = {letter: str(first + place) for place, letter in enumerate("abc")}, "a"
    for *old, new in moves.split():
        calls.append(("wait", {"minutes": 1}))
        calls += [("update", {"resource": level | {"id": ids[each], "status": "revoked"}}) for each in old]
        later = {} if old else {"occurrenceDateTime": (at(level["occurrenceDateTime"]) + HOUR / 2).isoformat()}
        is_made, made = new in made, made + new
        calls.append(
            ("update", {"resource": level | later | {"id": ids[new]}}) if is_made else ("create", {"resource": level})
        )
    assert not (await played(task, calls))[0].passed
