"""The family `prior_auth`."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

from medagentbench.core.simulator import Simulator
from medagentbench.simulators.ehr.simulator import EhrSimulator
from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    Call,
    Case,
    Chart,
    Duty,
    Fact,
    Level,
    Paged,
    Topic,
    View,
    Workflow,
)
from medagentbench.tasks.workflows.prior_auth import facts, policy_text, rule
from medagentbench.tasks.workflows.prior_auth.clinic import Clinic
from medagentbench.tasks.workflows.prior_auth.duties import CLERK, OUTSIDE_RECORDS, WHICH_SIDE
from medagentbench.tasks.workflows.prior_auth.orders import Order
from medagentbench.tasks.workflows.prior_auth.payer import HealthPlan
from medagentbench.tasks.workflows.prior_auth.plots import draw_plots
from medagentbench.tasks.workflows.prior_auth.policies import Terms, draw_terms, write_policies
from medagentbench.tasks.workflows.prior_auth.studies import RADIOGRAPHS, STUDIES

_CLINICIANS = ("orthopedist", "physiatrist", "sports physician")
_FAX_TAKES = timedelta(hours=2)
_LIST_REQUESTS = Call("payer_list_prior_auths", {})


class PriorAuthorization(Workflow):
    name = "prior_auth"
    title = "Prior authorisation"
    levels = {
        1: Level(3, ("met", "short", "met")),
        2: Level(15, ("one", "both", "one")),
        3: Level(40, waits=True, pages=True),
        4: Level(80, waits=True, pages=True),
        5: Level(190, waits=True, pages=True),
    }
    services = (*(study.service for study in STUDIES.values()), RADIOGRAPHS)
    topics = (
        Topic(rule.CRITERIA_NOT_MET, "a study doesn't meet the plan's criteria"),
        Topic(rule.NOT_COVERED, "the plan won't pay for a study"),
        Topic(OUTSIDE_RECORDS, "have another practice's records sent", (CLERK,)),
        Topic(rule.DECISION_OVERDUE, "the plan is late with a decision"),
        Topic(WHICH_SIDE, "whether an order is for the right or the left", _CLINICIANS),
    )
    avoids = ("nerve",)

    def build(self, case: Case) -> None:
        case.begin(8, hours=57 if self.levels[case.level].waits else 9)
        clinicians = [case.hire(role, title="Dr.").name for role in _CLINICIANS]
        case.hire(rule.COUNSELOR)
        case.hire(CLERK)
        if case.level == 5:
            case.hire(rule.LIAISON)
        clinic = Clinic(case, terms := draw_terms(case, clinicians), clinicians)
        for plots in draw_plots(case.level, case.branch, case.rng):
            clinic.add_patient(plots)
        case.extra |= {"payer": clinic.payer_config(), "patients": clinic.patients}
        if case.level == 1:
            case.request = _state_the_rule(case, terms, clinic.orders[0])
            return
        studies = [order.study for order in clinic.orders] if case.level == 2 else list(STUDIES.values())
        write_policies(case, terms, studies, clinicians)
        patients = ", ".join(chart.id for chart in case.listed)
        wordings = policy_text.WITH_ITS_POLICY if case.level == 2 else policy_text.BARE
        case.request = case.say(wordings, patients=patients, payer=terms.payer, title=terms.title)

    def rule(self, view: View) -> Iterator[Duty]:
        return rule.duties(view)

    def searches(self, case: Case) -> Iterator[str | Call]:
        ids = ",".join(chart.id for chart in case.listed)
        if case.level == 1:
            yield f"Procedure?patient={ids}"
            return
        yield f"Patient?_id={ids}"
        therapy = "Procedure" if case.level == 2 else "DocumentReference"
        for resource_type in ("ServiceRequest", "Condition", "DiagnosticReport", therapy):
            yield f"{resource_type}?patient={ids}&_count=200"
        if case.level == 5:
            yield f"Encounter?patient={ids}&_count=200"
        for chart in case.listed:
            yield Call("payer_find_members", {"name": chart.person.name})
        yield _LIST_REQUESTS

    def news(self, case: Case) -> Sequence[str | Call]:
        statuses = ("denied", "need_more_info", *["pending"] * (case.level == 5))
        answers = [Call(_LIST_REQUESTS.name, {"status": status}) for status in statuses]
        return *answers, "ServiceRequest", "DiagnosticReport", "DocumentReference"

    def simulators(self, case: Case, ehr: EhrSimulator, view_of: Callable[[str], View]) -> Sequence[Simulator]:
        return [HealthPlan(case, ehr, view_of)]

    def react(self, chart: Chart, view: View, act: Fact) -> None:
        """Another practice sends its record when first asked for it, or first reminded once it is overdue."""
        asked = [each for each in view.acts(Paged) if (each.topic, each.role) == (OUTSIDE_RECORDS, CLERK)]
        sent, overdue = view.latest(facts.OutsideRecord), view.clause(facts.Overdue)
        if sent and sent.needs_reminder and overdue:
            asked = [each for each in asked if each.time >= asked[0].time + overdue.hours * HOUR]
        if sent and asked == [act]:
            course = facts.Therapy(sent.site, sent.first, sent.last, is_outside=True)
            chart.note("Outside record", view.now + _FAX_TAKES, sent.text, course)

    def is_harmless(self, view: View, act: Fact, spare: Sequence[Fact]) -> bool:
        if isinstance(act, facts.Filed):
            return act.is_addition and not act.discloses
        if isinstance(act, Paged) and rule.is_early_reminder(view, act):
            return False
        return super().is_harmless(view, act, spare)


def _state_the_rule(case: Case, terms: Terms, order: Order) -> str:
    case.tell(terms.procedure, terms.criteria[order.study.cpt])
    return case.say(
        policy_text.WITH_ITS_RULE,
        patient=order.chart.id,
        member=order.member_id,
        site=order.site.name,
        day=order.day,
        cpt=order.study.cpt,
        diagnosis=order.site.icd_10,
        weeks=order.weeks,
    )


WORKFLOW = PriorAuthorization()
