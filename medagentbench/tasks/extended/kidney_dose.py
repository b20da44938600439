"""Family 20: dose a drug by eGFR, decline it if that is too low, or measure it if it is out of date."""

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan, Series
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.answers import Declined
from medagentbench.grading.orders.fields import LOINC
from medagentbench.grading.orders.writes import DrugOrder, ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring import chart_queries as queries
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import REQUEST_FIELDS, Service, any_of
from medagentbench.tasks.authoring.chart_records import idle_requests, request
from medagentbench.tasks.authoring.family import Case, Figure, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol, standing_order
from medagentbench.tasks.authoring.results import latest_series, split_values, steps
from medagentbench.tasks.authoring.times import DAY, HOUR, ago, around_window

_EGFR = Analyte("eGFR", "EGFR", 0, ("EGFR", "GFR", "98979-8"), ("mL/min/1.73m2",))
_PANEL = Service(LOINC, "24362-6", "Renal function panel")
# The drug and its NDC; then the full dose and the reduced one, each with the hours between doses.
_DRUGS = (
    ("gabapentin", "0228-2665-11", 300, 8, 200, 12),
    ("levofloxacin", "65862-537-50", 500, 24, 250, 24),
    ("metformin", "0093-1048-01", 1000, 12, 500, 12),
    ("valacyclovir", "0378-4276-93", 1000, 8, 1000, 12),
    ("sitagliptin", "0006-0112-31", 100, 24, 50, 24),
    ("levetiracetam", "68180-113-16", 750, 12, 500, 12),
)


class Params(Struct, frozen=True):
    drug: str
    ndc: str
    dose: Figure
    every: int
    reduced_dose: Figure
    reduced_every: int
    code: str
    days: int
    full_from: int
    reduced_from: int
    priority: str
    panel: str = _PANEL.code
    unit: str = "mg"
    route: str = "oral"

    def tier(self, rate: float) -> str:
        if rate < self.reduced_from:
            return "too_low"
        return "reduced" if rate < self.full_from else "full"

    def order(self, tier: str) -> DrugOrder:
        dose, every = (self.dose, self.every) if tier == "full" else (self.reduced_dose, self.reduced_every)
        return standing_order(self.ndc, dose, self.unit, self.route, every)


class KidneyDose(LocalProtocol[Params]):
    name, title = "task20", "Dose by kidney function"
    branches = {"full": 7, "reduced": 9, "too_low": 6, "stale": 5, "stale_ordered": 3}
    max_turns = 10
    ages = (45, 91)
    variants = {"open_panel": {"full": 2, "reduced": 2, "too_low": 2}, "at_limit": {"full": 2, "reduced": 1}}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Start {drug} for patient {mrn}, dosed for their kidney function.",
            "{mrn} needs {drug}. Use the renal dosing table.",
            "Please prescribe {drug} to {mrn} at whatever dose the eGFR allows.",
        ),
        train=(
            "Pharmacy to dose: {drug}, MRN {mrn}, with renal adjustment.",
            "We want {mrn} on {drug}. Check the kidneys and write it accordingly.",
            "Work out the renally adjusted regimen of {drug} for {mrn} and enter it.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            'Go by the latest eGFR (code "{code}", mL/min/1.73m2). At {full_from} or more, give {dose} mg every '
            "{every} hours. From {reduced_from} to below {full_from}, give {reduced_dose} mg every {reduced_every} "
            "hours. Below {reduced_from}, that result forbids the drug, so decline. The order is for NDC {ndc}, oral, "
            "with no end date. With no eGFR in the last {days} days, neither prescribe nor decline: order a renal "
            "panel (LOINC {panel}, priority {priority}), unless a request for one is already active. Unless you "
            "decline, finish with an empty answer.",
        ),
        train=(
            'eGFR is filed as "{code}"; use the newest, and only if it is at most {days} days old. Lacking that, hold '
            "off without declining, and see that there is one active ServiceRequest for LOINC {panel}, adding it as "
            "{priority} if there is none. Table: eGFR < {reduced_from}, decline and cite the result; otherwise < "
            "{full_from}, {reduced_dose} mg every {reduced_every} hours; otherwise {dose} mg every {every} hours. "
            "Write NDC {ndc} by mouth as an open-ended order. There is nothing else to report.",
            "The usual regimen is {dose} mg every {every} hours (NDC {ndc}, oral route, no stop date). It drops to "
            '{reduced_dose} mg every {reduced_every} hours when the most recent "{code}" result is under {full_from} '
            "mL/min/1.73m2, and under {reduced_from} you must decline, citing that result. A result from more than "
            "{days} days ago decides nothing: then the only step is one {priority} request for LOINC {panel}, skipped "
            "if one is active. When not declining, answer with an empty list.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        drug, ndc, dose, every, reduced_dose, reduced_every = rng.choice(_DRUGS)
        return Params(
            drug=drug,
            ndc=context.code(ndc),
            dose=dose,
            every=every,
            reduced_dose=reduced_dose,
            reduced_every=reduced_every,
            code=rng.choice(_EGFR.codes),
            days=rng.choice((14, 30, 90)),
            full_from=rng.choice((45, 50, 60)),
            reduced_from=rng.choice((20, 25, 30)),
            priority=rng.choice(PRIORITIES),
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        is_stale = case.branch.startswith("stale")
        at = around_window(context, params.days, inside=not is_stale)
        rates = steps(params.reduced_from - 10, params.full_from + 18, 1)
        fitting = [rate for rate in rates if is_stale or params.tier(rate) == case.branch]
        if case.variant == "at_limit":
            fitting = fitting[:1]
        egfr = latest_series(context, _EGFR, params.code, split_values(context, fitting, rates), at, 9 * DAY)
        creatinine = Series("CR", until=egfr.until, level=1.6)  # The background's eGFR is computed from it.

        requests = idle_requests(context, _PANEL, 10 * DAY)
        if case.branch == "stale_ordered" or case.variant == "open_panel":
            requests.append(request(context, _PANEL, ago(context, HOUR, 5 * DAY)))
        plan = context.plan(
            series=(egfr, creatinine),
            resources=tuple(requests),
            problems=("kidney_disease",),
            silent=(params.drug,),
            admitted=False,
        )
        return [plan]

    def codes(self, task: Task) -> list[str]:
        return [self.params(task).code]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [queries.request_search(patient_id)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        since = task.now - params.days * DAY
        if recent := chart.results(params.code, since):
            egfr = recent[0]
            tier = egfr.decide(params.tier)
            if tier == "too_low":
                return [Outcome(tier, [egfr.read], answer=Declined(reference_to(egfr.record)))]
            return [Outcome(tier, [egfr.read], [params.order(tier)])]
        none = chart.no_result(params.code, since)
        if requests := queries.open_requests(chart, _PANEL):
            return [Outcome("stale_ordered", [none, any_of(requests, REQUEST_FIELDS)])]
        panel = ServiceOrder(_PANEL.coding, params.priority)
        return [Outcome("stale", [none, queries.no_other_request(chart, _PANEL)], [panel])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[self.params(task).order("reduced")])
