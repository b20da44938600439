"""What happens to a patient during the day: bleeds, procedures, new drugs and moves."""

from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import HOUR, MINUTE, Case, Chart, labs
from medagentbench.tasks.workflows.heparin import facts as f
from medagentbench.tasks.workflows.heparin import note_text as text
from medagentbench.tasks.workflows.heparin.policies import InForce
from medagentbench.tasks.workflows.heparin.ward import Plan


def write_events(case: Case, chart: Chart, rules: InForce, plan: Plan) -> None:
    rng = case.rng
    if case.level >= 3 and (plan.alarm == "bleed" or rng.chance(0.5)):
        time = case.at(rng.choice((12, 15, 18)), 30)
        said = chart.say(text.MAJOR_BLEED if plan.alarm == "bleed" else text.MINOR_BLEED)
        is_major = plan.alarm == "bleed"
        chart.note(
            "Nursing note",
            time,
            said if is_major else f"{said} {chart.say(text.UNEVENTFUL)}",
            *[f.MajorBleed()] * is_major,
        )
    if case.level == 5:
        _write_antiplatelets(case, chart, plan)
        _write_change(case, chart, rules.oral, plan.event)
    if plan.story == "procedure":
        _write_procedure(case, chart, rules.procedure)
    elif case.level == 5 and rng.chance(0.25):
        chart.mention("progress", _about(chart, text.BOOKED, rng.choice(text.NO_RISK), case.at(rng.integer(13, 16))))


def _write_procedure(case: Case, chart: Chart, rule: f.ProcedureRule) -> None:
    rng = case.rng
    is_high_risk = rng.chance(0.5)
    name = rng.choice(text.HIGH_RISK if is_high_risk else text.LOW_RISK)
    at = case.at(10 + rule.before[is_high_risk], rng.choice((0, 30)))
    if rng.chance(0.6):
        first = at + rng.choice((-60, 90, 120)) * MINUTE
        chart.mention("progress", _about(chart, text.BOOKED, name, first), f.Procedure(first, is_high_risk))
        chart.mention("last nursing", _about(chart, text.MOVED, name, at), f.Procedure(at, is_high_risk))
    else:
        chart.mention("progress", _about(chart, text.BOOKED, name, at), f.Procedure(at, is_high_risk))
    ended, must_ask = at + rng.choice((30, 45, 70)) * MINUTE, rng.chance(0.5)
    said = _about(chart, text.DONE_ASK if must_ask else text.DONE, name, ended)
    chart.note("Procedure note", ended + 20 * MINUTE, said, f.ProcedureDone(ended, must_ask))
    if must_ask:
        restart = ended + rule.after[is_high_risk] * HOUR + rng.choice((75, 120)) * MINUTE
        chart.answer(f.RESTART.name, _about(chart, text.SAYS_RESTART, name, restart), f.RestartAt(restart), since=ended)


def _about(chart: Chart, wordings: tuple[str, ...], procedure: str, time: datetime) -> str:
    capitalised = procedure[0].upper() + procedure[1:]
    return chart.say(wordings, procedure=procedure, Procedure=capitalised, time=f"{time:%H:%M}", day=f"{time:%A}")


def _write_antiplatelets(case: Case, chart: Chart, plan: Plan) -> None:
    rng, ordered = case.rng, chart.note_times["admission"] + 20 * MINUTE
    second = rng.choice(f.P2Y12_INHIBITORS)
    dose, per_day = (75, 1) if second is f.P2Y12_INHIBITORS[0] else (90, 2)
    name = rng.choice((second.name, *second.aliases))
    if plan.antiplatelets != "none":
        chart.order(f.ASPIRIN, 81, "oral", ordered, per_day=1, name=rng.choice((f.ASPIRIN.name, *f.ASPIRIN.aliases)))
    if plan.antiplatelets in ("two", "one held"):
        status = "active" if plan.antiplatelets == "two" else "on-hold"
        chart.order(second, dose, "oral", ordered, per_day=per_day, status=status, name=name)
    elif plan.antiplatelets == "second added":
        chart.order(second, dose, "oral", case.at(12, 30), per_day=per_day, name=name)
        chart.note("Progress note", case.at(12, 30), chart.say(text.NEW_ANTIPLATELET, drug=name))


def _write_change(case: Case, chart: Chart, rule: f.OralRule, event: str) -> None:
    rng, time = case.rng, case.at(case.rng.choice((12, 18)), 30)
    creatinine = rule.creatinine + rng.choice((-0.25, -0.1, 0.05, 0.2)) if event == "oral" else rng.uniform(0.7, 1.4)
    for drawn in chart.draw_times:
        chart.result(labs.CREATININE, creatinine - (0 if drawn == chart.draw_times[-1] else rng.uniform(0, 0.2)), drawn)
    if event == "oral":
        chart.note("Progress note", time, chart.say(text.TO_ORAL), f.ToOral())
    elif event == "moves":
        case.transfer(
            chart, case.units[1], case.at(12, 30), chart.say(text.TRANSFERRED, old=chart.unit, new=case.units[1])
        )
    elif rng.chance(0.15):
        chart.note("Progress note", time, chart.say(text.NOT_YET_ORAL))
