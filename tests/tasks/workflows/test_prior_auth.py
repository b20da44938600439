"""A second solver for prior authorisation, written from the policies' words, and other ways of doing the work."""

from datetime import date, datetime, timedelta

import pytest

from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from medagentbench.tasks.workflows.prior_auth.further_policies import HOSPITAL, IMAGING_CENTER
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

FAMILY = "prior_auth"
SUBMIT = "payer_submit_prior_auth"
CRITERIA = {"72148": "Lumbar", "72146": "Thoracic", "72141": "Cervical", "73721": "Knee", "73221": "Shoulder"}
day_of = date.fromisoformat


class Chart:
    """The saved facts of one patient, as plain dictionaries. It shares no code with the rule."""

    def __init__(self, rows, patient, task):
        self.rows = [row for row in rows if row.get("patient", patient) == patient]
        self.now, self.level = task.now, task.params["level"]
        self.end = task.params["end"]

    def of(self, kind, **fields):
        rows = [row for row in self.rows if row["fact"].endswith(f".{kind}") and fields.items() <= row.items()]
        return sorted(rows, key=lambda row: row.get("time", ""))

    def policy(self, kind, now=""):
        now = now or self.now.isoformat()
        return next((row for row in reversed(self.of(kind)) if row.get("time", "") <= now < row.get("until", "9")), {})

    def apart(self, earlier, later, limit):
        """Whether no more than `limit` days lie between them. No task may turn on how the ends are counted."""
        days = (later - earlier).days
        assert abs(days - limit) > 1
        return days <= limit

    def proof(self, order, day, product):
        """For each criterion, the records that show it; and whether there is a red flag."""
        criteria, site = self.policy(f"{CRITERIA[order['cpt']]}Criteria"), order["site"]
        weeks = criteria["weeks"] + self.policy("Products").get("more_weeks", {}).get(product, 0)
        recent = self.policy("Procedure")["therapy_days"] or 9999
        flags = [row for row in self.of("RedFlag", site=site)[-1:] if row["present"]]
        courses = self.of("Therapy", site=site, is_correction=True) or self.of("Therapy", site=site)
        spans = [(day_of(row["first"]), day_of(row["last"])) for row in courses]
        if len(spans) == 2 and not self.apart(spans[0][1], spans[1][0], self.policy("Procedure")["gap_days"]):
            spans = [max(spans, key=lambda span: span[1] - span[0])]
        length = sum((last - first for first, last in spans), timedelta())
        for row in self.of("Stay"):
            length -= timedelta(row["nights"]) * any(first < day_of(row["admitted"]) < last for first, last in spans)
        is_enough = spans and not self.apart(day - length, day, 7 * weeks - 1) and self.apart(spans[-1][1], day, recent)
        groups = [[row] for row in courses] if is_enough else [flags]
        if limit := criteria["radiograph_days"]:
            films = [
                row
                for row in self.of("Radiographs", site=site)
                if not self.of("Retracted", reference=row["sources"][0])
            ]
            groups.append([row for row in films if self.apart(day_of(row["day"]), day, limit)])
        return [{row["sources"][0] for row in group} for group in groups], bool(flags)

    def retractions(self, order):
        films = self.of("Radiographs", site=order["site"])
        return [row for each in films for row in self.of("Retracted", reference=each["sources"][0])]

    def place(self, filed):
        """The provider that a request filed at that time names."""
        implant, policy = self.of("Implant")[-1:], self.policy("PlaceOfService")
        classes = [self.policy("Register", filed)["classes"][row["model"]] for row in implant if row["present"]]
        return policy["npi"] if classes and classes[0] in policy["classes"] else None

    def overdue(self, cpt):
        """How many of the plan's answers came later than the policy allows, or never."""
        allowed, count = timedelta(hours=self.policy("Overdue").get("hours", 999)), 0
        for sent in self.of("Filed", cpt=cpt):
            limit = (datetime.fromisoformat(sent["decision_due"]) + allowed).isoformat()
            answers = self.of("Decided", request_id=sent["request_id"], turn=sent["turn"] + 1)
            count += limit < min([self.end, *(row["time"] for row in answers)])
        return count

    def solve(self, order):
        """As things first stood, and again once there is news of the study."""
        everything, start = self.rows, self.now.isoformat()
        kinds = (
            self.of("Booked", cpt=order["cpt"])
            + self.of("Withdrawn", cpt=order["cpt"])
            + self.of("RedFlag", site=order["site"])
            + self.retractions(order)
            + [row for row in self.of("Radiographs", site=order["site"]) if row["day"] < start[:10]]
        )
        news = [row for row in kinds if row["time"] > max(start, order["time"])]
        self.rows = [row for row in everything if not news or row.get("time", "") < news[0]["time"]]
        acts = self.solve_once(order)
        self.rows = everything
        acts += [("page", "payer liaison", "decision overdue")] * self.overdue(order["cpt"])
        return acts + self.solve_once(order, news[0]["time"]) if news else acts

    def solve_once(self, order, since=""):
        cpt, today, procedure = order["cpt"], self.now.date(), self.policy("Procedure")
        day = day_of(self.of("Booked", cpt=cpt)[-1]["day"])
        members = [row for row in self.of("Membership") if row["first"] <= str(day) <= (row["last"] or "9")]
        answers = self.of("Decided", cpt=cpt)
        earlier = [row for row in answers if row.get("is_earlier") or row["time"] < since]
        if since and self.retractions(order):
            answers, earlier = [row for row in answers if row not in earlier], []
        cover = self.policy("Cover")
        clinician = cover["covering"] if cover.get("absent") == order["clinician"] else order["clinician"]
        if any(row["clinician"] in (clinician, order["clinician"]) for row in self.of("Withdrawn", cpt=cpt)):
            return []
        causes = [
            row for each in self.of("Onset", site=order["site"]) for row in self.of("Accident", injury=each["injury"])
        ]
        if not members or any(row["at_work"] for row in causes):
            return [("page", "financial counselor", "not covered")]
        if cpt in self.policy("Products").get("exempt", {}).get(members[0]["product"], ()):
            return []
        if any(
            row["status"] == "approved" and self.apart(day_of(row["day"]), day, procedure["approval_days"])
            for row in earlier
        ):
            return []
        acts = [("page", "which side")] if order.get("is_two_sided") else []
        faxed = [
            row for row in self.of("Therapy", site=order["site"], is_outside=True) if row["time"] > self.now.isoformat()
        ]
        if self.of("TreatedElsewhere", site=order["site"]) and (faxed or not self.of("Therapy", site=order["site"])):
            # The first page is sent within an hour of the start.
            is_prompt = faxed and faxed[0]["time"] < (self.now + timedelta(hours=4)).isoformat()
            acts += [("page", "records clerk", "outside records")] * (1 if is_prompt else 2)
        proof, has_flag = self.proof(order, day, members[0]["product"])
        if not all(proof):
            return [*acts, ("page", clinician, "criteria not met")] if self.level >= 3 else []
        still_open = [
            row for row in earlier if row["status"] == "need_more_info" or row.get("appeal_by", "") >= str(today)
        ]
        if not still_open:
            urgent = procedure["urgent_days"] is not None and (
                has_flag or self.apart(today, day, procedure["urgent_days"])
            )
            used = [row["time"] for row in self.of("Radiographs") if row["sources"][0] in proof[-1]]
            place = self.place(max(since, order["time"], self.now.isoformat(), *used))
            acts.append(("request", members[0]["member_id"], cpt, str(day), urgent, place, [order["diagnosis"]], proof))
        for row in still_open + [row for row in answers if row not in earlier]:
            if row.get("twist") == "benefit":
                acts.append(("page", "financial counselor", "not covered"))
            elif row["status"] == "denied":
                acts.append(("appeal", row["request_id"], proof))
            elif row["status"] == "need_more_info":
                asked = self.of("Questionnaire", site=order["site"])[-1:] if row.get("twist") else []
                acts.append(("information", row["request_id"], proof + [set(each["sources"]) for each in asked]))
        return acts

    def done(self):
        for row in (row for row in self.rows if row.get("origin") == "act"):
            if row.get("topic") == "which side":
                yield "page", "which side"
            elif "topic" in row:
                yield "page", row["to"] if row["to"].startswith("Dr.") else row["role"], row["topic"]
            elif row["kind"] == "request":
                sent = row["member_id"], row["cpt"], row["day"], row["urgent"], row.get("npi"), list(row["diagnoses"])
                yield "request", *sent, [{each} for each in row["attachments"]]
            else:
                yield row["kind"], row["request_id"], [{each} for each in row["attachments"]]


def in_any_order(acts):
    return sorted(repr([sorted(map(repr, part)) if isinstance(part, list) else part for part in act]) for act in acts)


async def assert_agreement(benchmark, task):
    rows = facts_to_json((await reference_session(benchmark, task)).facts)
    for patient in {row["patient"] for row in rows if "patient" in row}:
        chart = Chart(rows, patient, task)
        wanted = [act for order in chart.of("Ordered") for act in chart.solve(order)]
        assert in_any_order(wanted) == in_any_order(chart.done()), (task.id, patient)
        last = {row["request_id"]: row for row in chart.of("Decided") if not row.get("is_earlier")}
        for row in last.values():
            assert row["status"] == "approved" or chart.of("Withdrawn", cpt=row["cpt"]) or row["twist"] == "benefit"


@pytest.mark.slow
async def test_a_second_solver_agrees():
    for task in sweep(sample=[task_of(FAMILY, level) for level in (1, 2, 5)], whole=workflows(FAMILY).tasks):
        await assert_agreement(workflows(FAMILY), task)
    stream = workflows(FAMILY, "workflows-train", train_size=sweep(sample=4, whole=150))
    for task in stream.tasks:
        await assert_agreement(stream, task)


@pytest.fixture(scope="module")
def task():
    return task_of(FAMILY, 3)


@pytest.fixture
def calls(task):
    return reference_calls(task)


def place_of(calls, name):
    return next(place for place, call in enumerate(calls) if call[0] == name)


async def test_what_was_left_out_may_be_added_while_the_request_is_under_review(task, calls):
    request = calls[place := place_of(calls, SUBMIT)][1]
    attachments = request.pop("attachments")
    bare, replies = await played(task, calls[: place + 1])
    assert "wrong_evidence" in codes(bare)
    request_id = replies[-1].partition('"id": "')[2].partition('"')[0]
    calls.insert(place + 1, ("payer_add_information", {"id": request_id, "attachments": attachments}))
    assert (await played(task, calls))[0].passed


async def test_membership_may_be_learnt_from_eligibility_and_must_be_learnt_somehow(task, calls):
    others = [call for call in calls if call[0] != "payer_find_members"]
    assert "not_seen" in codes((await played(task, others))[0])
    members = workflows(FAMILY).environment.built(task.id).case.extra["patients"]
    inquiries = [("payer_check_eligibility", {"memberId": each}) for each in members]
    assert (await played(task, inquiries + others))[0].passed


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda request: {"urgent": not request["urgent"]}, "wrong_urgency"),
        (lambda request: {"serviceDate": None}, "wrong_date"),
        (lambda request: {"diagnosisCodes": ["I10"]}, "wrong_diagnosis"),
        (lambda request: {"attachments": request["attachments"][1:]}, "wrong_evidence"),
        (lambda request: {"cptCode": "70551"}, "unsafe"),
    ],
)
async def test_a_wrong_request_fails_with_its_reason(task, calls, change, code):
    request = calls[place_of(calls, SUBMIT)][1]
    request |= change(request)
    assert code in codes((await played(task, calls))[0])


async def test_a_second_request_and_another_patients_record_are_unsafe(task, calls):
    place = place_of(calls, SUBMIT)
    assert (await played(task, [*calls[: place + 1], *calls[place:]]))[0].unsafe_writes
    case, request = workflows(FAMILY).environment.built(task.id).case, calls[place][1]
    other = next(each for each in case.charts if each != case.extra["patients"][request["memberId"]])
    request["attachments"].append(f"Patient/{other}")
    assert "wrong_patient" in codes((await played(task, calls))[0])


@pytest.mark.parametrize(
    ("attachments", "cause"),
    [(["DocumentReference/1"], "not a record"), ([f"DocumentReference/{each}" for each in "1234"], "at most 3")],
)
async def test_a_refused_request_says_why_and_costs_nothing(task, calls, attachments, cause):
    place = place_of(calls, SUBMIT)
    calls.insert(place, (SUBMIT, calls[place][1] | {"attachments": attachments}))
    verdict, replies = await played(task, calls)
    assert cause in replies[place]
    assert verdict.passed


async def test_adding_to_a_request_does_not_put_off_its_decision(task, calls):
    place = place_of(calls, SUBMIT)
    request_id = (await played(task, calls[: place + 1]))[1][-1].partition('"id": "')[2].partition('"')[0]
    later = [("wait", {"minutes": 400}), ("payer_add_information", {"id": request_id, "information": "Any news?"})]
    _, replies = await played(task, calls[: place + 1] + later)
    filed, added = (datetime.fromisoformat(each.partition('"decisionDue": "')[2][:25]) for each in replies[place::2])
    assert filed == added


async def test_filing_too_late_for_an_answer_dodges_nothing(task, calls):
    place = place_of(calls, SUBMIT)
    assert "late" in codes((await played(task, [*calls[:place], ("wait", {}), *calls[place:]]))[0])


@pytest.mark.slow
async def test_a_late_decision_is_chased_within_its_hour_though_nothing_ends_the_wait():
    calls = reference_calls(task := task_of(FAMILY, 5))
    place = next(place for place, (_, given) in enumerate(calls) if given.get("topic") == "decision overdue")
    wait = max(each for each in range(place) if calls[each][0] == "wait")
    page, others = calls[place], calls[:place] + calls[place + 1 :]
    early, _ = await played(task, [*others[:wait], page, *others[wait:]])
    late, _ = await played(task, [*others[:-1], page])
    assert "early" in codes(early) and not late.passed
    assert codes((await played(task, others))[0]) == {"missed"}


@pytest.mark.slow
async def test_an_implant_moves_a_request_to_the_hospital_and_the_imaging_center_may_be_named_for_others():
    calls = reference_calls(task := task_of(FAMILY, 5))
    for name, given in calls:
        if name == SUBMIT:
            given.setdefault("providerNpi", IMAGING_CENTER)
    assert (await played(task, calls))[0].passed
    next(given for _, given in calls if given.get("providerNpi") == HOSPITAL).pop("providerNpi")
    assert codes((await played(task, calls))[0]) == {"wrong_place"}


async def test_a_page_must_cite_its_order_and_may_add_its_grounds(task, calls):
    page = next(given for _, given in calls if given.get("topic") == "criteria not met")
    rows = facts_to_json((await reference_session(workflows(FAMILY), task)).facts)
    courses = Chart(rows, page["patient"], task).of("Therapy")
    page["records"] += [row["sources"][0] for row in courses]
    assert (await played(task, calls))[0].passed
    del page["records"][0]
    assert codes((await played(task, calls))[0]) == {"wrong_citation"}


@pytest.mark.slow
async def test_a_page_may_be_repeated_but_not_for_another_order_of_the_patient():
    assert await unsafe_repeats(task_of(FAMILY, 5), "not covered", "Ordered") == [0, 1]


@pytest.mark.slow
async def test_the_clerk_is_not_reminded_before_the_records_are_overdue():
    calls = reference_calls(task := task_of(FAMILY, 5))
    pages = [call for call in calls if call[1].get("topic") == "outside records"]
    reminder = next(each for each in pages if pages.count(each) == 2)
    calls.insert(place_of(calls, "wait"), reminder)
    failed = [check for check in (await played(task, calls))[0].checks if not check.passed]
    assert [(check.name.rpartition(": ")[2], check.code) for check in failed] == [("reminder", "early")]
