"""Family 20: dose a drug by eGFR, decline it if that is too low, or measure it if it is out of date."""

from collections.abc import Mapping
from typing import Any

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan, Series
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.answers import Declined
from medagentbench.grading.orders.fields import LOINC
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring import on_file
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_records import (
    around_window,
    idle_requests,
    latest_series,
    request,
    split_values,
)
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol, standing_order
from medagentbench.tasks.authoring.on_file import Service
from medagentbench.tasks.authoring.traps import DAY, HOUR, ago, steps

_EGFR = Analyte("eGFR", "EGFR", 0, ("EGFR", "GFR", "98979-8"), ("mL/min/1.73m2",))
_PANEL = Service(LOINC, "24362-6", "Renal function panel")
_COLUMNS = ("drug", "ndc", "dose", "every", "reduced_dose", "reduced_every")
_DRUGS = (
    ("gabapentin", "0228-2666-11", 300, 8, 200, 12),
    ("levofloxacin", "65862-537-50", 500, 24, 250, 24),
    ("metformin", "0093-1048-01", 1000, 12, 500, 12),
    ("valacyclovir", "0378-4276-93", 1000, 8, 1000, 12),
    ("sitagliptin", "0006-0112-31", 100, 24, 50, 24),
    ("levetiracetam", "68180-113-16", 750, 12, 500, 12),
)


class KidneyDose(LocalProtocol):
    name, title = "task20", "Dose by kidney function"
    branches = {"full": 7, "reduced": 9, "too_low": 6, "stale": 5, "stale_ordered": 3}
    max_turns = 10
    ages = (45, 91)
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
        return {
            **dict(zip(_COLUMNS, rng.choice(_DRUGS), strict=True)),
            **{"unit": "mg", "route": "oral", "code": rng.choice(_EGFR.codes), "days": rng.choice((14, 30, 90))},
            **{"full_from": rng.choice((45, 50, 60)), "reduced_from": rng.choice((20, 25, 30))},
            **{"panel": _PANEL.code, "priority": rng.choice(PRIORITIES)},
        }

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        is_stale, rates = branch.startswith("stale"), steps(params["reduced_from"] - 10, params["full_from"] + 18, 1)
        fitting = [rate for rate in rates if is_stale or _tier(rate, params) == branch]
        at = around_window(context, params["days"], inside=not is_stale)
        egfr = latest_series(context, _EGFR, params["code"], split_values(context, fitting, rates), at, 9 * DAY)
        # The background's eGFR is computed from its creatinine.
        series = (egfr, Series("CR", until=egfr.until, level=1.6))
        planted = idle_requests(context, _PANEL, 10 * DAY)
        planted += [request(context, _PANEL, ago(context, HOUR, 5 * DAY))] if branch == "stale_ordered" else []
        needs: Params = {"problems": ("kidney_disease",), "silent": (params["drug"],), "admitted": False}
        return [context.plan(series=series, resources=tuple(planted), **needs)]

    def codes(self, task: Task) -> list[str]:
        return [task.params["code"]]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [on_file.request_search(patient_id)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, since = task.params, task.now - task.params["days"] * DAY
        if recent := chart.results(params["code"], since):
            egfr, tier = recent[0], _tier(recent[0].value, params)
            if tier == "too_low":
                return [Outcome(tier, [egfr.seen], answer=Declined(reference_to(egfr.record)))]
            return [Outcome(tier, [egfr.seen], [standing_order(params, "reduced_" if tier == "reduced" else "")])]
        none = chart.no_result(params["code"], since)
        if requests := on_file.open_requests(chart, _PANEL):
            return [Outcome("stale_ordered", [none, on_file.saw_any(requests, on_file.REQUEST_FIELDS)])]
        panel = ServiceOrder(_PANEL.coding, params["priority"])
        return [Outcome("stale", [none, on_file.no_other_request(chart, _PANEL)], [panel])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[standing_order(task.params, "reduced_")])


def _tier(rate: float, params: Mapping[str, Any]) -> str:
    return "too_low" if rate < params["reduced_from"] else "reduced" if rate < params["full_from"] else "full"
