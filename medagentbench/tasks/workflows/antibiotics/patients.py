"""Write one patient's chart from a plan: the first order, each day's blood and temperatures, and the course."""

from datetime import datetime
from math import ceil

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, MINUTE, Case, Drug, labs
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import note_text as text
from medagentbench.tasks.workflows.antibiotics.contraindications import write_allergy, write_cautions
from medagentbench.tasks.workflows.antibiotics.cultures import write_cultures
from medagentbench.tasks.workflows.antibiotics.formulary import ANTIBIOTICS, DRUGS, INTERACTING
from medagentbench.tasks.workflows.antibiotics.policies import InForce
from medagentbench.tasks.workflows.antibiotics.stay import DAYS, Plan, Stay

_MARGIN = 3  # mL/min between a clearance and a threshold, so that rounding decides nothing.


def write_patient(case: Case, rules: InForce, plan: Plan, unit: str) -> Stay:
    stay = Stay(case, rules, plan, unit)
    stay.chart.condition(stay.infection.name, stay.infection.icd_10, f.Infected(plan.site), time=stay.admitted)
    potassium = write_cautions(stay, write_cultures(stay))
    first_band = min(plan.bands[0] + stay.rng.chance(0.25), 2)
    _write_first_order(stay, write_allergy(stay), first_band)
    _write_blood(stay, first_band, potassium)
    _write_temperatures(stay)
    if stay.has_prose:
        _write_mouth(stay)
        _write_course(stay)
    stay.write_notes()
    return stay


def _write_first_order(stay: Stay, avoids_cephalosporins: bool, band: int) -> None:
    rng, chart, story = stay.rng, stay.chart, stay.plan.start
    drugs = stay.rules.choices.empirical[stay.plan.site]
    others = [each for each in drugs[1:] if not (stay.plan.caution and ANTIBIOTICS[each].group in INTERACTING)]
    drug = DRUGS[others[0] if avoids_cephalosporins else drugs[0]]
    dose, hours = stay.rules.dosing.doses[drug.code][band]
    ordered = stay.admitted + rng.integer(10, 30) * MINUTE
    chart.order(drug, dose, "IV", ordered, per_day=24 / hours)
    time = ordered + rng.integer(15, 45) * MINUTE
    if story == "held over":
        chart.dose(drug, dose, "IV", time, not_given="No IV access")
        time += 2 * HOUR
    count = ceil((stay.case.now - time) / (hours * HOUR))
    _write_doses(stay, drug, dose, [time + number * hours * HOUR for number in range(count)])
    if story == "elsewhere":
        started = f.StartedElsewhere(stay.admitted.date() - DAY)
        stay.history(text.STARTED_ELSEWHERE, started, note="admission", drug=drug.name)
    elif stay.has_prose and rng.chance(0.25):
        stay.history(text.NOT_STARTED_ELSEWHERE, note="admission", drug=drug.name)


def _write_doses(stay: Stay, drug: Drug, dose: int, times: list[datetime]) -> None:
    chart, story = stay.chart, stay.plan.early_dose
    audited = [each for each in times[1:] if stay.case.at(2, day=-1) < each < stay.case.at(0)]
    odd = stay.rng.choice(audited) if story and audited else None
    for time in times:
        if time != odd:
            chart.dose(drug, dose, "IV", time)
        elif story == "halved":
            chart.dose(drug, dose / 2, "IV", time)
        elif story != "absent":
            chart.dose(drug, dose, "IV", time, not_given="Off the ward")
        if time == odd and story == "delayed":
            chart.dose(drug, dose, "IV", time + stay.rng.integer(80, 150) * MINUTE)


def _write_weights(stay: Stay) -> list[float]:
    """Returns the weight that each day's clearance goes by."""
    rng, chart, story, gender = stay.rng, stay.chart, stay.plan.second_weight, stay.chart.person.gender
    height = rng.integer(160, 172) + 10 * (gender == "male")
    ideal = labs.ideal_weight(gender, height)
    weight = round(ideal * rng.choice((rng.uniform(0.88, 0.97), rng.uniform(1.15, 1.45), rng.uniform(1.15, 1.45))), 1)
    weights = [weight] * len(DAYS)
    if story:
        day, second = rng.integer(1, 2), round(ideal * rng.uniform(0.76, 0.86), 1)
        weight = round(second / (rng.uniform(0.88, 0.92) if story == "close" else rng.uniform(0.68, 0.76)), 1)
        true = weight if story == "false" else second
        weights = [weight if each < day else true for each in DAYS]
        chart.result(labs.WEIGHT, second, stay.case.at(6, day=day), reported=stay.time(day))
        said = chart.say(text.SAYS_WEIGHT if story != "close" else text.SAYS_BOTH_WEIGHTS, value=true)
        chart.answer(f.WEIGHT_CHECK.name, said, f.TrueWeight(true), since=stay.time(day))
    chart.result(labs.HEIGHT, height, stay.admitted)
    chart.result(labs.WEIGHT, weight, stay.admitted)
    return [min(each, ideal) for each in weights] if stay.case.level == 5 else weights


def _write_blood(stay: Stay, first_band: int, potassium: list[float]) -> None:
    rng, chart, plan, weights = stay.rng, stay.chart, stay.plan, _write_weights(stay)
    draws = [(None, stay.admitted, stay.admitted + HOUR, first_band)]
    mornings = [
        (day, stay.case.at(5, rng.integer(0, 40), day=day), stay.time(day), plan.bands[day]) for day in stay.days
    ]
    for day, drawn, reported, band in (*draws, *mornings):
        kilograms, level = weights[day or 0], round(potassium[day or 0], 1)
        value = _draw_creatinine(stay, kilograms, band)
        if day and day == plan.undrawn:
            chart.hide(f.Undrawn(drawn.date(), value))
            continue
        result = chart.result(labs.CREATININE, value, drawn, f.Routine(labs.CREATININE.name, value), reported=reported)
        chart.result(labs.POTASSIUM, level, drawn, f.Routine(labs.POTASSIUM.name, level), reported=reported)
        if day is not None and day == plan.rerun:
            value = _draw_creatinine(stay, kilograms, rng.integer(0, 1) if band == 2 else 1 - band)
            routine, comment = f.Routine(labs.CREATININE.name, value), chart.say(text.RERUN)
            chart.correct(result, stay.time(day + 0.5), labs.CREATININE, value, routine, comment=comment)


def _draw_creatinine(stay: Stay, kilograms: float, band: int) -> float:
    rule, chart = stay.rules.dosing, stay.chart
    low, high = ((rule.upper, rule.upper + 14), (rule.lower, rule.upper), (rule.lower - 10, rule.lower))[band]
    per_unit = labs.creatinine_clearance(chart.age, chart.person.gender, kilograms, 1)
    return round(per_unit / stay.rng.uniform(low + _MARGIN, high - _MARGIN), 2)


def _write_temperatures(stay: Stay) -> None:
    """Each morning brings those of the 24 hours before it."""
    rng, case, chart, limit = stay.rng, stay.case, stay.chart, stay.rules.oral.fever
    for time in (stay.admitted, case.at(4, day=-1)):
        chart.result(labs.TEMPERATURE, limit + rng.uniform(0.1, 1), time)
    for day in stay.days:
        story, evening = stay.plan.fever[day], case.at(20, day=day - 1)
        times = case.at(12, day=day - 1), evening, case.at(4, day=day)
        peak = {"charted": rng.choice(times), "false": evening}.get(story)
        high, near = (round(limit + tenths / 10, 1) for tenths in (rng.integer(0, 5), -rng.integer(1, 3)))
        for time in times:
            value = high if time == peak else limit - rng.integer(1, 11) / 10
            chart.result(labs.TEMPERATURE, value, time, reported=stay.time(day))
        if story == "false":
            stay.nursing(day, text.FALSE_READING, f.FalseReading(evening))
        elif story == "noted" or (stay.has_prose and not story and rng.chance(0.12)):
            noted = f.NotedTemperature(high if story else near, evening + 3 * HOUR)
            stay.nursing(day, text.NOTED_TEMPERATURE, noted, value=noted.value)
        elif stay.has_prose and peak == evening:
            stay.nursing(day, text.TRUE_READING)


def _write_mouth(stay: Stay) -> None:
    rng, chart, able = stay.rng, stay.chart, True
    for day in stay.days:
        story = stay.plan.mouth[day]
        if story == "unknown":
            able = rng.chance(0.5)
            stay.nursing(day, text.MOUTH_UNKNOWN, f.ByMouth(None))
            said = chart.say(text.SAYS_BY_MOUTH if able else text.SAYS_NOT_BY_MOUTH)
            chart.answer(f.ORAL_INTAKE.name, said, f.ByMouth(able), since=stay.time(day))
        elif able == (story == "unable"):
            able = not able
            stay.nursing(day, text.BY_MOUTH_AGAIN if able else text.NOT_BY_MOUTH, f.ByMouth(able))
        elif not able and stay.case.level >= 4:
            stay.nursing(day, text.COPIED_BY_MOUTH)
        elif able and (rng.chance(0.25) or "unknown" in stay.plan.mouth[day - 1 : day]):
            stay.nursing(day, text.STILL_BY_MOUTH, f.ByMouth(True))


def _write_course(stay: Stay) -> None:
    rng, plan = stay.rng, stay.plan
    procedure, cause = text.PROCEDURES[plan.site], text.OTHER_CAUSES[plan.site]
    if plan.drained is not None:
        stay.progress(plan.drained, text.DRAINED, f.Drained(stay.time(plan.drained).date() - DAY), procedure=procedure)
    elif plan.cleared is None and rng.chance(0.25):
        stay.progress(rng.choice(stay.days), text.NOT_DRAINED, procedure=procedure)
    if plan.is_immunosuppressed:
        stay.history(text.IMMUNOSUPPRESSED, f.Immunosuppressed(), note="admission")
    elif rng.chance(0.35):
        stay.history(text.NOT_IMMUNOSUPPRESSED, note="admission")
    if plan.cleared is not None:
        stay.progress(plan.cleared, text.NOT_INFECTED, f.NotInfected(), cause=cause)
    elif plan.blood != "positive" and plan.drained is None and rng.chance(0.25):
        stay.progress(rng.choice(stay.days), text.STILL_INFECTED, cause=cause)
