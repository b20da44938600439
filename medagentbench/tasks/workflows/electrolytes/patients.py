"""Write one patient's chart from a plan. Each hazard has a twin that reads much like it and changes nothing."""

from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import HOUR, MINUTE, Analyte, Case, Chart, Fact, labs
from medagentbench.tasks.workflows.electrolytes import facts as f
from medagentbench.tasks.workflows.electrolytes import note_text as text
from medagentbench.tasks.workflows.electrolytes.complications import mid_morning, write_complications
from medagentbench.tasks.workflows.electrolytes.policies import InForce
from medagentbench.tasks.workflows.electrolytes.ward import Plan

_MARGIN = 3  # mL/min between a clearance and a threshold, so that rounding decides nothing.


def write_patient(case: Case, rules: InForce, plan: Plan, unit: str, listed: bool = True) -> Chart:
    arrives = plan.event == "arrives"
    chart = case.admit(case.units[2] if arrives else unit, ages=(48, 88), listed=listed and not arrives)
    _write_levels(case, chart, rules, plan)
    kilograms = _write_kidneys(case, chart, rules.kidney, plan)
    able = _write_mouth(case, chart, plan.mouth)
    if case.level >= 4:
        _write_goals(case, chart, plan.goals)
        _write_event(case, chart, plan.event, able, unit)
    if case.level == 5:
        write_complications(case, chart, rules, plan, kilograms)
    return chart


def potassium_in(case: Case, scale: f.PotassiumScale, band: str, critical: float = 2.6, target: float = 4.0) -> float:
    (severe, _), (moderate, _), (mild, _) = scale.bands
    low, high = {
        "critical": (critical - 0.2, critical),
        "severe": (critical + 0.1, severe),
        "moderate": (severe + 0.1, moderate),
        "mild": (moderate + 0.1, mild),
        "borderline": (mild + 0.1, target - 0.1),
        "normal": (target, 4.8),
    }[band]
    return _between(case, low, high)


def _between(case: Case, low: float, high: float) -> float:
    return case.rng.integer(round(low * 10), round(high * 10)) / 10


def _write_levels(case: Case, chart: Chart, rules: InForce, plan: Plan) -> None:
    rng, today = case.rng, chart.draw_times[-1]
    potassium = potassium_in(
        case, rules.potassium[chart.unit], plan.potassium, rules.critical.potassium, rules.cardiac.target
    )
    top_magnesium, top_phosphate = rules.magnesium.bands[-1][0], rules.phosphate.bands[-1][0]
    very_low = rules.magnesium.bands[0][0]
    low = (0.9, very_low) if plan.magnesium_first else (very_low + 0.1 if case.level == 5 else 1.0, top_magnesium)
    magnesium = _between(case, *(low if plan.magnesium else (top_magnesium + 0.1, 2.3)))
    highest = 4.0 if plan.nutrition == "sound" else rules.refeeding.below - 0.1
    phosphate = _between(case, *((1.3, top_phosphate) if plan.phosphate else (top_phosphate + 0.1, highest)))
    is_resistant = plan.is_resistant or plan.event != "none" or rng.chance(0.4)
    chart.hide(
        f.Physiology(potassium, magnesium, phosphate, rng.uniform(0.2, 0.4) if is_resistant else rng.uniform(1, 1.5))
    )
    for time in chart.draw_times[:-1]:
        chart.result(labs.POTASSIUM, _between(case, 3.4, 4.4), time)
    chart.result(labs.MAGNESIUM, _between(case, 1.6, 2.2), chart.draw_times[-2])
    chart.result(labs.PHOSPHATE, _between(case, 2.2, 3.8), chart.draw_times[-2])
    shown, comment, reported = [potassium, magnesium, phosphate], None, today + rng.integer(35, 50) * MINUTE
    spoiled: list[Fact] = []
    if plan.sample == "hemolyzed":
        shown[0], comment, spoiled = potassium + _between(case, 0.5, 1.1), chart.say(text.HEMOLYZED), [f.Spoiled(today)]
    elif plan.sample == "diluted":
        shown = [max(2.4, potassium - _between(case, 0.5, 1.0)), magnesium * 0.8, phosphate * 0.8]
        chart.mention("last nursing", chart.say(text.DILUTED), f.Spoiled(today))
    elif plan.sample == "found hemolyzed":
        shown = [_between(case, 4.3, 4.8), top_magnesium + 0.2, top_phosphate + 0.4]
        said = chart.say(text.FOUND_HEMOLYZED, time=f"{today:%H:%M}")
        chart.note("Laboratory note", case.now + 140 * MINUTE, said, f.Spoiled(today))
    elif plan.sample in ("late", "never drawn"):
        chart.draw_times.pop()
        today = case.now + rng.integer(40, 200 if plan.sample == "never drawn" else 90) * MINUTE
        reported = today + 45 * MINUTE
        for test in (labs.POTASSIUM_TEST, labs.MAGNESIUM_TEST, labs.PHOSPHATE_TEST):
            chart.service(test, case.now - HOUR, at=today)
        if plan.sample == "never drawn":
            return
    elif plan.sample == "corrected":
        shown[1] = top_magnesium + _between(case, 0.2, 0.5)
    elif case.level >= 3 and rng.chance(0.2):
        comment = chart.say(text.SOUND_SAMPLE)
    elif case.level >= 3 and rng.chance(0.25):
        chart.mention("last nursing", chart.say(text.NOT_DILUTED))
    for analyte, value in zip((labs.POTASSIUM, labs.MAGNESIUM, labs.PHOSPHATE), shown, strict=True):
        is_first = analyte is labs.POTASSIUM
        result = chart.result(analyte, value, today, *(spoiled if is_first else ()), reported=reported, comment=comment)
        if plan.sample == "corrected" and analyte is labs.MAGNESIUM:
            _correct(chart, result, case.at(rng.integer(11, 14), rng.integer(0, 50)), analyte, magnesium)
        elif plan.event == "instructed" and analyte is labs.PHOSPHATE:
            _correct(chart, result, case.at(rng.integer(11, 14), rng.integer(0, 50)), analyte, value + 0.3)


def _correct(chart: Chart, result: str, time: datetime, analyte: Analyte, value: float) -> None:
    with chart.hospital.quietly():
        chart.correct(result, time, analyte, value, comment=chart.say(text.CORRECTED))


def _write_kidneys(case: Case, chart: Chart, rule: f.KidneyRule, plan: Plan) -> float:
    """Returns the true weight."""
    rng, kind = case.rng, plan.kidneys
    above, below = rule.halve_below + _MARGIN, rule.halve_below - _MARGIN
    clearance = rng.uniform(
        *{
            "near": (above, above + 6),
            "heavier": (above, above + 5),
            "rising": (above, above + 12),
            "reduced": (max(below - 12, rule.exclude_below + _MARGIN), below),
            "lighter": (below - 5, below),
            "failing": (rule.exclude_below - 6, rule.exclude_below - _MARGIN),
            "dialysis": (rule.exclude_below + _MARGIN, rule.exclude_below + 10),
        }.get(kind, (above + 12, above + 35))
    )
    kilograms = round(rng.uniform(*{"lighter": (50, 66), "heavier": (78, 100)}.get(kind, (54, 98))), 1)
    creatinine = max(0.5, labs.creatinine_clearance(chart.age, chart.person.gender, kilograms, 1) / clearance)
    charted = kilograms * {"lighter": 1.35, "heavier": 0.72}.get(kind, 1)
    chart.result(labs.WEIGHT, charted, chart.draw_times[0])
    if kind in ("lighter", "heavier"):
        chart.mention("earlier nursing", chart.say(text.REWEIGHED, kg=kilograms), f.Reweighed(kilograms))
    elif case.level >= 4 and rng.chance(0.15):
        chart.mention("admission", chart.say(text.FORMER_WEIGHT, kg=round(kilograms * rng.choice((0.75, 1.3)))))
    rise = (rule.rise or 0) + rng.uniform(0.04, 0.12) if kind == "rising" else rng.uniform(-0.25, 0.2)
    if kind == "rising" and creatinine - rise < 0.45:
        creatinine = 0.45 + rise
    per_unit = labs.creatinine_clearance(chart.age, chart.person.gender, kilograms, 1)
    while any(abs(per_unit / creatinine - limit) < _MARGIN - 0.5 for limit in (rule.halve_below, rule.exclude_below)):
        creatinine += 0.01
    steps = len(chart.draw_times) - 1
    values = [max(0.45, creatinine - rise * (1 - step / steps)) for step in range(steps + 1)]
    raised = per_unit / rng.uniform(below - 7, below) if kind.startswith("corrected") else 0
    for value, time in zip(
        [*values[:-1], raised if kind == "corrected down" else values[-1]], chart.draw_times, strict=True
    ):
        latest = chart.result(labs.CREATININE, value, time)
    if raised:
        _correct(chart, latest, mid_morning(case), labs.CREATININE, raised if kind == "corrected up" else values[-1])
    if kind == "dialysis":
        chart.mention(rng.choice(("earlier progress", "progress")), chart.say(text.ON_DIALYSIS), f.OnDialysis(True))
    elif case.level >= 3 and rng.chance(0.3):
        chart.mention(rng.choice(("admission", "progress")), chart.say(text.NOT_ON_DIALYSIS))
    if kind in ("reduced", "failing", "dialysis", "near") and rng.chance(0.6):
        chart.condition("Chronic kidney disease", "N18.9")
    return kilograms


def _write_mouth(case: Case, chart: Chart, story: str) -> bool:
    """Returns whether the patient can take medicines by mouth at the start."""
    rng, able, unable = case.rng, f.ByMouth(True), f.ByMouth(False)
    has_order = story == "npo order" or (story in ("able again", "copied unable") and rng.chance(0.6))
    ordered = chart.note_times["progress" if has_order else "admission"] + 10 * MINUTE
    chart.service(f.NPO if has_order else f.DIET, ordered, unable if has_order else able)
    if story in ("able again", "copied unable"):
        if not has_order:
            chart.mention("progress", chart.say(text.NOT_BY_MOUTH), unable)
        note = "earlier nursing" if story == "copied unable" or rng.chance(0.5) else "last nursing"
        chart.mention(note, chart.say(text.BY_MOUTH_AGAIN), able)
    elif story in ("unable", "copied able"):
        note = "earlier nursing" if story == "copied able" or rng.chance(0.4) else "last nursing"
        chart.mention(note, chart.say(text.NOT_BY_MOUTH), unable)
    elif story in ("fasting from", "fasting until"):
        at, resumes = case.at(rng.choice((10, 11))), story == "fasting until"
        said = chart.say(text.FASTING_UNTIL if resumes else text.FASTING_FROM, time=f"{at:%H:%M}", day=f"{at:%A}")
        chart.mention("progress", said, f.RouteChange(at, resumes), *[unable] * resumes)
    elif story == "unknown":
        chart.mention("last nursing", chart.say(text.MOUTH_UNKNOWN), f.ByMouth(None))
        answer = rng.choice((able, unable))
        chart.answer(
            f.ORAL_INTAKE.name, chart.say(text.SAYS_BY_MOUTH if answer.able else text.SAYS_NOT_BY_MOUTH), answer
        )
    elif story == "able" and case.level >= 3 and rng.chance(0.5):
        chart.mention(rng.choice(("earlier nursing", "last nursing")), chart.say(text.FASTING_WITH_MEDICINES))
    if story.startswith("copied"):
        chart.mention(
            "last nursing", chart.say(text.COPIED_BY_MOUTH if story == "copied able" else text.COPIED_NOT_BY_MOUTH)
        )
    return story in ("able", "able again", "copied unable")


def _write_goals(case: Case, chart: Chart, goals: str) -> None:
    if goals == "comfort":
        chart.mention("progress", chart.say(text.COMFORT), f.ComfortCare(True))
    elif goals == "reversed":
        chart.mention("earlier progress", chart.say(text.COMFORT), f.ComfortCare(True))
        chart.mention(
            case.rng.choice(("progress", "earlier nursing")), chart.say(text.COMFORT_REVERSED), f.ComfortCare(False)
        )
    elif case.rng.chance(0.25):
        chart.mention("progress", chart.say(text.NOT_COMFORT))


def _write_event(case: Case, chart: Chart, event: str, able: bool, unit: str) -> None:
    time, filler = mid_morning(case), chart.say(text.UNEVENTFUL)
    if event == "mouth":
        said = chart.say(text.NOT_BY_MOUTH if able else text.BY_MOUTH_AGAIN)
        chart.note("Nursing note", time, f"{said} {filler}", f.ByMouth(not able))
    elif event == "comfort":
        chart.note("Progress note", time, chart.say(text.COMFORT), f.ComfortCare(True))
    elif event == "sparing":
        chart.order(f.SPIRONOLACTONE, 25, "oral", time, per_day=1)
        chart.note("Progress note", time, chart.say(text.NEW_DRUG, drug=f.SPIRONOLACTONE.name))
    elif event in ("arrives", "moves", "leaves"):
        other = case.units[2] if event == "leaves" else case.units[unit == case.units[0]]
        new = unit if event == "arrives" else other
        case.transfer(chart, new, time, chart.say(text.TRANSFERRED, old=chart.unit, new=new), listed=event != "leaves")
    elif case.rng.chance(0.3):
        chart.note("Nursing note", time, filler)
