"""Family 14: how long a urinary catheter has been in, and an order to remove it if that is too long."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import CPT, concept, procedure
from medagentbench.grading.answers import Number
from medagentbench.grading.forms import Form, Quantity
from medagentbench.grading.orders.fields import SNOMED
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import Absent, RecordRead, RequiredRead
from medagentbench.tasks.authoring import chart_queries as queries
from medagentbench.tasks.authoring.chart import Chart, has_code
from medagentbench.tasks.authoring.chart_queries import REQUEST_FIELDS, Service, any_of, time_of
from medagentbench.tasks.authoring.chart_records import idle_requests, request
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import NONE
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol
from medagentbench.tasks.authoring.reading import search
from medagentbench.tasks.authoring.times import DAY, HOUR, MINUTE, THIS_STAY, ago, written

_TITLES = {"insertion": "Insertion of indwelling urinary catheter", "removal": "Removal of indwelling urinary catheter"}
_CODES = (("51702", "NUR2210"), ("IUC-IN", "IUC-OUT"), ("NUR4410", "NUR4415"))
_REMOVAL = Service(SNOMED, "55449009", "Removal of urethral catheter")
_FIELDS = ("code", "performed")


class Params(Struct, frozen=True):
    insertion: str
    removal: str
    order: str
    hours: int
    priority: str

    @property
    def codes(self) -> dict[str, str]:
        return {"insertion": self.insertion, "removal": self.removal}

    @property
    def request(self) -> ServiceOrder:
        return ServiceOrder(_REMOVAL.coding, self.priority)


class UrinaryCatheter(LocalProtocol[Params]):
    name, title = "task14", "Urinary catheter"
    branches = {"overdue": 15, "within_limit": 4, "ordered": 4, "removed": 4, "never": 3}
    max_turns = 12
    variants = {"old_insertion": {"overdue": 3, "ordered": 1}, "at_limit": {"within_limit": 2}}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Do the catheter check for {mrn}: how long has one been in, and does it have to come out?",
            "Infection control asks whether patient {mrn} has a urinary catheter past its limit. Deal with it if so.",
            "Apply the urinary catheter rule to {mrn}, and tell me the dwell time.",
        ),
        train=(
            "Foley round, MRN {mrn}. Report the hours in situ and request removal where the policy says to.",
            "Is {mrn} catheterised, and for how many hours now? Follow the removal policy.",
            "The CAUTI bundle needs completing for {mrn}: dwell time, plus a removal request when one is warranted.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            'Insertions are Procedures coded "{insertion}" and removals "{removal}"; only completed ones count. A '
            "catheter is in place if the latest insertion, however old, has no removal after it. If it has been in for "
            "more than {hours} hours, order its removal (SNOMED {order}, priority {priority}), unless such a "
            "ServiceRequest is already active. In every case, answer with the hours since that insertion (you "
            "may round), or -1 if no catheter is in place.",
        ),
        train=(
            'Find the last completed Procedure with code "{insertion}" (catheter in) or "{removal}" (catheter out), '
            "at any date. If it is a removal, or there is none, answer -1 and write nothing. Otherwise answer the "
            "hours from it until now, whether or not you order anything. Beyond {hours} hours there must be one "
            "active ServiceRequest for SNOMED {order}: add it, with priority {priority}, if it is missing.",
            "The limit is {hours} hours, counted from the newest insertion on record. Nurses chart a Procedure "
            '"{insertion}" on inserting and "{removal}" on removing; ignore any whose status is not completed. A '
            "catheter that is still in and over the limit needs one {priority} request for SNOMED {order}, if none is "
            "active yet. Always give one number: its dwell time in hours, or -1 when none is in.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        insertion, removal = rng.choice(_CODES)
        return Params(
            insertion=insertion,
            removal=removal,
            order=_REMOVAL.code,
            hours=rng.choice((48, 48, 48, 36)),
            priority=rng.choice(PRIORITIES),
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        resources = [
            procedure(params.codes[kind], _TITLES[kind], written(context, at)) | {"status": status}
            for kind, at, status in _draw_events(context, params, case)
        ]
        resources += idle_requests(context, _REMOVAL, DAY)
        if case.branch == "ordered":
            resources.append(request(context, _REMOVAL, ago(context, 10 * MINUTE, 5 * HOUR)))
        return [context.plan(resources=tuple(resources), silent=("catheters",), admitted=True)]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        codes = ",".join(self.params(task).codes.values())
        return [search("Procedure", ("patient", patient_id), ("code", codes)), queries.request_search(patient_id)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        completed = [each for each in chart.of_type("Procedure") if each.get("status") == "completed"]
        if not completed:
            return [Outcome("never", [_none(chart, params, "insertion", None)], answer=Number(NONE))]
        last = queries.oldest_first(chart, completed)[-1]
        at = time_of(chart, last)
        reads: list[RequiredRead] = [RecordRead(last, _FIELDS)]
        if has_code(last, params.removal):
            return [Outcome("removed", [*reads, _none(chart, params, "insertion", at)], answer=Number(NONE))]
        reads.append(_none(chart, params, "removal", at))
        hours = (task.now - at) / HOUR
        # Rounding either way passes, and so does the exact figure.
        answer = Number(round(hours, 2), ["h"], tolerance=0.99)
        if hours <= params.hours:
            return [Outcome("within_limit", reads, answer=answer)]
        if requests := queries.open_requests(chart, _REMOVAL):
            return [Outcome("ordered", [*reads, any_of(requests, REQUEST_FIELDS)], answer=answer)]
        return [Outcome("overdue", [*reads, queries.no_other_request(chart, _REMOVAL)], [params.request], answer)]

    def answer_forms(self, task: Task) -> Sequence[Form]:
        return [Quantity("hours", ["dwell time"])]

    def guess(self, task: Task) -> Outcome:
        params = self.params(task)
        return Outcome("guess", writes=[params.request], answer=Number(params.hours + 2))


def _draw_events(context: TaskContext, params: Params, case: Case) -> list[tuple[str, datetime, str]]:
    """The kind, time and status of each insertion and removal."""
    rng = context.rng
    if case.variant == "old_insertion":
        return [("insertion", ago(context, 20 * DAY, 80 * DAY), "completed")]
    inserted = context.now - params.hours * HOUR
    if case.variant != "at_limit":
        margin = rng.integer(35, rng.choice((180, 720))) * MINUTE
        inserted += margin if case.branch == "within_limit" else -margin
    events = [("insertion", inserted, "entered-in-error" if case.branch == "never" else "completed")]
    if case.branch != "never":
        earlier = ago(context, 67 * HOUR, THIS_STAY) if rng.chance(0.5) else ago(context, 90 * DAY, 900 * DAY)
        events += [("insertion", earlier, "completed"), ("removal", earlier + 5 * HOUR, "completed")]
    if case.branch == "removed":
        events.append(("removal", ago(context, HOUR, 20 * HOUR), "completed"))
    if rng.chance(0.6):
        kind = rng.choice(list(_TITLES))
        status = rng.choice(("not-done", "entered-in-error"))
        events.append((kind, ago(context, 10 * MINUTE, 20 * HOUR), status))
    return events


def _none(chart: Chart, params: Params, kind: str, since: datetime | None) -> Absent:
    like = {"status": "completed", "code": concept(CPT, params.codes[kind], _TITLES[kind])}
    what = f"catheter {kind} since {since.isoformat()}" if since else f"catheter {kind}"
    return chart.absent(what, "Procedure", like, since, _FIELDS if since else ["code"])
