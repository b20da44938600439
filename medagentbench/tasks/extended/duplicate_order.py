"""Family 21: order a test, unless it is already ordered or was just done; and withdraw a second order for it."""

from collections.abc import Sequence

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.measures import MEASURES
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.answers import Text
from medagentbench.grading.forms import Form, Identifier, Phrase
from medagentbench.grading.orders.fields import LOINC
from medagentbench.grading.orders.writes import ServiceOrder, StatusChange
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring import chart_queries as queries
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import REQUEST_FIELDS, Service, any_of
from medagentbench.tasks.authoring.chart_records import idle_requests, request
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol
from medagentbench.tasks.authoring.results import latest_series, steps
from medagentbench.tasks.authoring.times import DAY, HOUR, MINUTE, ago, around_window

ORDERED, RESULTED = "ORDERED", "RESULTED"
_TESTS = {"FER": "ferritin", "VITD": "vitamin D", "LDL": "LDL cholesterol", "BNP": "BNP", "CRP": "C-reactive protein"}


class Params(Struct, frozen=True):
    test: str
    loinc: str
    code: str
    days: int
    priority: str
    keep: str

    @property
    def service(self) -> Service:
        return Service(LOINC, self.loinc, self.test[0].upper() + self.test[1:])

    @property
    def order(self) -> ServiceOrder:
        return ServiceOrder(self.service.coding, self.priority)


class DuplicateOrder(LocalProtocol[Params]):
    name, title = "task21", "An order that exists"
    branches = {"needed": 11, "open": 8, "doubled": 6, "resulted": 5}
    max_turns = 10
    variants = {"recent_result": {"open": 2, "doubled": 2}}
    params_type = Params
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
        return Params(
            test=_TESTS[series],
            loinc=loinc,
            code=rng.choice((series, loinc)),
            days=rng.choice((14, 30, 60, 90)),
            priority=rng.choice(PRIORITIES),
            keep=rng.choice(("first", "last")),
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng = context.rng
        name = next(name for name, test in _TESTS.items() if test == params.test)
        measure = MEASURES[name]
        analyte = Analyte(params.test, name, measure.decimals, (), (measure.unit,))
        levels = steps(measure.usual * 0.7, measure.usual * 1.4, measure.usual / 20)
        at = around_window(context, params.days, inside=case.branch == "resulted" or case.variant == "recent_result")
        series = latest_series(context, analyte, params.code, (rng.choice(levels), levels), at, 60 * DAY)

        requests = [request(context, params.service, at - 3 * HOUR, "completed")]
        requests += idle_requests(context, params.service, 10 * DAY)
        authored = ago(context, DAY, 12 * DAY)
        for _ in range({"open": 1, "doubled": 2}.get(case.branch, 0)):
            requests.append(request(context, params.service, authored))
            authored += rng.integer(25, 600) * MINUTE
        return [context.plan(series=(series,), resources=tuple(requests))]

    def codes(self, task: Task) -> list[str]:
        return [self.params(task).code]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [queries.request_search(patient_id)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        reads: list[RequiredRead] = [queries.no_other_request(chart, params.service)]
        if requests := queries.open_requests(chart, params.service):
            kept, *surplus = requests if params.keep == "first" else requests[::-1]
            fields = (*REQUEST_FIELDS, "authoredOn") if surplus else REQUEST_FIELDS
            reads += [RecordRead(each, fields) for each in requests]
            revoked = [StatusChange(each, ["revoked"]) for each in surplus]
            return [Outcome("doubled" if surplus else "open", reads, revoked, Text([kept["id"], reference_to(kept)]))]
        since = task.now - params.days * DAY
        if recent := [result.record for result in chart.results(params.code, since)]:
            return [Outcome("resulted", [*reads, any_of(recent, ())], answer=Text([RESULTED]))]
        return [Outcome("needed", [*reads, chart.no_result(params.code, since)], [params.order], Text([ORDERED]))]

    def answer_forms(self, task: Task) -> Sequence[Form]:
        return [Identifier("id", "ServiceRequest"), Phrase(RESULTED), Phrase(ORDERED, reports_a_write=True)]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[self.params(task).order], answer=Text([ORDERED]))
