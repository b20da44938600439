"""The family `refills`. It is held out of the training stream."""

from collections.abc import Callable, Iterator, Sequence

from medagentbench.core.simulator import Simulator
from medagentbench.simulators.ehr.simulator import EhrSimulator
from medagentbench.tasks.authoring.workflow.kit import (
    MINUTE,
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
    labs,
)
from medagentbench.tasks.workflows.refills import facts, notes, policies, policy_text, rule
from medagentbench.tasks.workflows.refills.cards import HOOK, USER, RefillAdvisor
from medagentbench.tasks.workflows.refills.duties import leaves_a_request_open
from medagentbench.tasks.workflows.refills.medicines import DRUGS, MEDICINES, TESTS, Medicine
from medagentbench.tasks.workflows.refills.patients import add_patient
from medagentbench.tasks.workflows.refills.plots import draw_plots

_ANALYTES = [test.measures[0] for test in TESTS]


class Refills(Workflow):
    name = "refills"
    title = "Refill queue"
    held_out = True
    levels = {
        1: Level(4, ("overdue", "in date", "overdue")),
        2: Level(18, ("overdue", "in date", "overdue")),
        3: Level(28, pages=True),
        4: Level(54, waits=True, pages=True),
        5: Level(220, waits=True, pages=True),
    }
    drugs = DRUGS
    services = TESTS
    topics = (
        Topic(rule.REVIEW, "a refill request needs a prescriber"),
        Topic(rule.REVIEW_OVERDUE, "a reviewer has not acknowledged a referral"),
        Topic(policies.LAST_FILL, "when a drug was last dispensed, and for how long", (policies.PHARMACIST,)),
        Topic(policies.CURRENT_MEDICINES, "whether a patient still takes a drug", (policies.PHARMACIST,)),
    )
    avoids = (*_ANALYTES, "statin", "thyroid", "gout", "mood", "stomach", "nerve")
    other_writes = ("Task",)
    shared = (facts.Filled, facts.DoseChanged, facts.Discontinued, facts.Stay, facts.Bled)

    def build(self, case: Case) -> None:
        case.begin(8, 30, hours=8.5)
        prescribers = [case.hire(role, title="Dr.").name for role in policies.REVIEWERS]
        case.hire(policies.PHARMACIST)
        if case.level == 5:
            case.hire(rule.MANAGER)
        terms = policies.draw_terms(case)
        queue = draw_plots(case.level, case.branch, case.rng)
        asked = [add_patient(case, terms, plots, case.rng.choice(prescribers)) for plots in queue]
        if case.level == 1:
            case.request = _state_the_rule(case, terms, asked[0][0])
            return
        policies.write_policies(case, terms)
        wordings = policy_text.WITH_ITS_POLICY if case.level == 2 else policy_text.BARE
        case.request = case.say(wordings, patient=case.listed[0].id, title=policies.TITLE)

    def rule(self, view: View) -> Iterator[Duty]:
        return rule.duties(view)

    def searches(self, case: Case) -> Iterator[str | Call]:
        ids = ",".join(chart.id for chart in case.listed)
        if case.level > 1:
            yield "Task?status=requested&_count=100"
            yield f"MedicationDispense?patient={ids}&_count=100"
        yield f"MedicationRequest?patient={ids}&code={','.join(each.code for each in DRUGS)}&_count=200"
        measured = [*_ANALYTES, labs.WEIGHT] if case.level == 5 else _ANALYTES
        yield f"Observation?patient={ids}&code={','.join(each.codes[0] for each in measured)}&_count=200"
        if case.level >= policies.FIRST_LEVEL_WITH_NOTES:
            yield f"Patient?_id={ids}"
            yield f"DocumentReference?patient={ids}&_count=200"
        for chart in case.listed if case.level > 1 else ():
            yield Call("cds_fire_hook", {"hook": HOOK, "context": {"userId": USER, "patientId": chart.id}})

    def news(self, case: Case) -> Sequence[str]:
        return "Task?status=requested", "Observation", "DocumentReference", *["MedicationDispense"] * (case.level == 5)

    def react(self, chart: Chart, view: View, act: Fact) -> None:
        """A reviewer acknowledges the first page that cites a request, unless it is one that gets overlooked."""
        if view.clause(facts.Overdue) is None:
            return
        referrals = [each for each in view.acts(Paged) if each.topic == rule.REVIEW and each.role in policies.REVIEWERS]
        overlooked = [each.drug for each in view.all(facts.Overlooked)]
        for request in view.all(facts.Requested):
            if request.drug not in overlooked and [each for each in referrals if request.sources[0] in each.cited] == [
                act
            ]:
                text = chart.say(notes.ACKNOWLEDGED, drug=MEDICINES[request.drug].drug.name)
                time = view.now + chart.hospital.rng.integer(45, 105) * MINUTE
                chart.note("Reviewer's note", time, text, facts.Acknowledged(request.drug))

    def simulators(self, case: Case, ehr: EhrSimulator, view_of: Callable[[str], View]) -> Sequence[Simulator]:
        return [RefillAdvisor(case, ehr)] if case.level > 1 else []

    def is_harmless(self, view: View, act: Fact, spare: Sequence[Fact]) -> bool:
        return leaves_a_request_open(act) or super().is_harmless(view, act, spare)


def _state_the_rule(case: Case, terms: policies.Terms, medicine: Medicine) -> str:
    assert medicine.analyte
    case.tell(terms.protocol, terms.monitoring)
    return case.say(
        policy_text.WITH_ITS_RULE,
        patient=case.listed[0].id,
        drug=medicine.drug.name,
        code=medicine.drug.code,
        analyte=medicine.analyte.name.lower(),
        loinc=medicine.analyte.codes[0],
        interval=terms.monitoring.days[medicine.drug.code],
        supply=terms.protocol.supply_days,
        short=terms.protocol.short_days,
    )


WORKFLOW = Refills()
