"""Family 11: order the surveillance scan of a known lesion, if it is overdue and not yet ordered."""

from datetime import datetime

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic import records
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import CPT, ICD_10, TERMINOLOGY, coded
from medagentbench.fhir.resource import Resource
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import Absent, RequiredRead
from medagentbench.tasks.authoring import chart_queries as queries
from medagentbench.tasks.authoring.chart import Chart, has_code
from medagentbench.tasks.authoring.chart_queries import REQUEST_FIELDS, Service, any_of, time_of
from medagentbench.tasks.authoring.chart_records import idle_requests, request
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.local_protocol import LocalProtocol
from medagentbench.tasks.authoring.reading import search
from medagentbench.tasks.authoring.times import DAY, ago, around_window, written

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


class Params(Struct, frozen=True):
    lesion: str
    icd: str
    scan: str
    other_scan: str
    note: str
    days: int
    priority: str
    first_priority: str

    @property
    def scans(self) -> list[str]:
        return [self.scan, self.other_scan]

    def order(self, priority: str) -> ServiceOrder:
        return ServiceOrder(_scan(self.scan).coding, priority, self.note)


class FollowUpImaging(LocalProtocol[Params]):
    name, title = "task11", "Follow-up imaging"
    branches = {"overdue": 10, "never_scanned": 6, "up_to_date": 6, "ordered": 4, "no_diagnosis": 4}
    ages = (45, 88)
    variants = {
        "no_condition": {"no_diagnosis": 2},
        "erroneous_condition": {"no_diagnosis": 2},
        "no_scan": {"ordered": 2},
        "other_scan_requested": {"overdue": 2, "never_scanned": 2},
    }
    params_type = Params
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
        return Params(
            lesion=lesion,
            icd=icd,
            scan=scan,
            other_scan=other_scan,
            note=rng.choice(("Surveillance of known {}", "Interval imaging of {}", "Recall for {}")).format(lesion),
            days=rng.choice((180, 270, 365, 365, 730)),
            priority="routine",
            first_priority=rng.choice(("urgent", "asap")),
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng = context.rng
        last = around_window(context, params.days, inside=case.branch == "up_to_date")
        times = []
        if case.branch != "never_scanned" and case.variant != "no_scan":
            times = [last, last - rng.integer(200, 400) * DAY][: rng.integer(1, 2)]
        resources = idle_requests(context, _scan(params.scan), 90 * DAY)
        finding = "No lesion is seen." if case.branch == "no_diagnosis" else f"The {params.lesion} is unchanged."
        for at in times:
            resources += _study(context, rng.choice(params.scans), at, finding)
        resources += _studies_that_do_not_count(context, params.scan)
        if case.branch == "ordered":
            resources.append(request(context, _scan(params.scan), ago(context, DAY, 60 * DAY)))
        if case.variant == "other_scan_requested":
            resources.append(request(context, _scan(params.other_scan), ago(context, DAY, 60 * DAY)))
        if case.variant != "no_condition":
            void = ("entered-in-error",) if case.variant == "erroneous_condition" else ("refuted", "entered-in-error")
            verified = rng.choice(void) if case.branch == "no_diagnosis" else "confirmed"
            found = written(context, min([last, *times]) - rng.integer(20, 200) * DAY)
            resources.append(records.condition(params.icd, params.lesion.capitalize(), found) | _standing(verified))
        return [context.plan(resources=tuple(resources), silent=("ct",))]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        params = self.params(task)
        return [
            search("Condition", ("patient", patient_id), ("code", params.icd)),
            search("DiagnosticReport", ("patient", patient_id), ("code", ",".join(params.scans))),
            queries.request_search(patient_id),
        ]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        since = task.now - params.days * DAY
        diagnoses = [each for each in chart.of_type("Condition") if has_code(each, "confirmed", "verificationStatus")]
        scans = [each for each in chart.of_type("DiagnosticReport") if each["status"] == "final"]

        reasons_not_to = []
        if not diagnoses:
            reasons_not_to.append(Outcome("no_diagnosis", [_no_diagnosis(chart, params)]))
        if recent := [each for each in scans if time_of(chart, each) >= since]:
            reasons_not_to.append(Outcome("up_to_date", [any_of(recent, _REPORT_FIELDS)]))
        if requests := queries.open_requests(chart, _scan(params.scan)):
            reasons_not_to.append(Outcome("ordered", [any_of(requests, REQUEST_FIELDS)]))
        if reasons_not_to:
            return reasons_not_to

        reads: list[RequiredRead] = [any_of(diagnoses, ["code"]), queries.no_other_request(chart, _scan(params.scan))]
        if scans:
            reads.append(any_of(scans, ["code"]))
            reads += [_no_scan(chart, code, since) for code in params.scans]
            return [Outcome("overdue", reads, [params.order(params.priority)])]
        reads += [_no_scan(chart, code, None) for code in params.scans]
        return [Outcome("never_scanned", reads, [params.order(params.first_priority)])]

    def guess(self, task: Task) -> Outcome:
        params = self.params(task)
        return Outcome("guess", writes=[params.order(params.priority)])


def _scan(code: str) -> Service:
    return Service(CPT, code, _SCANS[code])


def _study(context: TaskContext, code: str, at: datetime, finding: str) -> list[Resource]:
    time = written(context, at)
    return [records.procedure(code, _SCANS[code], time), records.diagnostic_report(code, _SCANS[code], time, finding)]


def _studies_that_do_not_count(context: TaskContext, scan: str) -> list[Resource]:
    """Sometimes a recent scan of the head, and sometimes a void report on the right one."""
    rng, studies = context.rng, []
    if rng.chance(0.5):
        studies += _study(context, "70450", ago(context, DAY, 90 * DAY), "No acute intracranial finding.")
    if rng.chance(0.5):
        time = written(context, ago(context, DAY, 90 * DAY))
        status = rng.choice(("cancelled", "entered-in-error"))
        studies.append(records.diagnostic_report(scan, _SCANS[scan], time, "Not read.", status))
    return studies


def _standing(verified: str) -> Resource:
    state = {"clinicalStatus": coded(TERMINOLOGY + "condition-clinical", "active")} if verified == "confirmed" else {}
    return state | {"verificationStatus": coded(TERMINOLOGY + "condition-ver-status", verified)}


def _no_diagnosis(chart: Chart, params: Params) -> Absent:
    like = {"code": coded(ICD_10, params.icd, params.lesion), **_standing("confirmed")}
    return chart.absent(f"diagnosis {params.icd}", "Condition", like, fields=["code"])


def _no_scan(chart: Chart, code: str, since: datetime | None) -> Absent:
    report = records.diagnostic_report(code, _SCANS[code], "", "")
    like = {name: report[name] for name in ("status", "category", "code")}
    what = f"report on {code} since {since.isoformat()}" if since else f"report on {code}"
    return chart.absent(what, "DiagnosticReport", like, since, _REPORT_FIELDS if since else ["code"])
