"""Fill a chart with all that a family left out, once the family has written what matters."""

from collections.abc import Collection
from datetime import datetime, timedelta

from medagentbench.tasks.authoring.workflow import background, labs, resources
from medagentbench.tasks.authoring.workflow.background import Problem, Regimen
from medagentbench.tasks.authoring.workflow.catalogue import Analyte
from medagentbench.tasks.authoring.workflow.chart import Chart
from medagentbench.tasks.authoring.workflow.routine_notes import REMARKS, ROUTINE_NOTES, RoutineNote
from medagentbench.tasks.authoring.workflow.wording import listed


def fill(chart: Chart, avoided: Collection[object], cause: Problem | None) -> None:
    """`avoided` holds the tags, drug codes and analytes that the family decides on, or writes itself."""
    rng, now = chart.hospital.rng, chart.hospital.now
    has_own = {name.casefold() for name in chart.problems}
    possible = [each for each in background.PROBLEMS if each.tag not in avoided and each.name.casefold() not in has_own]
    problems = rng.sample(possible, min(len(possible), rng.integer(2, 4) + chart.age // 35))
    for problem in problems:
        chart.condition(problem.name, problem.code)
    if cause:
        chart.condition(cause.name, cause.code, time=chart.admitted)
    if rng.chance(0.3) and "allergy" not in avoided:
        chart.allergy(*rng.choice(background.ALLERGIES))
    regimens = [each for problem in (*problems, cause) if problem for each in problem.regimens]
    if chart.admitted:
        regimens += rng.sample(background.WARD_DRUGS, rng.integer(4, 8))
    for regimen in regimens:
        if regimen.tag not in avoided and regimen.drug.code not in avoided and "drugs" not in avoided:
            _prescribe(chart, regimen)
    for analyte in (*labs.CHEMISTRY, *labs.BLOOD_COUNT):
        _measure(chart, analyte, chart.draw_times, avoided)
    rounds = [now - timedelta(hours=hours, minutes=rng.integer(0, 50)) for hours in (17, 9, 1)]
    vital_times = [time for time in rounds if time > chart.admitted] if chart.admitted else chart.draw_times
    for analyte in labs.VITAL_SIGNS:
        _measure(chart, analyte, vital_times, avoided)
    for analyte in (labs.WEIGHT, labs.HEIGHT):
        _measure(chart, analyte, chart.draw_times[:1], avoided)
    _write_notes(chart, avoided)


def _prescribe(chart: Chart, regimen: Regimen) -> None:
    """The order, and for many the earlier ones that it took the place of."""
    rng, now = chart.hospital.rng, chart.hospital.now
    drug, dose, route, per_day, as_needed, _ = regimen
    if chart.admitted:
        time = min(chart.admitted + timedelta(minutes=rng.integer(30, 300)), now)
    else:
        time = chart.note_times["earlier visit"]
    name = rng.choice(drug.aliases) if rng.chance(0.25) else None
    status = "active"
    for _ in range(rng.integer(1, 3)):
        fields = chart.order_fields(drug, dose, route, time, per_day, None, as_needed, None, status, name)
        chart.record("MedicationRequest", fields, time)
        time, status = time - timedelta(days=rng.integer(90, 400)), rng.choice(("completed", "stopped"))


def _measure(chart: Chart, analyte: Analyte, times: list[datetime], avoided: Collection[object]) -> None:
    if analyte in avoided or analyte in chart.last_values:
        return
    rng = chart.hospital.rng
    low, high = analyte.normal
    usual = rng.uniform(low + (high - low) / 8, high - (high - low) / 8)
    for time in times:
        value = round(usual + (high - low) * rng.uniform(-0.1, 0.1), analyte.decimals)
        chart.record("Observation", resources.observation(chart.subject, analyte, analyte.codes[0], value, time), time)
    chart.last_values[analyte] = usual


def _write_notes(chart: Chart, avoided: Collection[object]) -> None:
    """A note has about as many sentences with a family's passages as without.

    A chart has one remark at most on each subject, and none on a subject that the family has written about.
    """
    rng, written = chart.hospital.rng, " ".join(chart.prose).casefold()
    unused = {each for each in REMARKS if each.tag not in avoided and not any(stem in written for stem in each.stems)}
    for name, time in chart.note_times.items():
        note, mentions = ROUTINE_NOTES[name], chart.mentions.get(name, ())
        possible = [each for each in note.remarks if each in unused]
        count = min(len(possible), max(2, note.length + rng.integer(-1, 1) - len(mentions)))
        remarks = rng.sample(possible, count)
        unused.difference_update(remarks)
        sentences = [chart.say(each.wordings) for each in remarks]
        for text, _ in mentions:
            sentences.insert(rng.integer(0, len(sentences)), text)
        opening = _opening(chart, note, time)
        chart.note(note.kind, time, " ".join([opening, *sentences]), *(fact for _, facts in mentions for fact in facts))


def _opening(chart: Chart, note: RoutineNote, time: datetime) -> str:
    known = [name for name in chart.problems if chart.diagnosed.get(name, time) <= time] if note.has_history else []
    problems = listed([_in_a_sentence(name) for name in chart.hospital.rng.shuffled(known)]) or "nothing of note"
    age = chart.person.age_on(time.date()) if chart.admitted is None else chart.age
    return chart.say(note.opening, reason=_in_a_sentence(chart.reason), problems=problems, age=age)


def _in_a_sentence(name: str) -> str:
    return name[:1].lower() + name[1:] if name[1:2].islower() else name
