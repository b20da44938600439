"""The rest of a chart's background: encounters, diagnoses, procedures, reports, vaccines and allergies."""

from collections.abc import Iterator

from medagentbench.ehr.synthetic import records
from medagentbench.ehr.synthetic.history import History
from medagentbench.ehr.synthetic.illnesses import ALLERGIES, COMPLAINTS, DAILY_CARE, ILLNESSES, OF_THE_STAY, Act
from medagentbench.ehr.synthetic.measures import CHEMISTRY, MEASURES
from medagentbench.ehr.synthetic.observations import planted_minutes
from medagentbench.ehr.synthetic.problems import PROBLEMS
from medagentbench.ehr.synthetic.values import background
from medagentbench.ehr.synthetic.wall_clock import DAY, HOUR, YEAR, date_of
from medagentbench.fhir.resource import Resource

Entry = tuple[int, str, str]
"""The minute, code and title of a diagnosis or a procedure. There are too many to build each one's resource at once."""

_LAB_PANELS = tuple(dict.fromkeys(measure.panel for measure in MEASURES.values() if not measure.is_vital_sign))
_BLOOD_DRAW = Act("36415", "Venous blood draw")
LAB_ORDER_CODES = (_BLOOD_DRAW.code, *(panel.code for panel in _LAB_PANELS))
HOSPITAL_DIAGNOSIS_CODES = (
    *(illness.code for illness in ILLNESSES),
    *(problem.code for problem in PROBLEMS.values()),
    *(code for code, _ in OF_THE_STAY),
)


def encounters(history: History) -> Iterator[Resource]:
    text = history.clock.text
    for stay in history.stays:
        end = text(stay.end, stay.start) if stay.end < history.clock.now else None
        yield records.encounter(stay.illness.title, text(stay.start), end)
    for minute, diagnoses in _visit_diagnoses(history):
        yield records.encounter(diagnoses[0][1], text(minute), text(minute + 40, minute), inpatient=False)


def clinic_diagnoses(history: History) -> Iterator[Entry]:
    """As in the paper's charts, a diagnosis is recorded again each time that it is dealt with."""
    for minute, diagnoses in _visit_diagnoses(history):
        for code, title in diagnoses:
            yield minute + 15, code, title


def _visit_diagnoses(history: History) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    rng = history.rng("clinic diagnoses")
    problems = _problem_list(history)
    for minute in history.visits:
        complaint = [rng.choice(COMPLAINTS)] if rng.chance(0.6) or not problems else []
        yield minute, complaint + rng.shuffled(problems)[:6]


def hospital_diagnoses(history: History) -> Iterator[Entry]:
    rng = history.rng("hospital diagnoses")
    problems = _problem_list(history)
    for stay in history.stays:
        illness = stay.illness
        diagnoses = [(illness.code, illness.title), *problems[:7], *rng.sample(OF_THE_STAY, 3)]
        for minute in range(stay.start + 2 * HOUR, history.end_of(stay), DAY):
            for code, title in diagnoses:
                yield minute, code, title


def _problem_list(history: History) -> list[tuple[str, str]]:
    return [(PROBLEMS[name].code, PROBLEMS[name].title) for name in history.problems]


def procedures(history: History) -> Iterator[Entry]:
    for minute in history.visits:
        yield minute, "99214", "Office visit, established patient"
        yield minute + 10, "1160F", "Medication review"
    for stay in history.stays:
        yield stay.start + 50, "99223", "Hospital care, admission"
        yield stay.start + 80, "1160F", "Medication review"
        for minute in range(stay.start // DAY * DAY + DAY + 14 * HOUR, history.end_of(stay) - HOUR, DAY):
            yield minute + minute // DAY * 7 % HOUR, "97530", "Physical therapy"
        if stay.end < history.clock.now:
            yield stay.end - 30, "99238", "Hospital discharge"
    for minute, act in _work_up(history):
        yield minute, act.code, act.title
    glucose = background(history, "GLU")
    for minute, _, _ in history.fingersticks():
        if minute in glucose:
            yield minute, "82962", "Bedside glucose test"


def _work_up(history: History) -> Iterator[tuple[int, Act]]:
    for stay in history.stays:
        for act in stay.illness.acts:
            if history.mentions(act.topic):
                yield stay.start + act.hour * HOUR + stay.start * act.hour % 37, act


def reports(history: History) -> Iterator[Resource]:
    for minute, act in _work_up(history):
        if act.finding:
            yield records.diagnostic_report(act.code, act.title, history.clock.text(minute), act.finding)


def daily_care(history: History) -> Iterator[Entry]:
    random = history.rng("daily care").random
    for stay in history.stays:
        end = history.end_of(stay)
        for midnight in range(stay.start // DAY * DAY + DAY, end, DAY):
            for act in DAILY_CARE:
                if (minute := midnight + act.hour * HOUR + int(random() * HOUR)) < end:
                    yield minute, act.code, act.title


def lab_orders(history: History) -> Iterator[Entry]:
    """Where the plan controls a panel's results, its orders follow them."""
    for panel in _LAB_PANELS:
        controls = [series for series in history.plan.series if MEASURES[series.name].panel is panel]
        minutes = set() if controls else {minute for minute, _, _ in history.occasions(panel)}
        for series in controls:
            minutes.update(background(history, series.name), planted_minutes(history, series))
        if panel is CHEMISTRY:
            minutes.difference_update(minute for minute, _, _ in history.fingersticks())
        for minute in sorted(minute for minute in minutes if history.born <= minute < history.clock.now):
            yield minute, panel.code, panel.title
            if panel is CHEMISTRY:
                yield minute, _BLOOD_DRAW.code, _BLOOD_DRAW.title


def vaccines(history: History) -> Iterator[Resource]:
    if not (history.mentions("vaccines") and history.visits):
        return
    rng = history.rng("vaccines")
    autumn_visits = {day.year: minute for minute in history.visits[::-1] if (day := date_of(minute)).month >= 9}
    given = [(rng.choice(history.visits), "115", "Tdap")]
    for year, minute in autumn_visits.items():
        if rng.chance(0.8):
            given.append((minute, "150", "Influenza, injectable"))
        if year >= 2021 and rng.chance(0.6):
            given.append((minute, "213", "COVID-19"))
    if past_65 := [minute for minute in history.visits if minute > history.born + 66 * YEAR]:
        given.append((past_65[0], "33", "Pneumococcal polysaccharide, 23-valent"))
    for minute, code, title in given:
        yield records.immunization(code, title, history.clock.text(minute + 30))


def allergies(history: History) -> Iterator[Resource]:
    if history.mentions("allergies") and history.visits:
        rng = history.rng("allergies")
        for substance, reaction in rng.sample(ALLERGIES, rng.choice((0, 0, 1, 1, 2))):
            recorded = history.clock.text(rng.choice(history.visits[:6]) + 5)
            yield records.allergy(substance, reaction, recorded, "low" if reaction == "Rash" else "high")
