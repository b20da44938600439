"""What only level 5 adds to a chart: the heart, other drugs, fluids, lines, urine, calcium and nutrition."""

from datetime import datetime
from math import sqrt

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, MINUTE, Case, Chart, labs
from medagentbench.tasks.workflows.electrolytes import facts as f
from medagentbench.tasks.workflows.electrolytes import note_text as text
from medagentbench.tasks.workflows.electrolytes.policies import InForce, QtPolicies
from medagentbench.tasks.workflows.electrolytes.ward import Plan


def write_complications(case: Case, chart: Chart, rules: InForce, plan: Plan, kilograms: float) -> None:
    _write_heart(case, chart, plan)
    _write_overnight(case, chart, rules, plan)
    _write_fluids(case, chart, plan.fluids)
    _write_line(case, chart, plan.line)
    _write_calcium(case, chart, rules.calcium, plan.calcium)
    if plan.diuretic:
        _write_diuretic(case, chart, rules.diuretic, plan.always_takes_pills)
    if plan.urine != "unmeasured":
        _write_urine(case, chart, rules.urine.least * 12 * kilograms, plan.urine)
    note = case.rng.choice(("admission", "pharmacy", "earlier progress"))
    if plan.myasthenia:
        chart.mention(note, chart.say(text.MYASTHENIA), f.Myasthenia())
    elif case.rng.chance(0.15):
        chart.mention(note, chart.say(text.NO_MYASTHENIA))
    if plan.qt != "none" or case.rng.chance(0.2):
        _write_qt(case, chart, rules.qt, plan.qt)
    if plan.nutrition != "sound":
        _write_nutrition(case, chart, plan.nutrition, kilograms)
    if plan.event in ("instructed", "advised"):
        _write_instruction(case, chart, rules.rotas, plan.event == "instructed")
    if plan.mishap != "none":
        chart.hide(f.Mishap(plan.mishap, case.rng.integer(1, 2)))


def mid_morning(case: Case) -> datetime:
    """After the first doses are due, and before their rechecks are back."""
    return case.now + 2 * HOUR + case.rng.choice((20, 50)) * MINUTE


def _write_qt(case: Case, chart: Chart, qt: QtPolicies, story: str) -> None:
    """The interval as measured misleads, and so does the tracing from admission."""
    rng, is_long = case.rng, story != "short"
    if drugs := {"listed": qt.listed, "short": qt.listed, "added": [qt.added], "unlisted": qt.unlisted}.get(story):
        drug = rng.choice(drugs)
        (dose, per_day), name = f.QT_DRUGS[drug], rng.choice((drug.name, *drug.aliases))
        chart.order(drug, dose, "oral", chart.note_times["admission"] + HOUR, per_day=per_day, name=name)
    for note, long in (("admission", not is_long), ("progress", is_long)):
        corrected = qt.rule.at_least + rng.integer(12, 28) * (1 if long else -1)
        rate = rng.integer(72, 96) if long else rng.integer(52, 70)
        tracing = f.Tracing(round(corrected / sqrt(rate / 60)), rate)
        said = chart.say(text.TRACING, qt=tracing.qt, rate=rate, pr=rng.integer(140, 196), qrs=rng.integer(80, 104))
        chart.report("12-lead ECG", chart.note_times[note] + 15 * MINUTE, said, tracing)


def _write_nutrition(case: Case, chart: Chart, story: str, kilograms: float) -> None:
    rng, days = case.rng, case.rng.integer(2, 3) if story == "brief fast" else 6
    since = (chart.admitted or case.now) - days * DAY
    said = chart.say(text.POOR_INTAKE, weekday=f"{since:%A}", date=f"{since:%B} {since.day}")
    chart.mention("admission", said, f.PoorIntake(days))
    lost = rng.uniform(0.04, 0.07) if story == "slight loss" else rng.uniform(0.12, 0.16)
    ago = rng.integer(215, 330) if story == "old loss" else rng.integer(80, 160)
    chart.result(labs.WEIGHT, kilograms / (1 - lost), case.at(rng.integer(9, 15), day=-ago))
    chart.last_values[labs.WEIGHT] = kilograms


def _write_instruction(case: Case, chart: Chart, rotas: dict[str, f.Rota], is_binding: bool) -> None:
    morning, afternoon = rotas[chart.unit].names
    elsewhere = next(rota.names[0] for unit, rota in rotas.items() if unit != chart.unit)
    said = f.Instruction(morning if is_binding else case.rng.choice((afternoon, elsewhere)), case.rng.choice((10, 15)))
    chart.note(
        "Progress note", mid_morning(case), chart.say(text.INSTRUCTION, author=said.author, most=said.most), said
    )


def _write_heart(case: Case, chart: Chart, plan: Plan) -> None:
    rng, ordered = case.rng, chart.note_times["admission"]
    if plan.heart == "arrhythmia" and rng.chance(0.4):
        written = case.at(21, day=-1) + rng.integer(0, 90) * MINUTE
        event = chart.note("Event note", written, chart.say(text.RHYTHM_EVENT), f.Arrhythmia(True))
        with case.quietly():
            chart.addend(event, mid_morning(case), chart.say(text.RIGHT_CHART))
    elif plan.heart in ("arrhythmia", "retracted"):
        note = (
            "earlier progress"
            if plan.heart == "retracted"
            else rng.choice(("earlier progress", "progress", "earlier nursing"))
        )
        chart.mention(note, chart.say(text.ARRHYTHMIA), f.Arrhythmia(True))
    elif not plan.heart.startswith("misfiled") and rng.chance(0.3):
        chart.mention(rng.choice(("progress", "earlier nursing")), chart.say(text.NO_ARRHYTHMIA))
    if plan.heart == "retracted":
        chart.mention("progress", chart.say(text.ARRHYTHMIA_RETRACTED), f.Arrhythmia(False))
    sparing = rng.choice(f.SPARING_DRUGS)
    drugs = [
        (f.DIGOXIN, 125, plan.heart == "digoxin"),
        (sparing, 37.5 if "HCTZ" in sparing.code else 25, plan.sparing),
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


def _write_overnight(case: Case, chart: Chart, rules: InForce, plan: Plan) -> None:
    """A large dose after midnight leaves little of the day's limit, if the patient really had it."""
    rng, drawn, story = case.rng, chart.draw_times[-1], plan.overnight
    if story == "none":
        if plan.line == "central" and rng.chance(0.7):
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


def _write_fluids(case: Case, chart: Chart, story: str) -> None:
    """Whole hours and round rates, so that the potassium in them is a whole number."""
    rng, (plain, weak, strong) = case.rng, f.FLUIDS
    if story == "none" and not rng.chance(0.2):
        return
    drug, rate = (plain, 75) if story == "none" else rng.choice(((weak, 100), (weak, 150), (strong, 50), (strong, 75)))
    start = rng.choice((case.at(19, day=-1), case.at(22, day=-1), case.at(2)))
    end = case.at(rng.choice((14, 18, 20))) if rng.chance(0.4) else None
    chart.order(drug, None, "IV", start, rate=rate, end=end)
    time = case.at(rng.integer(3, 4))
    if story == "stopped":
        chart.mention("last nursing", chart.say(text.FLUIDS_STOPPED, time=f"{time:%H:%M}"), f.FluidsStopped(time))
    elif rng.chance(0.6):
        chart.mention("last nursing", chart.say(text.FLUIDS_RUNNING, time=f"{time:%H:%M}"))


def _write_line(case: Case, chart: Chart, story: str) -> None:
    note = case.rng.choice(("earlier progress", "progress"))
    if story in ("central", "lost"):
        chart.mention(note, chart.say(text.CENTRAL_LINE), f.CentralLine(True))
    elif story == "not central":
        chart.mention(note, chart.say(text.NOT_CENTRAL))
    if story == "lost":
        chart.mention("earlier nursing", chart.say(text.LINE_LOST), f.CentralLine(False))


def _write_calcium(case: Case, chart: Chart, rule: f.CalciumRule, story: str) -> None:
    """The calcium as measured is never above the limit."""
    rng = case.rng
    albumin = rng.integer(22, 31) / 10 if story != "normal" else rng.integer(30, 42) / 10
    margin = {"high": rng.uniform(0.25, 0.6), "near": -rng.uniform(0.25, 0.5), "normal": -rng.uniform(0.8, 1.3)}[story]
    chart.result(f.ALBUMIN, albumin, chart.draw_times[0])
    chart.result(f.CALCIUM, rule.above + margin - 0.8 * (4 - albumin), chart.draw_times[-1])


def _write_diuretic(case: Case, chart: Chart, rule: f.DiureticRule, takes_pills: bool) -> None:
    """Three doses in the last day that just reach the policy's amount, unless one of them was not given."""
    rng, each = case.rng, 40 if rule.at_least > 80 else 30
    drug, dose, route = rng.choice(
        (
            (f.FUROSEMIDE, each, "IV"),
            (f.FUROSEMIDE, 2 * each, "oral"),
            (f.FUROSEMIDE, 40, "oral"),
            (f.BUMETANIDE, 1, "IV"),
        )
    )
    if route == "oral" and not takes_pills:
        dose, route = dose // 2, "IV"
    name = rng.choice((drug.name, *drug.aliases))
    chart.order(drug, dose, route, chart.note_times["earlier progress"], per_day=3, name=name)
    skipped = rng.choice((None, None, 1, 2, 3))
    for number in range(4):
        time = case.at(6, rng.integer(0, 20), day=-1) + 8 * number * HOUR
        chart.dose(
            drug,
            dose,
            route,
            time,
            not_given=rng.choice(("Low blood pressure", "Off the unit")) if number == skipped else None,
        )


def _write_urine(case: Case, chart: Chart, least: float, story: str) -> None:
    """`least` is the volume in 12 hours below which doses are halved."""
    rng = case.rng
    total = least * (rng.uniform(1.12, 1.4) if story == "enough" else rng.uniform(0.65, 0.88))
    shares = [rng.uniform(0.6, 1.4) for _ in range(3)]
    volumes = [rng.integer(15, 40) * 10, *(round(total * share / sum(shares) / 5) * 5 for share in shares)]
    for number, volume in enumerate(volumes):
        chart.result(f.URINE, volume, case.now - (12 - 4 * number) * HOUR - 5 * MINUTE)
    if story == "uncharted":
        more = round(least * 0.55 / 25) * 25
        chart.mention("last nursing", chart.say(text.UNCHARTED_URINE, ml=more, time="01:30"), f.UnchartedUrine(more))
    elif rng.chance(0.5):
        chart.mention("last nursing", chart.say(text.CHARTED_URINE, ml=volumes[2], time="01:30"))
