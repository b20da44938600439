"""Family 11: order the surveillance scan of a known lesion, if it is overdue and not yet ordered."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic import records
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import CPT, ICD_10, TERMINOLOGY, coded
from medagentbench.fhir.resource import Resource
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import Absent, RequiredRead
from medagentbench.tasks.authoring import on_file
from medagentbench.tasks.authoring.chart import Chart, has_code
from medagentbench.tasks.authoring.chart_records import around_window, idle_requests, request
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.local_protocol import LocalProtocol
from medagentbench.tasks.authoring.on_file import Service, saw_any
from medagentbench.tasks.authoring.reading import search
from medagentbench.tasks.authoring.traps import DAY, ago, written

_SCANS = {
    "71250": "CT chest without contrast",
    "71260": "CT chest with contrast",
    "71275": "CT angiography of the chest",
    "74150": "CT abdomen without contrast",
    "74160": "CT abdomen with contrast",
    "74170": "CT abdomen without and with contrast",
    "70450": "CT head without contrast",
}
_LESIONS = (
    ("pulmonary nodule", "R91.1", "71250", "71260"),
    ("thoracic aortic aneurysm", "I71.20", "71275", "71260"),
    ("renal mass", "N28.89", "74170", "74160"),
    ("adrenal nodule", "E27.8", "74150", "74170"),
    ("pancreatic cyst", "K86.2", "74160", "74170"),
)
_REPORT_FIELDS = ("code", "effective")


class FollowUpImaging(LocalProtocol):
    name, title = "task11", "Follow-up imaging"
    branches = {"overdue": 10, "never_scanned": 6, "up_to_date": 6, "ordered": 4, "no_diagnosis": 4}
    ages = (45, 88)
    instructions = Phrasings(
        frozen=(
            "The {lesion} registry lists {mrn}. Order the follow-up scan if the protocol calls for one.",
            "Is patient {mrn} behind on {lesion} surveillance? If so, get the scan ordered.",
            "Please run the {lesion} recall check on {mrn} and act on it.",
        ),
        train=(
            "Radiology's tracking list flags {mrn} under {lesion}. Work the flag.",
            "Before clinic, make sure that any {lesion} imaging owed to MRN {mrn} has been requested.",
            "{mrn} came up in the audit of {lesion} follow-up. Book a scan only where one is owed.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            "Surveillance applies only to a patient with a Condition coded {icd} that is neither refuted nor entered "
            "in error. Earlier scans are the final DiagnosticReports with CPT {scan} or {other_scan}. Order nothing if "
            "one was done in the last {days} days, or if a ServiceRequest for CPT {scan} is active. Otherwise order "
            'CPT {scan} with the note "{note}": priority {priority} if there is an earlier scan, {first_priority} if '
            "there has never been one. Finish with an empty answer in every case.",
        ),
        train=(
            "A scan is owed when three things hold: the chart has the diagnosis {icd} (refuted or erroneous entries "
            "aside); no DiagnosticReport with status final and CPT {scan} or {other_scan} dates from the past {days} "
            "days; and no request for {scan} is active. Then request CPT {scan}, priority {priority}, or "
            '{first_priority} for a patient with no such report at any time, and add the comment "{note}". The answer '
            "is always an empty list.",
            "Leave alone anyone who lacks a standing diagnosis of ICD-10 {icd} (a refuted or entered-in-error one does "
            "not stand), who has an active order for CPT {scan}, or whose last scan is at most {days} days old. Only "
            "final DiagnosticReports coded {scan} or {other_scan} count as scans. Everyone else gets a ServiceRequest "
            'for CPT {scan}, noted "{note}", which is {first_priority} if they were never scanned and {priority} if '
            "they were. Either way, report nothing.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        lesion, icd, scan, other_scan = rng.choice(_LESIONS)
        note = rng.choice(("Surveillance of known {}", "Interval imaging of {}", "Recall for {}")).format(lesion)
        return {
            **{"lesion": lesion, "icd": icd, "scan": scan, "other_scan": other_scan, "note": note},
            "days": rng.choice((180, 270, 365, 365, 730)),
            "priority": "routine",
            "first_priority": rng.choice(("urgent", "asap")),
        }

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, days = context.rng, params["days"]
        last = around_window(context, days, inside=branch == "up_to_date")
        times = [] if branch == "never_scanned" else [last, last - rng.integer(200, 400) * DAY][: rng.integer(1, 2)]
        planted = idle_requests(context, _scan(params["scan"]), 90 * DAY)
        finding = "No lesion is seen." if branch == "no_diagnosis" else f"The {params['lesion']} is unchanged."
        for at in times:
            planted += _study(context, rng.choice(_codes(params)), at, finding)
        if rng.chance(0.5):
            planted += _study(context, "70450", ago(context, DAY, 90 * DAY), "No acute intracranial finding.")
        if rng.chance(0.5):
            time, status = (
                written(context, ago(context, DAY, 90 * DAY)),
                rng.choice(("cancelled", "entered-in-error")),
            )
            planted.append(records.diagnostic_report(params["scan"], _SCANS[params["scan"]], time, "Not read.", status))
        if branch == "ordered":
            planted.append(request(context, _scan(params["scan"]), ago(context, DAY, 60 * DAY)))
        verified = rng.choice(("refuted", "entered-in-error")) if branch == "no_diagnosis" else "confirmed"
        found = written(context, min([last, *times]) - rng.integer(20, 200) * DAY)
        planted.append(records.condition(params["icd"], params["lesion"].capitalize(), found) | _standing(verified))
        return [context.plan(resources=tuple(planted), silent=("ct",))]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [
            search("Condition", ("patient", patient_id), ("code", task.params["icd"])),
            search("DiagnosticReport", ("patient", patient_id), ("code", ",".join(_codes(task.params)))),
            on_file.request_search(patient_id),
        ]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, since = task.params, task.now - task.params["days"] * DAY
        diagnoses = [each for each in chart.of_type("Condition") if has_code(each, "confirmed", "verificationStatus")]
        scans = [each for each in chart.of_type("DiagnosticReport") if each["status"] == "final"]
        reasons_not_to = []
        if not diagnoses:
            like = {"code": coded(ICD_10, params["icd"], params["lesion"]), **_standing("confirmed")}
            none = chart.absent(f"diagnosis {params['icd']}", "Condition", like, fields=["code"])
            reasons_not_to.append(Outcome("no_diagnosis", [none]))
        if recent := [each for each in scans if on_file.time_of(chart, each) >= since]:
            reasons_not_to.append(Outcome("up_to_date", [saw_any(recent, _REPORT_FIELDS)]))
        if requests := on_file.open_requests(chart, _scan(params["scan"])):
            reasons_not_to.append(Outcome("ordered", [saw_any(requests, on_file.REQUEST_FIELDS)]))
        if reasons_not_to:
            return reasons_not_to
        looks: list[RequiredRead] = [
            saw_any(diagnoses, ["code"]),
            on_file.no_other_request(chart, _scan(params["scan"])),
        ]
        if scans:
            none_since: list[RequiredRead] = [
                saw_any(scans, ["code"]),
                *(_no_scan(chart, code, since) for code in _codes(params)),
            ]
            return [Outcome("overdue", [*looks, *none_since], [_order(params, "priority")])]
        none_ever = [_no_scan(chart, code, None) for code in _codes(params)]
        return [Outcome("never_scanned", [*looks, *none_ever], [_order(params, "first_priority")])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[_order(task.params, "priority")])


def _codes(params: Mapping[str, Any]) -> list[str]:
    return [params["scan"], params["other_scan"]]


def _scan(code: str) -> Service:
    return Service(CPT, code, _SCANS[code])


def _order(params: Mapping[str, Any], priority: str) -> ServiceOrder:
    return ServiceOrder(_scan(params["scan"]).coding, params[priority], params["note"])


def _study(context: TaskContext, code: str, at: datetime, finding: str) -> list[Resource]:
    time = written(context, at)
    return [records.procedure(code, _SCANS[code], time), records.diagnostic_report(code, _SCANS[code], time, finding)]


def _standing(verified: str) -> Resource:
    state = {"clinicalStatus": coded(TERMINOLOGY + "condition-clinical", "active")} if verified == "confirmed" else {}
    return state | {"verificationStatus": coded(TERMINOLOGY + "condition-ver-status", verified)}


def _no_scan(chart: Chart, code: str, since: datetime | None) -> Absent:
    report = records.diagnostic_report(code, _SCANS[code], "", "")
    like = {name: report[name] for name in ("status", "category", "code")}
    what = f"report on {code} since {since.isoformat()}" if since else f"report on {code}"
    return chart.absent(what, "DiagnosticReport", like, since, _REPORT_FIELDS if since else ["code"])
