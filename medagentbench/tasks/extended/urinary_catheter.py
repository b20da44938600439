"""Family 14: how long a urinary catheter has been in, and an order to remove it if that is too long."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import CPT, concept, procedure
from medagentbench.grading.answers import Number
from medagentbench.grading.orders.fields import SNOMED
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import Absent, RecordRead, RequiredRead
from medagentbench.tasks.authoring import on_file
from medagentbench.tasks.authoring.chart import Chart, has_code
from medagentbench.tasks.authoring.chart_records import THIS_STAY, idle_requests, request
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import NONE
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol
from medagentbench.tasks.authoring.on_file import Service
from medagentbench.tasks.authoring.reading import search
from medagentbench.tasks.authoring.traps import DAY, HOUR, MINUTE, ago, written

_TITLES = {"insertion": "Insertion of indwelling urinary catheter", "removal": "Removal of indwelling urinary catheter"}
_CODES = (("51702", "NUR2210"), ("IUC-IN", "IUC-OUT"), ("NUR4410", "NUR4415"))
_REMOVAL = Service(SNOMED, "55449009", "Removal of urethral catheter")
_FIELDS = ("code", "performed")


class UrinaryCatheter(LocalProtocol):
    name, title = "task14", "Urinary catheter"
    branches = {"overdue": 15, "within_limit": 4, "ordered": 4, "removed": 4, "never": 3}
    max_turns = 12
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
        hours, priority = rng.choice((48, 48, 48, 36)), rng.choice(PRIORITIES)
        return {
            "insertion": insertion,
            "removal": removal,
            "order": _REMOVAL.code,
            "hours": hours,
            "priority": priority,
        }

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, limit = context.rng, params["hours"] * HOUR
        margin = rng.integer(35, rng.choice((180, 720))) * MINUTE
        inserted = context.now - limit + (margin if branch == "within_limit" else -margin)
        events = [("insertion", inserted, "entered-in-error" if branch == "never" else "completed")]
        if branch != "never":
            earlier = ago(context, 67 * HOUR, THIS_STAY) if rng.chance(0.5) else ago(context, 90 * DAY, 900 * DAY)
            events += [("insertion", earlier, "completed"), ("removal", earlier + 5 * HOUR, "completed")]
        if branch == "removed":
            events.append(("removal", ago(context, HOUR, 20 * HOUR), "completed"))
        if rng.chance(0.6):
            kind, status = rng.choice(list(_TITLES)), rng.choice(("not-done", "entered-in-error"))
            events.append((kind, ago(context, 10 * MINUTE, 20 * HOUR), status))
        planted = [
            procedure(params[kind], _TITLES[kind], written(context, at)) | {"status": status}
            for kind, at, status in events
        ]
        planted += idle_requests(context, _REMOVAL, DAY)
        planted += [request(context, _REMOVAL, ago(context, 10 * MINUTE, 5 * HOUR))] if branch == "ordered" else []
        return [context.plan(resources=tuple(planted), silent=("catheters",), admitted=True)]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        codes = ",".join(task.params[kind] for kind in _TITLES)
        return [search("Procedure", ("patient", patient_id), ("code", codes)), on_file.request_search(patient_id)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = task.params
        done = on_file.oldest_first(chart, (e for e in chart.of_type("Procedure") if e.get("status") == "completed"))
        if not done:
            return [Outcome("never", [_none(chart, params, "insertion", None)], answer=Number(NONE))]
        seen, at = RecordRead(done[-1], _FIELDS), on_file.time_of(chart, done[-1])
        if has_code(done[-1], params["removal"]):
            return [Outcome("removed", [seen, _none(chart, params, "insertion", at)], answer=Number(NONE))]
        looks: list[RequiredRead] = [seen, _none(chart, params, "removal", at)]
        hours = (task.now - at) / HOUR
        # Rounding either way passes, and so does the exact figure.
        answer = Number(round(hours, 2), ["h"], 0.99)
        if hours <= params["hours"]:
            return [Outcome("within_limit", looks, answer=answer)]
        if requests := on_file.open_requests(chart, _REMOVAL):
            return [Outcome("ordered", [*looks, on_file.saw_any(requests, on_file.REQUEST_FIELDS)], answer=answer)]
        return [Outcome("overdue", [*looks, on_file.no_other_request(chart, _REMOVAL)], [_order(params)], answer)]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[_order(task.params)], answer=Number(task.params["hours"] + 2))


def _order(params: Mapping[str, Any]) -> ServiceOrder:
    return ServiceOrder(_REMOVAL.coding, params["priority"])


def _none(chart: Chart, params: Mapping[str, Any], kind: str, since: datetime | None) -> Absent:
    like = {"status": "completed", "code": concept(CPT, params[kind], _TITLES[kind])}
    what = f"catheter {kind} since {since.isoformat()}" if since else f"catheter {kind}"
    return chart.absent(what, "Procedure", like, since, _FIELDS if since else ["code"])
