"""Family 21: order a test, unless it is already ordered or was just done; and withdraw a second order for it."""

from collections.abc import Mapping
from typing import Any

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.measures import MEASURES
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.answers import Text
from medagentbench.grading.orders.fields import LOINC
from medagentbench.grading.orders.writes import ServiceOrder, StatusChange
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring import on_file
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_records import around_window, idle_requests, latest_series, request
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol
from medagentbench.tasks.authoring.on_file import REQUEST_FIELDS, Service
from medagentbench.tasks.authoring.traps import DAY, HOUR, MINUTE, ago, steps

ORDERED, RESULTED = "ORDERED", "RESULTED"
_TESTS = {"FER": "ferritin", "VITD": "vitamin D", "LDL": "LDL cholesterol", "BNP": "BNP", "CRP": "C-reactive protein"}


class DuplicateOrder(LocalProtocol):
    name, title = "task21", "An order that exists"
    branches = {"needed": 11, "open": 8, "doubled": 6, "resulted": 5}
    max_turns = 10
    instructions = Phrasings(
        frozen=(
            "Order {test} for patient {mrn}.",
            "Can we get {test} done on {mrn}? Mind the rule on repeat testing.",
            "The consultant's letter asks for {test} to be measured in {mrn}. Please arrange it.",
        ),
        train=(
            "Add {test} to the bloods of MRN {mrn}, without doubling up.",
            "{mrn} should have {test} checked. Make sure that this is in hand.",
            "Lab request for {mrn}: {test}. Process it under the utilisation policy.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            "First look for active ServiceRequests for LOINC {loinc}. If there are any, order nothing: keep the one "
            "authored {keep}, set the status of any other to revoked, and answer with the id of the one kept. If there "
            'are none and the last {days} days hold a result (Observation code "{code}"), order nothing and answer '
            f'"{RESULTED}". Otherwise order LOINC {{loinc}}, priority {{priority}}, and answer "{ORDERED}". None of '
            "these is a reason to decline.",
        ),
        train=(
            "Never decline; take the first case that applies. (1) Requests for LOINC {loinc} are active: the one "
            "written {keep} stands and its id is the answer, while any further one gets status revoked. (2) An "
            f'Observation "{{code}}" was taken within {{days}} days: no order, and the answer is "{RESULTED}". (3) '
            f'Place one {{priority}} ServiceRequest for that LOINC code, and the answer is "{ORDERED}".',
            'The test is ordered as LOINC {loinc} and reported under "{code}". At most one order for it may be active. '
            "If you find one, answer its id and add nothing; if several, revoke (status revoked) all but the one whose "
            "authoredOn comes {keep}, and answer that one's id. Failing an active order, a result no older than {days} "
            f'days makes a new one needless: say "{RESULTED}" rather than declining. With neither, order it as '
            f'{{priority}} and say "{ORDERED}".',
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        series = rng.choice(list(_TESTS))
        loinc = MEASURES[series].loinc
        return {
            **{"test": _TESTS[series], "loinc": loinc, "code": rng.choice((series, loinc))},
            **{"days": rng.choice((14, 30, 60, 90)), "priority": rng.choice(PRIORITIES)},
            "keep": rng.choice(("first", "last")),
        }

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, service = context.rng, _service(params)
        name = next(name for name, test in _TESTS.items() if test == params["test"])
        measure = MEASURES[name]
        analyte = Analyte(params["test"], name, measure.decimals, (), (measure.unit,))
        levels = steps(measure.usual * 0.7, measure.usual * 1.4, measure.usual / 20)
        at = around_window(context, params["days"], inside=branch == "resulted")
        series = latest_series(context, analyte, params["code"], (rng.choice(levels), levels), at, 60 * DAY)
        planted = [request(context, service, at - 3 * HOUR, "completed"), *idle_requests(context, service, 10 * DAY)]
        authored = ago(context, DAY, 12 * DAY)
        for _ in range({"open": 1, "doubled": 2}.get(branch, 0)):
            planted.append(request(context, service, authored))
            authored += rng.integer(25, 600) * MINUTE
        return [context.plan(series=(series,), resources=tuple(planted))]

    def codes(self, task: Task) -> list[str]:
        return [task.params["code"]]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [on_file.request_search(patient_id)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, service = task.params, _service(task.params)
        no_other = on_file.no_other_request(chart, service)
        if requests := on_file.open_requests(chart, service):
            kept, *surplus = requests if params["keep"] == "first" else requests[::-1]
            fields = (*REQUEST_FIELDS, "authoredOn") if surplus else REQUEST_FIELDS
            looks: list[RequiredRead] = [no_other, *(RecordRead(each, fields) for each in requests)]
            revoked = [StatusChange(each, ["revoked"]) for each in surplus]
            return [Outcome("doubled" if surplus else "open", looks, revoked, Text([kept["id"], reference_to(kept)]))]
        since = task.now - params["days"] * DAY
        if recent := chart.results(params["code"], since):
            result = on_file.saw_any((each.record for each in recent), ())
            return [Outcome("resulted", [no_other, result], answer=Text([RESULTED]))]
        return [
            Outcome("needed", [no_other, chart.no_result(params["code"], since)], [_order(params)], Text([ORDERED]))
        ]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[_order(task.params)], answer=Text([ORDERED]))


def _service(params: Mapping[str, Any]) -> Service:
    return Service(LOINC, params["loinc"], params["test"][0].upper() + params["test"][1:])


def _order(params: Mapping[str, Any]) -> ServiceOrder:
    return ServiceOrder(_service(params).coding, params["priority"])
