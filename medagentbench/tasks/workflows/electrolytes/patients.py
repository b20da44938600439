"""Write one patient's chart from a plan. Each hazard has a twin that reads much like it and changes nothing."""

from dataclasses import dataclass
from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import HOUR, MINUTE, Case, Chart, Fact, labs
from medagentbench.tasks.workflows.electrolytes import facts as f
from medagentbench.tasks.workflows.electrolytes import note_text as text
from medagentbench.tasks.workflows.electrolytes.policies import InForce

_MARGIN = 3  # mL/min between a clearance and a threshold, so that rounding decides nothing.


@dataclass
class Plan:
    potassium: str = "normal"  # Or borderline, mild, moderate, severe, critical.
    magnesium: bool = False  # Whether it is low.
    phosphate: bool = False
    kidneys: str = "normal"  # Or near, reduced, failing, dialysis, rising, lighter, heavier.
    mouth: str = "able"  # Or npo order, unable, able again, copied able, copied unable, unknown.
    sample: str = "sound"  # Or hemolyzed, diluted, late.
    goals: str = "full"  # Or comfort, reversed.
    heart: str = "sinus"  # Or digoxin, arrhythmia, retracted.
    sparing: bool = False
    overnight: str = "none"  # Or given, lost, unknown, recent.
    event: str = "none"  # Or mouth, comfort, sparing.


def write_patient(case: Case, rules: InForce, plan: Plan, unit: str, listed: bool = True) -> None:
    chart = case.admit(unit, ages=(48, 88), listed=listed)
    _write_levels(case, chart, rules, plan)
    _write_kidneys(case, chart, rules.kidney, plan)
    able = _write_mouth(case, chart, plan.mouth)
    if case.level >= 4:
        _write_goals(case, chart, plan.goals)
        _write_event(case, chart, plan.event, able)
    if case.level == 5:
        _write_heart(case, chart, plan)
        _write_overnight(case, chart, rules, plan.overnight)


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
    magnesium = _between(case, *((1.0, top_magnesium) if plan.magnesium else (top_magnesium + 0.1, 2.3)))
    phosphate = _between(case, *((1.3, top_phosphate) if plan.phosphate else (top_phosphate + 0.1, 4.0)))
    is_resistant = plan.event != "none" or rng.chance(0.4)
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
    elif plan.sample == "late":
        today = case.now + rng.integer(40, 90) * MINUTE
        reported = today + 45 * MINUTE
        for test in (labs.POTASSIUM_TEST, labs.MAGNESIUM_TEST, labs.PHOSPHATE_TEST):
            chart.service(test, case.now - HOUR, at=today)
    elif case.level >= 3 and rng.chance(0.2):
        comment = chart.say(text.SOUND_SAMPLE)
    elif case.level >= 3 and rng.chance(0.25):
        chart.mention("last nursing", chart.say(text.NOT_DILUTED))
    for analyte, value in zip((labs.POTASSIUM, labs.MAGNESIUM, labs.PHOSPHATE), shown, strict=True):
        is_first = analyte is labs.POTASSIUM
        chart.result(analyte, value, today, *(spoiled if is_first else ()), reported=reported, comment=comment)


def _write_kidneys(case: Case, chart: Chart, rule: f.KidneyRule, plan: Plan) -> None:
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
    for step, time in enumerate(chart.draw_times):
        chart.result(labs.CREATININE, max(0.45, creatinine - rise * (1 - step / steps)), time)
    if kind == "dialysis":
        chart.mention(rng.choice(("earlier progress", "progress")), chart.say(text.ON_DIALYSIS), f.OnDialysis(True))
    elif case.level >= 3 and rng.chance(0.3):
        chart.mention(rng.choice(("admission", "progress")), chart.say(text.NOT_ON_DIALYSIS))
    if kind in ("reduced", "failing", "dialysis", "near") and rng.chance(0.6):
        chart.condition("Chronic kidney disease", "N18.9")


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


def _write_heart(case: Case, chart: Chart, plan: Plan) -> None:
    rng, ordered = case.rng, chart.note_times["admission"]
    if plan.heart in ("arrhythmia", "retracted"):
        note = (
            "earlier progress"
            if plan.heart == "retracted"
            else rng.choice(("earlier progress", "progress", "earlier nursing"))
        )
        chart.mention(note, chart.say(text.ARRHYTHMIA), f.Arrhythmia(True))
    elif rng.chance(0.3):
        chart.mention(rng.choice(("progress", "earlier nursing")), chart.say(text.NO_ARRHYTHMIA))
    if plan.heart == "retracted":
        chart.mention("progress", chart.say(text.ARRHYTHMIA_RETRACTED), f.Arrhythmia(False))
    sparing = rng.choice(f.SPARING_DRUGS)
    drugs = [
        (f.DIGOXIN, 125, plan.heart == "digoxin"),
        (sparing, 37.5 if "HCTZ" in sparing.code else 25, plan.sparing),
        (f.FUROSEMIDE, 40, rng.chance(0.4)),
    ]
    for drug, dose, is_active in drugs:
        if is_active or (plan.event != "sparing" and rng.chance(0.15)):
            status = "active" if is_active else rng.choice(("stopped", "on-hold"))
            name = rng.choice((drug.name, *drug.aliases))
            chart.order(
                drug, dose, "oral", ordered + rng.integer(10, 250) * MINUTE, per_day=1, status=status, name=name
            )
    if plan.heart == "digoxin" or plan.sparing:
        chart.condition("Heart failure", "I50.9")


def _write_overnight(case: Case, chart: Chart, rules: InForce, story: str) -> None:
    """A large dose after midnight leaves little of the day's limit, if the patient really had it."""
    rng, drawn = case.rng, chart.draw_times[-1]
    if story == "none":
        if rng.chance(0.3):
            _give(chart, rng.choice((40, 60)), case.at(rng.integer(20, 23), rng.integer(0, 50), day=-1))
        return
    if story == "recent":
        _give(chart, 40, drawn - rng.integer(20, 50) * MINUTE)
        return
    time = case.at(0, rng.integer(5, 50))
    _give(chart, rules.limit.most - rng.choice((20, 30, 40)), time)
    spelled = f"{time:%H:%M}"
    if story == "lost":
        chart.mention("last nursing", chart.say(text.DOSE_LOST, time=spelled), f.DoseReceived(time, False))
    elif story == "unknown":
        chart.mention("last nursing", chart.say(text.DOSE_UNKNOWN, time=spelled), f.DoseReceived(time, None))
        received = rng.chance(0.5)
        said = chart.say(text.SAYS_RECEIVED if received else text.SAYS_LOST)
        chart.answer(f.DOSES_GIVEN.name, said, f.DoseReceived(time, received))
    elif rng.chance(0.6):
        chart.mention("last nursing", chart.say(text.DOSE_RECEIVED, time=spelled))


def _give(chart: Chart, dose: int, time: datetime) -> None:
    chart.order(f.KCL, dose, "IV", time - 15 * MINUTE, status="completed")
    chart.dose(f.KCL, dose, "IV", time)


def _write_event(case: Case, chart: Chart, event: str, able: bool) -> None:
    """After the first doses are due, and before their rechecks are back."""
    time = case.now + 2 * HOUR + case.rng.choice((20, 50)) * MINUTE
    filler = chart.say(text.UNEVENTFUL)
    if event == "mouth":
        said = chart.say(text.NOT_BY_MOUTH if able else text.BY_MOUTH_AGAIN)
        chart.note("Nursing note", time, f"{said} {filler}", f.ByMouth(not able))
    elif event == "comfort":
        chart.note("Progress note", time, chart.say(text.COMFORT), f.ComfortCare(True))
    elif event == "sparing":
        chart.order(f.SPIRONOLACTONE, 25, "oral", time, per_day=1)
        chart.note("Progress note", time, chart.say(text.NEW_DRUG, drug=f.SPIRONOLACTONE.name))
    elif case.rng.chance(0.3):
        chart.note("Nursing note", time, filler)
