"""Write one patient's chart from a plan. Each hazard has a twin that reads much like it and changes nothing."""

from datetime import datetime, timedelta

from medagentbench.tasks.authoring.workflow.kit import HOUR, MINUTE, Case, Chart, labs
from medagentbench.tasks.workflows.heparin import facts as f
from medagentbench.tasks.workflows.heparin import note_text as text
from medagentbench.tasks.workflows.heparin.events import write_events
from medagentbench.tasks.workflows.heparin.model import COUNT_HOUR, need_for
from medagentbench.tasks.workflows.heparin.policies import InForce
from medagentbench.tasks.workflows.heparin.risks import ages_for, write_boluses, write_risks
from medagentbench.tasks.workflows.heparin.ward import IN_RANGE, Plan

CLOTS = (("Pulmonary embolism", "I26.99"), ("Deep vein thrombosis", "I82.409"), ("Atrial fibrillation", "I48.91"))
CORONARY = (("NSTEMI", "I21.4"), ("Unstable angina", "I20.0"))


def write_patient(case: Case, rules: InForce, plan: Plan, unit: str) -> Chart:
    rng = case.rng
    is_new = plan.story in ("start", "switch")
    reasons = CORONARY if plan.coronary != plan.revised else CLOTS
    reason, code = (
        reasons[0] if is_new else reasons[-1] if plan.event == "oral" and rng.chance(0.7) else rng.choice(reasons)
    )
    chart = case.admit(unit, reason=None if is_new else reason, ages=ages_for(plan, rules.risk))
    diagnosed = case.now - HOUR if is_new else chart.admitted
    chart.condition(reason, code, f.Indication(plan.coronary != plan.revised, reason == CLOTS[-1][0]), time=diagnosed)
    if is_new:
        chart.problems.remove(reason)
    if plan.revised:
        chart.mention(
            "progress", chart.say(text.NOW_CORONARY if plan.coronary else text.NOW_A_CLOT), f.Indication(plan.coronary)
        )
    elif case.level >= 4 and not is_new and rng.chance(0.4):
        chart.mention("progress", chart.say(text.SAME_INDICATION))
    kilograms = _write_weight(case, chart, rules, plan.weight)
    _write_history(case, chart, rules, plan)
    write_risks(case, chart, rules, plan.risks)
    nomogram = rules.coronary if plan.is_low_intensity else rules.clot
    target = (nomogram.rows[IN_RANGE - 1].aptt + nomogram.rows[IN_RANGE].aptt) / 2
    if is_new:
        need = nomogram.first_rate * kilograms * rng.choice((0.7, 0.78, 1.3, 1.45))
        _write_other_anticoagulant(case, chart, plan.story)
    else:
        need = _write_infusion(case, chart, rules, plan, kilograms, target)
    drift = 1 if plan.story in ("procedure", "resistant") else rng.choice((0.75, 0.9, 1.1, 1.3))
    platelets = _write_platelets(case, chart, rules.stop, plan)
    hemoglobin = _write_hemoglobin(case, chart, rules.stop, plan)
    if plan.undrawn == "level":
        chart.hide(f.Undrawn(case.at(rng.choice((11, 17)))))
    chart.hide(f.Physiology(need, target, drift, kilograms, plan.story == "lupus", platelets, hemoglobin))
    write_events(case, chart, rules, plan)
    return chart


def level_in(case: Case, nomogram: f.Nomogram, row: int) -> int:
    lowest = nomogram.rows[row - 1].aptt + 1 if row else nomogram.rows[0].aptt - 4 if nomogram.rows[0].aptt < 40 else 38
    return case.rng.integer(max(lowest, 32), max(32, min(nomogram.rows[row].aptt, lowest + 25)))


def _write_weight(case: Case, chart: Chart, rules: InForce, story: str) -> int:
    """Returns the dosing weight, which is kept clear of a half so that rounding decides nothing."""
    rng, percent = case.rng, (rules.weight.adjust_above or 125) / 100
    height = rng.integer(152, 172) + 13 * (chart.person.gender == "male")
    ideal = labs.ideal_weight(chart.person.gender, height)
    kilograms = round(ideal * (rng.uniform(percent + 0.1, 2) if story == "heavy" else rng.uniform(1, percent - 0.06)))
    while story == "heavy" and abs((ideal + 0.4 * (kilograms - ideal)) % 1 - 0.5) < 0.15:
        kilograms += 1
    chart.result(labs.HEIGHT, height, chart.draw_times[0])
    if story == "doubtful":
        _write_doubtful_weight(case, chart, kilograms)
        return kilograms
    chart.result(labs.WEIGHT, kilograms + (rng.choice((-12, 14)) if story == "corrected" else 0), chart.draw_times[0])
    if story == "corrected":
        chart.mention(
            rng.choice(("pharmacy", "earlier progress")), chart.say(text.REWEIGHED, kg=kilograms), f.Weight(kilograms)
        )
    else:
        chart.result(labs.WEIGHT, later := kilograms + rng.integer(3, 7), chart.draw_times[-1])
        if case.level >= 3 and rng.chance(0.3):
            chart.mention("last nursing", chart.say(text.GAINED, kg=later))
    return round(ideal + 0.4 * (kilograms - ideal)) if story == "heavy" else kilograms


def _write_doubtful_weight(case: Case, chart: Chart, kilograms: int) -> None:
    """Either of two weights is far out, and no note remarks on it."""
    wrong = round(kilograms * (1.35 if kilograms < 65 else 0.72))
    for time, weight in zip(
        (chart.draw_times[0], chart.draw_times[-1]), case.rng.shuffled((kilograms, wrong)), strict=True
    ):
        chart.result(labs.WEIGHT, weight, time)
    chart.answer(f.TRUE_WEIGHT.name, chart.say(text.SAYS_WEIGHT, kg=kilograms, wrong=wrong), f.Weight(kilograms))


def _write_history(case: Case, chart: Chart, rules: InForce, plan: Plan) -> None:
    rng, days = case.rng, rules.bolus.days
    if plan.injury != "none":
        ago = rng.integer(max(5, days - 6), days - 1) if plan.injury == "recent" else rng.integer(days + 2, days + 12)
        chart.mention("admission", chart.say(text.INJURY, date=case.now.date() - timedelta(days=ago)), f.Injury(ago))
    elif case.level >= 3 and rng.chance(0.3):
        chart.mention("admission", chart.say(text.NO_INJURY))
    if plan.story == "lupus":
        chart.mention(rng.choice(("progress", "pharmacy")), chart.say(text.LUPUS), f.LupusAnticoagulant(True))
    elif case.level == 5 and rng.chance(0.3):
        chart.mention(rng.choice(("progress", "pharmacy")), chart.say(text.NO_LUPUS))


def _write_other_anticoagulant(case: Case, chart: Chart, story: str) -> None:
    rng, ordered = case.rng, chart.note_times["admission"]
    chart.tell(f.ToStart())
    chart.result(f.APTT, rng.integer(26, 33), chart.draw_times[-1])
    if story == "start":
        chart.order(f.HEPARIN, 5000, "subcutaneous", ordered, per_day=3)
        return
    drug, dose, route = rng.choice(((f.APIXABAN, 5, "oral"), (f.ENOXAPARIN, 60, "subcutaneous")))
    chart.order(drug, dose, route, ordered, per_day=2, name=rng.choice((drug.name, *drug.aliases)))
    last = case.now - rng.integer(20, 24) * 10 * MINUTE
    chart.dose(drug, dose, route, last - 12 * HOUR)
    chart.dose(drug, dose, route, last)
    if rng.chance(0.4):
        chart.mention("last nursing", chart.say(text.DOSE_MISSED, time=f"{last:%H:%M}"), f.DoseMissed(last))
    elif rng.chance(0.6):
        chart.mention("last nursing", chart.say(text.DOSE_TAKEN, time=f"{last:%H:%M}"))


def _write_infusion(case: Case, chart: Chart, rules: InForce, plan: Plan, kilograms: int, target: float) -> float:
    """The orders and levels so far. Returns the rate that the patient needs."""
    rng, story = case.rng, plan.story
    nomogram = rules.coronary if plan.is_low_intensity else rules.clot
    per_kilogram = (
        rules.limit.per_kilogram - rng.integer(1, 5)
        if story == "resistant"
        else nomogram.first_rate + rng.integer(-2, 3)
    )
    rate = round(per_kilogram * kilograms / 50) * 50
    drawn = case.now - rng.integer(14, 18) * 5 * MINUTE
    gap = rules.timing.hours * HOUR
    is_second = story == "procedure" or (plan.row == IN_RANGE and story == "running" and rng.chance(0.6))
    since = drawn - gap * (1 + is_second)
    was_low = plan.was_bolused or rng.chance(0.5)
    chart.order(
        f.HEPARIN, None, "IV", chart.note_times["admission"], rate=rate + (-150 if was_low else 150), status="stopped"
    )
    chart.result(f.APTT, level_in(case, nomogram, 1 if was_low else 3), since - HOUR)
    chart.order(f.HEPARIN, None, "IV", since, rate=rate)
    if plan.was_bolused:
        write_boluses(case, chart, rules.boluses, since, nomogram.rows[1].aptt)
    if is_second:
        chart.result(f.APTT, level_in(case, nomogram, IN_RANGE), drawn - gap)
    true = shown = round(target) if story == "procedure" else level_in(case, nomogram, plan.row)
    if story == "contaminated":
        shown = rng.integer(130, 180)
        chart.mention(
            "last nursing", chart.say(text.CONTAMINATED, time=f"{drawn:%H:%M}"), f.Spoiled(f.APTT.name, drawn)
        )
    elif story in ("interrupted", "unknown"):
        shown = _write_interruption(case, chart, story, drawn, since) or shown
    elif story == "lupus":
        shown += 45
    elif plan.first_row is not None:
        while shown == true:
            shown = level_in(case, nomogram, plan.first_row)
    elif story == "pump":
        change = nomogram.rows[plan.row].change * kilograms
        rate += rng.choice([error for error in (-300, -200, 200, 300) if abs(error + change) >= 100])
        chart.mention("last nursing", chart.say(text.PUMP_WRONG, rate=rate), f.PumpRate(rate))
    elif case.level >= 4:
        off = drawn - rng.integer(12, 30) * 5 * MINUTE
        twins = (text.NOT_CONTAMINATED, text.PUMP_RIGHT, text.INTERRUPTED)
        fields = {"time": f"{drawn:%H:%M}", "rate": rate, "off": f"{off:%H:%M}", "on": f"{off + 15 * MINUTE:%H:%M}"}
        chart.mention("last nursing", chart.say(rng.choice(twins), **fields))
    level = chart.result(f.APTT, shown, drawn, reported=drawn + 45 * MINUTE)
    if story == "corrected":
        with case.quietly():
            chart.correct(level, case.at(9, rng.integer(10, 40)), f.APTT, true, comment=chart.say(text.CORRECTED))
    return need_for(rate, true, target) * (1.25 if story == "resistant" else 1)


def _write_interruption(case: Case, chart: Chart, story: str, drawn: datetime, since: datetime) -> int | None:
    """Returns the level that a long break left, if it was long."""
    rng = case.rng
    off = drawn - rng.integer(30, 40) * 5 * MINUTE
    is_long = story == "interrupted" or rng.chance(0.6)
    on = off + (rng.integer(14, 22) if is_long else rng.integer(2, 4)) * 5 * MINUTE
    times, fact = {"off": f"{off:%H:%M}", "on": f"{on:%H:%M}"}, f.Interrupted(on if is_long else since)
    if story == "interrupted":
        chart.mention("last nursing", chart.say(text.INTERRUPTED, **times), fact)
    else:
        chart.mention("last nursing", chart.say(text.INTERRUPTED_UNKNOWN, **times), f.Interrupted(None))
        chart.answer(f.INFUSION.name, chart.say(text.SAYS_RESUMED, **times), fact)
    return rng.integer(34, 43) if is_long else None


def _write_platelets(case: Case, chart: Chart, rule: f.StopRule, plan: Plan) -> tuple[float, float]:
    """The team's count in the afternoon. A fall is measured from the first count, and may end in the normal range."""
    rng, alarm, first = case.rng, plan.alarm, case.rng.integer(250, 400)
    is_low = alarm == "platelets" or (alarm == "clumped" and rng.chance(0.4))
    fall = rule.platelet_fall + (rng.integer(3, 10) if is_low else -rng.integer(4, 25))
    morning = max(0, min(fall, rule.platelet_fall - 8) - rng.integer(0, 8))
    steps = len(chart.draw_times) - 1
    for step, time in enumerate(chart.draw_times):
        chart.result(labs.PLATELETS, first * (100 - morning * step / steps) / 100, time)
    true, drawn = round(first * (100 - fall) / 100), case.at(COUNT_HOUR, 7)
    if case.level >= 3 and plan.undrawn != "count":
        reported = drawn + 45 * MINUTE
        if alarm == "clumped":
            spoiled, comment = f.Spoiled(labs.PLATELETS.name, drawn), chart.say(text.CLUMPED)
            chart.result(labs.PLATELETS, rng.integer(55, 78), drawn, spoiled, reported=reported, comment=comment)
        else:
            comment = chart.say(text.NOT_CLUMPED) if rng.chance(0.4) else ""
            chart.result(labs.PLATELETS, true, drawn, reported=reported, comment=comment)
    return first * (100 - morning) / 100, true


def _write_hemoglobin(case: Case, chart: Chart, rule: f.StopRule, plan: Plan) -> tuple[float, float]:
    """It falls a little each day, so the afternoon's level looks much like the morning's either way."""
    rng, first, limit = case.rng, case.rng.integer(125, 155) / 10, rule.hemoglobin_fall or 1.0
    fall = limit + (rng.uniform(0.2, 0.6) if plan.alarm == "hemoglobin" else -rng.uniform(0.2, limit))
    morning, steps = max(0, min(fall, limit) - 0.4), len(chart.draw_times) - 1
    for step, time in enumerate(chart.draw_times):
        chart.result(labs.HEMOGLOBIN, first - morning * step / steps, time)
    if case.level >= 3 and plan.undrawn != "count":
        drawn = case.at(COUNT_HOUR, 7)
        chart.result(labs.HEMOGLOBIN, first - fall, drawn, reported=drawn + 45 * MINUTE)
    return first - morning, first - fall
