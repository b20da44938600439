"""Write one patient's chart from a plan."""

from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import HOUR, MINUTE, Case, Chart
from medagentbench.tasks.workflows.reconciliation import medicines as m
from medagentbench.tasks.workflows.reconciliation import note_text as text
from medagentbench.tasks.workflows.reconciliation.findings import Findings
from medagentbench.tasks.workflows.reconciliation.history import History
from medagentbench.tasks.workflows.reconciliation.policies import InForce
from medagentbench.tasks.workflows.reconciliation.precautions import write_cues
from medagentbench.tasks.workflows.reconciliation.rule import AT_FIRST
from medagentbench.tasks.workflows.reconciliation.stories import Story
from medagentbench.tasks.workflows.reconciliation.ward import Plan

_INTERACTING = {
    "clarithromycin": ("Pneumonia", m.CLARITHROMYCIN),
    "levofloxacin": ("Pneumonia", m.LEVOFLOXACIN),
    "cotrimoxazole": ("Cellulitis", m.COTRIMOXAZOLE),
}


def times_of_news(case: Case) -> list[datetime]:
    return [case.now + AT_FIRST + minutes * MINUTE for minutes in (30, 110, 190)]


def admit(case: Case, reason: str, unit: str | None = None) -> Chart:
    admitted = case.now - case.rng.integer(14 * 60, 15 * 60) * MINUTE
    return case.admit(unit, reason=reason, admitted=admitted, ages=(56, 84))


def write_patient(case: Case, rules: InForce, plan: Plan, unit: str) -> None:
    rng = case.rng
    usual = rng.choice(("Pneumonia", "Cellulitis")), None
    reason, interacting = next((each for name, each in _INTERACTING.items() if name in plan.findings), usual)
    chart = admit(case, reason, unit)
    later = rng.choice(times_of_news(case))  # When news comes, if any does.
    history = History(case, chart, rules.lapse)
    stay = history.write_earlier_stay() if "earlier stay" in plan.findings else None
    _write_medicines(history, plan, later)
    Findings(history, rules, plan.findings, later, stay).write()
    write_cues(history, plan.findings)
    _write_treatment(case, chart, plan, interacting, later)
    if case.level >= 3:
        call = history.write_notes()["phone"]
        if "call withdrawn" in plan.findings:
            chart.retract(call, later, comment=chart.say(text.WRONG_CHART))
        elif "call queried" in plan.findings:
            chart.addend(call, later, chart.say(text.RIGHT_CHART))
    for role in ("attending", "resident") if "unanswered" in plan.findings else ():
        case.unanswered(role, patient=chart.id)
    if case.level >= 4 and rng.chance(0.3):
        chart.note("Nursing note", later + 5 * MINUTE, chart.say(text.UNEVENTFUL))


def _write_medicines(history: History, plan: Plan, later: datetime) -> None:
    rng, stories = history.rng, dict(plan.stories)
    for combination in rng.sample(m.COMBINATIONS, 2) if history.case.level >= 3 else ():
        parts = [(m.MEDICINES[code], dose) for code, dose in combination.parts]
        kinds = [medicine.kind for medicine, _ in parts]
        if {stories.get(kind) for kind in kinds if kind != m.THIAZIDE} == {Story.plain}:
            history.put_on_list(combination.brand, parts, combination.per_day)
            history.fill(combination.brand, parts, combination.per_day)
            stories = {kind: story for kind, story in stories.items() if kind not in kinds}
    for kind, tell in stories.items():
        tell(story := Story(history, rng.choice(m.of_kind(kind)), later))
        medicine = story.medicine
        can_be_copied = not medicine.substitute and kind not in (m.ANTICOAGULANT, m.SUPPLEMENT)
        if history.case.level >= 4 and can_be_copied and rng.chance(0.45):
            _order(history.chart, m.Regimen(medicine.drug, story.dose, "oral", medicine.per_day))


def _write_treatment(case: Case, chart: Chart, plan: Plan, interacting: m.Regimen | None, later: datetime) -> None:
    first, second = interacting or case.rng.choice((m.CEFTRIAXONE, m.DOXYCYCLINE)), m.CEFTRIAXONE
    if "antibiotic begins" in plan.findings:
        first, second = second, first
    reference = _order(chart, first)
    if plan.findings & {"antibiotic begins", "antibiotic ends"}:
        chart.stop(reference, later)
        _order(chart, second, later)
        chart.note("Progress note", later, chart.say(text.NEW_ANTIBIOTIC))
    if "bleeding" not in plan.findings and case.rng.chance(0.8):
        _order(chart, m.HEPARIN)


def _order(chart: Chart, regimen: m.Regimen, time: datetime | None = None) -> str:
    time = time or chart.draw_times[0] + HOUR / 2 + chart.hospital.rng.integer(0, 40) * MINUTE
    return chart.order(regimen.drug, regimen.dose, regimen.route, time, per_day=regimen.per_day)
