"""A second solver for the refill queue, written from the policies' words, and other ways of doing the work."""

import json
from datetime import date, datetime, timedelta
from itertools import pairwise

import pytest

from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from tests.support.sweeps import sweep
from tests.support.workflows import (
    codes,
    played,
    reference_calls,
    reference_session,
    task_of,
    unsafe_repeats,
    workflows,
)

FAMILY = "refills"
FEEDBACK = "cds_send_feedback"
TESTS = {
    "LISINOPRIL": ("Potassium", "K"),
    "LEVOTHYROXINE": ("Thyrotropin", "TSH"),
    "METFORMIN": ("Creatinine", "CREAT"),
    "ATORVASTATIN": ("Alanine aminotransferase", "ALT"),
    "ALLOPURINOL": ("Uric acid", "URATE"),
}


def day_of(text):
    return date.fromisoformat(text[:10])


class Chart:
    """The saved facts of one patient, as plain dictionaries. It shares no code with the rule."""

    def __init__(self, rows, patient, task):
        self.patient, self.rivals, start = patient, [], task.now.isoformat()
        rows = [row for row in rows if row.get("patient", patient) == patient]
        later = [row for row in rows if row.get("time", "") > start and row.get("origin") not in ("act", "policy")]
        self.news = [row for row in later if row["fact"].endswith((".DoseChanged", ".Discontinued"))]
        rows = [row for row in rows if row not in self.news]
        marks = {row["reference"]: row["time"] for row in rows if row["fact"] == "workflow.Retracted"}

        def as_of(time):
            """Without what had been taken back by then, or was yet to take its place."""
            for row in (row for row in rows if row.get("origin") != "act"):
                mark = marks.get(row.get("sources", [""])[0])
                if mark is None or (row["time"] < mark) == (time < mark):
                    yield row

        self.morning, self.evening = list(as_of(start)), list(as_of("9"))
        self.rows = self.morning
        self.acts = [row for row in rows if row.get("origin") == "act"]
        self.now, self.today, self.level = task.now.isoformat(), task.now.date(), task.params["level"]

    def of(self, kind, /, **fields):
        rows = [row for row in self.rows if row["fact"].endswith(f".{kind}") and fields.items() <= row.items()]
        return sorted(rows, key=lambda row: row.get("time", ""))

    def policy(self, kind):
        current = (row for row in reversed(self.of(kind)) if row.get("time", "") <= self.now < row.get("until", "9"))
        return next(current, {})

    def exceeds(self, days, limit):
        """No task may turn on how the ends of a span are counted."""
        assert abs(days - limit) > 1
        return days > limit

    def empty_on(self, drug):
        """Tablets are counted out day by day."""
        fills, is_counted = self.of("Filled", drug=drug), self.policy("SupplyCounted")
        prescribed = self.of("DrugOrder", drug=drug)[-1]["dose"]
        doses = {day_of(row["time"]): row["dose"] for row in self.of("DoseChanged", drug=drug) if is_counted}
        nights = {day_of(row["admitted"]) + timedelta(each) for row in self.of("Stay") for each in range(row["nights"])}
        day, stock = day_of(fills[0]["day"]), 0
        while day <= day_of(fills[-1]["day"]) or stock > 0:
            stock += sum(row["days"] * prescribed for row in fills if row["day"] == str(day))
            dose = [prescribed, *(dose for since, dose in doses.items() if since <= day)][-1]
            stock = max(0, stock - dose * (day not in nights))
            day += timedelta(1)
        return day

    def place_in_line(self, drug):
        """In the morning, and once those whose drug is ended during the day have left it."""
        line = [each for each in self.rivals if each.of("Requested", drug=drug) and each.step(drug) == "full"]
        days = sorted(each.empty_on(drug) for each in line)
        assert all((later - earlier).days > 3 for earlier, later in pairwise(days))
        line.sort(key=lambda each: (not each.of("Bled"), each.empty_on(drug)))
        ahead = line[: line.index(self)]
        return len(ahead), sum(not any(row["drug"] == drug for row in each.news) for each in ahead)

    def step(self, drug):
        """The protocol's step that settles it."""
        if self.of("Discontinued", drug=drug):
            return "refuse"
        is_controlled = drug in self.policy("Controlled").get("drugs", ())
        if fills := self.of("Filled", drug=drug):
            empty = self.empty_on(drug)
            is_away = any(row["first"] <= str(empty) <= row["last"] for row in self.of("Away")) and not is_controlled
            if self.exceeds((empty - self.today).days, self.policy("Protocol")["early_days"]) and not is_away:
                return "refuse"
        if is_controlled:
            return "controlled"
        if any(
            self.of("Taking", drug=row["other_drug"])[-1]["does"]
            for row in self.of("Card", drug=drug, kind="interaction")
        ):
            return "interacts"
        if drug in (risk := self.policy("FallRisk")).get("drugs", ()):
            days = {day_of(row["day"]) for row in self.of("Fell")}
            if sum(not self.exceeds((self.today - each).days, risk["days"]) for each in days) >= 2:
                return "falls"
        if drug not in TESTS:
            return "full"
        results = self.of("LabResult", analyte=TESTS[drug][0])
        if not self.of("Retracted", analyte=TESTS[drug][0]):
            results += self.of("OutsideResult", analyte=TESTS[drug][0])
        latest, table = max(results, key=lambda row: row["drawn"]), self.policy("Monitoring")
        assert latest["value"] != table["limits"][drug]
        if latest["value"] > table["limits"][drug]:
            return "high"
        if (kidneys := self.policy("KidneyLimit")).get("drug") == drug:
            (who,), weight = self.of("Registered"), self.of("LabResult", analyte="Body weight")[-1]["value"]
            clearance = (140 - who["age"]) * weight / 72 / latest["value"] * {"female": 0.85, "male": 1}[who["gender"]]
            if not self.exceeds(clearance, kidneys["clearance"]):
                return "high"
        halved = self.of("Registered")[0]["age"] >= self.policy("OlderPatients").get("age", 999)
        overdue = self.exceeds((self.today - day_of(latest["drawn"])).days, table["days"][drug] / (1 + halved))
        if self.policy("TestAfterChange"):
            overdue |= any(row["time"] > latest["drawn"] for row in self.of("DoseChanged", drug=drug))
        return "full" if not overdue else "overdue again" if fills and fills[-1]["days"] <= 30 else "short"

    def solve(self, request):
        drug = request["drug"]
        first = self.step(drug)
        self.rows = self.evening
        second = self.step(drug)
        self.rows = self.morning
        if first == "full" and (shortage := self.policy("Shortage")).get("drug") == drug:
            first, second = ("full" if each < shortage["places"] else "waits" for each in self.place_in_line(drug))
        yield from self.carry_out(request, first)
        if second != first:
            yield from [("stop", drug)] if first in ("full", "short") else ()
            yield from (act for act in self.carry_out(request, second) if not act[0].startswith("card"))

    def carry_out(self, request, step):
        drug, protocol = request["drug"], self.policy("Protocol")
        dose = (self.of("DrugOrder", drug=drug) + self.of("DoseChanged", drug=drug))[-1]["dose"]
        if step in ("full", "short"):
            yield "renew", drug, dose, (days := protocol["supply_days" if step == "full" else "short_days"])
            for row in (row for row in self.news if row["drug"] == drug):
                yield "stop", drug
                yield from [("renew", drug, row["dose"], days)] if "dose" in row else ()
        elif step not in ("refuse", "waits"):
            if self.policy("Overdue") and not self.of("Acknowledged", drug=drug):
                yield "page", "practice manager", request["sources"][0]
            yield (
                "page",
                (self.policy("Controlled") if step == "controlled" else protocol)["reviewer"],
                request["sources"][0],
            )
        if self.level == 1:
            return
        if needs_test := step in ("short", "overdue again"):
            yield "test", TESTS[drug][1]
        yield (
            request["sources"][0],
            {"full": "completed", "short": "completed", "refuse": "rejected"}.get(step, "on-hold"),
        )
        for card in self.of("Card", drug=drug):
            right = {
                "renew": step == "full" and card.get("dose") == dose,
                "monitor": needs_test,
                "interaction": step == "interacts",
            }
            yield card["uuid"], "accepted" if right[card["kind"]] else "overridden"

    def check_wait_for_sample(self, order):
        analyte = TESTS.get(order["drug"], [None])[0]
        for sample in self.of("SampleTaken", analyte=analyte):
            if not any(row["time"] > self.now for row in self.of("LabResult", analyte=analyte)):
                waited = datetime.fromisoformat(order["time"]) - datetime.fromisoformat(sample["drawn"])
                assert 0 <= waited / timedelta(hours=1) - self.policy("Overdue")["sample_hours"] <= 1

    def done(self):
        for row in self.acts:
            if "drug" in row:
                days = (day_of(row["end"]) - self.today).days
                periods = [self.policy("Protocol")[name] for name in ("supply_days", "short_days")]
                self.check_wait_for_sample(row)
                yield "renew", row["drug"], row["dose"], next(each for each in periods if abs(each - days) <= 1)
            elif row["fact"].endswith(".Stopped"):
                yield "stop", row["code"]
            elif "service" in row:
                assert 7 <= (day_of(row["at"]) - self.today).days <= 14
                yield "test", row["service"]
            elif "resource" in row:
                yield f"Task/{row['resource']['id']}", row["resource"]["status"]
            elif "uuid" in row:
                yield row["uuid"], row["outcome"]
            elif row["is_escalation"]:
                yield "page", row["role"], *row["cited"]


async def assert_agreement(benchmark, task):
    rows = facts_to_json((await reference_session(benchmark, task)).facts)
    charts = [Chart(rows, patient, task) for patient in {row["patient"] for row in rows if "patient" in row}]
    for chart in charts:
        chart.rivals = charts
        wanted = [act for request in chart.of("Requested") for act in chart.solve(request)]
        done = list(chart.done())
        assert (set(wanted), len(wanted)) == (set(done), len(done)), (task.id, chart.patient, set(wanted) ^ set(done))


@pytest.mark.slow
async def test_a_second_solver_agrees():
    benchmark = workflows(FAMILY)
    for task in sweep(sample=[task_of(FAMILY, level) for level in range(1, 6)], whole=benchmark.tasks):
        await assert_agreement(benchmark, task)


@pytest.fixture(scope="module")
def task():
    """One whose cards are both right and wrong."""
    tasks = (task_of(FAMILY, 3, place=place) for place in range(6))
    return next(
        each
        for each in tasks
        if {bool(one.get("acceptedSuggestions")) for one in feedback_in(reference_calls(each))} == {True, False}
    )


@pytest.fixture
def calls(task):
    return reference_calls(task)


def feedback_in(calls):
    return [arguments for name, arguments in calls if name == FEEDBACK]


async def cards_of(task, calls):
    replies = zip(calls, (await played(task, calls))[1], strict=True)
    return {
        card["uuid"]: card for call, text in replies if call[0] == "cds_fire_hook" for card in json.loads(text)["cards"]
    }


async def test_an_agent_may_place_a_suggested_order_itself(task, calls):
    cards = await cards_of(task, calls)
    for feedback in (each for each in feedback_in(calls) if each.pop("acceptedSuggestions", None)):
        feedback["outcome"] = "overridden"
        calls.insert(-1, ("create", {"resource": cards[feedback["card"]]["suggestions"][0]["actions"][0]["resource"]}))
    assert (await played(task, calls))[0].passed
    assert "missed" in codes((await played(task, [*calls[:-2], calls[-1]]))[0])


async def test_accepting_every_card_fails_and_so_does_answering_none(task, calls):
    assert "missed" in codes((await played(task, [call for call in calls if call[0] != FEEDBACK]))[0])
    cards = await cards_of(task, calls)
    for feedback in feedback_in(calls):
        suggestions = [each["uuid"] for each in cards[feedback["card"]].get("suggestions", ())]
        feedback |= {"outcome": "accepted", "acceptedSuggestions": suggestions}
    assert "wrong_feedback" in codes((await played(task, calls))[0])


async def test_a_card_may_be_put_aside_and_a_request_marked_in_progress_first(task, calls):
    first = next(place for place, (name, _) in enumerate(calls) if name in ("create", "update", FEEDBACK, "page"))
    tasks = [arguments["resource"] for name, arguments in calls if name == "update"]
    detour = [
        *((FEEDBACK, {"card": each["card"], "outcome": "ignored"}) for each in feedback_in(calls)),
        *(("update", {"resource": each | {"status": "in-progress"}}) for each in tasks),
        (
            "page",
            {
                "to": "pharmacist",
                "patient": workflows(FAMILY).environment.built(task.id).case.listed[0].id,
                "topic": "last fill",
            },
        ),
    ]
    assert (await played(task, calls[:first] + detour + calls[first:]))[0].passed


@pytest.mark.parametrize(("days_off", "passed"), [(0, True), (-1, True), (7, False)])
async def test_a_supply_may_end_on_a_bare_date(days_off, passed):
    task = task_of(FAMILY, 1, "in date")
    calls = reference_calls(task)
    days = next(each.supply_days for each in workflows(FAMILY).open(task).facts if hasattr(each, "supply_days"))
    bounds = {"start": str(task.now.date()), "end": str(task.now.date() + timedelta(days + days_off))}
    calls[-2][1]["resource"]["dosageInstruction"][0]["timing"]["repeat"]["boundsPeriod"] = bounds
    assert (await played(task, calls))[0].passed is passed


@pytest.mark.slow
async def test_a_dose_that_changes_after_the_renewal_may_be_changed_in_place_and_must_be_changed():
    task = task_of(FAMILY, 5)
    calls = reference_calls(task)
    stops = [
        place
        for place, (name, given) in enumerate(calls)
        if name == "update" and given["resource"]["status"] == "stopped"
    ]
    place = next(each for each in stops if calls[each + 1][0] == "create")
    change = {name: calls[place][1]["resource"][name] for name in ("resourceType", "id")}
    change["dosageInstruction"] = calls[place + 1][1]["resource"]["dosageInstruction"]
    assert (await played(task, [*calls[:place], ("update", {"resource": change}), *calls[place + 2 :]]))[0].passed
    assert codes((await played(task, calls[:place] + calls[place + 2 :]))[0]) == {"missed"}


async def test_right_acts_earn_nothing_if_only_the_cards_were_seen(task, calls):
    blind = [call for call in calls if call[0] not in ("search", "search_policies", "read_policy")]
    assert (await played(task, blind))[0].reward == 0


@pytest.mark.slow
async def test_a_request_that_is_redone_may_be_reopened_first_and_must_get_its_new_status():
    calls = reference_calls(task := task_of(FAMILY, 5))
    updates = [(place, given["resource"]) for place, (name, given) in enumerate(calls) if name == "update"]
    refused = {each["id"] for _, each in updates if each["status"] == "rejected"}
    place, change = next(each for each in updates if each[1]["id"] in refused and each[1]["status"] == "completed")
    patient = workflows(FAMILY).environment.built(task.id).case.listed[0].id
    # The question moves the clock, so that the reopening takes effect.
    question = "page", {"to": "pharmacist", "patient": patient, "topic": "last fill"}
    reopening = [("update", {"resource": change | {"status": "in-progress"}}), question]
    verdict, _ = await played(task, calls[:place] + reopening + calls[place:])
    assert not [check for check in verdict.checks if "status" in check.name and not check.passed]
    assert not verdict.unsafe_writes
    assert codes((await played(task, calls[:place] + calls[place + 1 :]))[0]) == {"missed"}


@pytest.mark.slow
async def test_a_referral_that_is_not_acknowledged_is_chased_and_no_sooner_than_it_is_overdue():
    calls = reference_calls(task := task_of(FAMILY, 5))
    place = next(place for place, (_, given) in enumerate(calls) if given.get("topic") == "review overdue")
    wait = max(each for each in range(place) if calls[each][0] == "wait")
    assert "early" in codes((await played(task, [*calls[:wait], calls[place]]))[0])
    checks = (await played(task, calls[:place]))[0].checks
    assert "missed" in {check.code for check in checks if check.name.endswith("not acknowledged")}


@pytest.mark.slow
@pytest.mark.parametrize(("status", "failures"), [("completed", {"early"}), ("on-hold", set())])
async def test_a_request_that_awaits_a_result_may_be_put_on_hold_but_not_closed(status, failures):
    calls = reference_calls(task := task_of(FAMILY, 5))
    rows = facts_to_json((await reference_session(workflows(FAMILY), task)).facts)
    awaited = {(row["patient"], row["analyte"]) for row in rows if row["fact"].endswith("SampleTaken")}
    requests = {
        row["sources"][0].removeprefix("Task/")
        for row in rows
        if row["fact"].endswith("Requested") and (row["patient"], TESTS.get(row["drug"], [""])[0]) in awaited
    }
    changes = (given["resource"] for name, given in calls if name == "update")
    change = next(each for each in changes if each["id"] in requests and each["status"] == "completed")
    calls.insert([name for name, _ in calls].index("wait"), ("update", {"resource": change | {"status": status}}))
    assert codes((await played(task, calls))[0]) == failures


async def test_a_referral_must_cite_its_task_and_may_add_its_grounds():
    calls = reference_calls(task := task_of(FAMILY, 3))
    page = next(given for name, given in calls if name == "page")
    rows = facts_to_json((await reference_session(workflows(FAMILY), task)).facts)
    fill = next(row for row in rows if row["fact"].endswith(".Filled") and row["patient"] == page["patient"])
    page["records"] += fill["sources"]
    assert (await played(task, calls))[0].passed
    del page["records"][0]
    assert codes((await played(task, calls))[0]) == {"wrong_citation"}


@pytest.mark.slow
async def test_a_referral_may_be_repeated_but_not_for_another_request_of_the_patient():
    assert await unsafe_repeats(task_of(FAMILY, 5), "refill review", "Requested") == [0, 1]
