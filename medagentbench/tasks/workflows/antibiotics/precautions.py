"""Policies on other conditions that bear on an antibiotic, and the entries that bring a patient under one."""
# ruff: noqa: E501

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import asdict, replace

from medagentbench.tasks.authoring.workflow.kit import DAY, Case, Chart, Clause, Fact, listed
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import note_text, policy_text
from medagentbench.tasks.workflows.antibiotics.formulary import ANTIBIOTICS
from medagentbench.tasks.workflows.antibiotics.regimen import foreseen
from medagentbench.tasks.workflows.antibiotics.stay import Stay

_QUINOLONES = ("CIPROFLOXACIN", "LEVOFLOXACIN")


class Subject(NamedTuple):
    title: str
    text: str
    rule: f.Precaution
    cues: tuple[str, ...]
    twins: tuple[str, ...] = ()
    study: str = ""  # If the cue is an old report.


ANEURYSM = Subject(
    "Enlarged aorta: surveillance and precautions",
    "This covers anyone whose aorta measured {at_least} cm or more across on the latest scan that gives it, however old. Blood pressure is taken in both arms once. Such a patient is not given {drugs}. The discharge summary names the finding.",
    f.Precaution("aneurysm", _QUINOLONES),
    (
        "No cause for the pain is seen. Scattered diverticula. The aorta is calcified, and {value} cm at its widest. A 1.2 cm liver cyst.",
        "Gallstones, the largest 1.4 cm. Bile duct 0.5 cm. Infrarenal aorta {value} cm in diameter. No free fluid.",
    ),
    study="CT abdomen",
)
COLITIS = Subject(
    "Clostridioides difficile: care after an episode",
    "Precautions follow a stool test that finds toxin. A positive PCR without toxin is carriage, and needs none. They last {weeks} weeks: after a test on a Monday, up to and including the Monday {weeks} weeks later. The patient has a commode of their own, and is not given {drugs}.",
    f.Precaution("colitis", (*_QUINOLONES, "CLINDAMYCIN", "CEFTRIAXONE", "CEFPODOXIME", "AMOXICILLIN")),
    ("No Salmonella, Shigella or Campylobacter. C. difficile PCR positive, toxin detected. No ova or parasites.",),
    ("No Salmonella, Shigella or Campylobacter. C. difficile PCR positive, toxin not detected. No ova or parasites.",),
    study="Stool panel",
)
IMPLANT = Subject(
    "Patients with a new joint or heart valve",
    "This covers the 12 months after a joint or a heart valve is replaced; a repair, a graft or an injection doesn't count. The implant card is copied into the chart. Any course of antibiotics is {days} days longer, on top of other additions. Dental work is put off where it can be.",
    f.Precaution("implant"),
    (
        "Had only just gone back to gardening, five months on from getting {his} artificial hip.",
        "Knows the hospital well, having had {his} aortic valve exchanged for a tissue one here eight months ago.",
    ),
    (
        "Had only just gone back to gardening, five months on from a cartilage repair in {his} knee.",
        "Knows the hospital well, having had {his} aortic valve exchanged for a tissue one here two years ago.",
    ),
)
BYPASS = Subject(
    "Nutrition and medicines after weight-loss surgery",
    "A dietitian sees everyone who has had such surgery, and meals are served in small portions. If the operation rerouted the small bowel (a gastric bypass, Roux-en-Y or duodenal switch), antibiotics are given IV only, however long ago it was. A band or a sleeve leaves absorption as it was.",
    f.Precaution("bypass", is_iv_only=True),
    (
        "Asks for small portions, as has been {his} habit since {his} Roux-en-Y.",
        "The old abdominal scars are from a hernia repair and, in {his} forties, a duodenal switch.",
    ),
    (
        "Asks for small portions, as has been {his} habit since {his} gastric sleeve.",
        "The old abdominal scars are from a hernia repair and a gastric band, which {he} chose over a bypass.",
    ),
)
ONE_KIDNEY = Subject(
    "Protecting a single kidney",
    "This covers anyone who has only one kidney, for whatever reason. Fluid balance is charted each shift. In the table of antibiotic doses, use the column to the right of the one that the clearance gives, if there is one. The discharge summary advises a yearly blood pressure check.",
    f.Precaution("one kidney", columns=1),
    (
        "Is close to {his} brother, who has lived for twenty years on the kidney that {he} gave him.",
        "Has not ridden since the fall from a horse that cost {him} {his} spleen and left kidney.",
    ),
    (
        "Is close to {his} brother, who has lived for twenty years on the kidney that their cousin gave him.",
        "Has not ridden since the fall from a horse that cost {him} two ribs and bruised {his} left kidney.",
    ),
)
_BY_DRUG = (
    Subject(
        "Myasthenia and related disorders: safe care",
        "This covers a patient with myasthenia gravis or Lambert-Eaton syndrome, even in remission, and anyone who has been treated with pyridostigmine (Mestinon). New weakness is recorded each shift. The patient is not given {drugs}. Anesthesia is told before any operation.",
        f.Precaution("myasthenia", (*_QUINOLONES, "CLINDAMYCIN", "DOXYCYCLINE")),
        (
            "Gave up reading when {his} eyelids drooped, though two years on Mestinon put that right.",
            "The sternal scar is from removal of the thymus, since when {his} myasthenia has been quiet.",
        ),
        (
            "Gave up reading when {his} eyelids drooped; tests for myasthenia were negative, and a lid lift put it right.",
            "Is anxious to get home to {his} sister, who needs help with her Mestinon.",
        ),
    ),
    Subject(
        "Seizure precautions",
        "These apply to anyone who has had a seizure (a fit or convulsion) in the past 12 months, whatever its cause. Bed rails are padded and suction is kept at hand. The patient is not given {drugs}. Showers are supervised.",
        f.Precaution("seizure", (*_QUINOLONES, "CEFEPIME", "CEFAZOLIN", "CEPHALEXIN")),
        (
            "Will need a ride home, being barred from driving since a convulsion four months ago.",
            "The chipped tooth dates from a fit that {he} had half a year ago after a sleepless week.",
        ),
        (
            "Will need a ride home, never having gone back to driving after a convulsion four years ago.",
            "The chipped tooth dates from a collapse half a year ago, which proved to be a faint and no fit.",
        ),
    ),
    Subject(
        "Inherited red cell disorders",
        "Sickle trait and thalassemia trait need no precaution. G6PD deficiency is taken as present after a low enzyme assay, or after jaundice brought on by fava (broad) beans. The kitchen is told, and the patient is not given {drugs}.",
        f.Precaution("G6PD", ("TMP-SMX", *_QUINOLONES)),
        (
            "Eats anything but broad beans, a plate of which once turned {him} yellow for a week.",
            "Was turned down by the army for a low G6PD assay, and has not thought of it since.",
        ),
        (
            "Eats anything but broad beans, a plate of which once gave {him} heartburn for a week.",
            "Was turned down by the army for a thalassemia trait, {his} G6PD assay being normal.",
        ),
    ),
    Subject(
        "Liver disease: ward care",
        "This covers cirrhosis, which is taken as present in anyone who has had esophageal varices or has had ascites drained. Fatty liver alone is not covered. The diet is low in salt. The patient is not given {drugs}. Girth is measured weekly.",
        f.Precaution("cirrhosis", ("DOXYCYCLINE", "LINEZOLID", "TMP-SMX", "AMOXICILLIN")),
        (
            "Dreads another endoscopy, after having varices in {his} esophagus banded last year.",
            "Is calm about needles, having twice had liters of ascites drawn off.",
        ),
        (
            "Dreads another endoscopy, after one last year that looked for varices and found none.",
            "Is calm about needles, having had a biopsy that showed only a fatty liver.",
        ),
    ),
)
_IN_NOTES = (IMPLANT, BYPASS, ONE_KIDNEY, *_BY_DRUG)
_WITHOUT_EFFECT = {
    "Parkinson's disease: ward care": "Home medicines are given within 30 minutes of their usual times. Antibiotics are chosen and dosed as for anyone else.",
    "Pacemakers and defibrillators": "The device card is copied into the chart. Neither the choice of an antibiotic nor the length of its course is affected.",
    "Sleep apnea: ward care": "The patient's own mask may be used once it has been inspected. No antibiotic is restricted.",
}


def write_precautions(case: Case, stays: Sequence[Stay]) -> None:
    """Most patients come under one policy that changes their regimen, and all seem to come under another."""
    rng = case.rng
    rules = _write_policies(case)
    free = [stay for stay in rng.shuffled(stays) if stay.plan.cleared is None]
    drugs = {stay: {foreseen(stay.case, stay.chart, stay.time(day)).drug for day in (1, 2)} for stay in free}
    given: dict[Stay, Subject] = {}
    for subject in (COLITIS, ANEURYSM, *rng.shuffled(_IN_NOTES)):
        fitting = [stay for stay in free if stay not in given and _bears_on(subject.rule, stay, drugs[stay])]
        if fitting and len(given) < 7:
            given[fitting[0]] = subject
    misfiled = _draw_misfiled(given, free)
    for stay in stays:
        if own := given.get(stay):
            _write_cue(stay, own, rules, misfiled.get(stay))
        taken = [own, *(given[wrong] for wrong, right in misfiled.items() if right is stay)]
        _write_twin(stay, rng.choice([each for each in (COLITIS, ANEURYSM, *_IN_NOTES) if each not in taken]), rules)


def _write_policies(case: Case) -> dict[str, f.Precaution]:
    """Returns the rules as they are at the start. That on the aorta is amended from the second or the third day."""
    rng = case.rng
    drawn = {
        ANEURYSM: replace(ANEURYSM.rule, at_least=rng.choice((4.0, 4.5))),
        COLITIS: replace(COLITIS.rule, weeks=rng.choice((8, 10, 12))),
        IMPLANT: replace(IMPLANT.rule, days=rng.integer(2, 5)),
    }
    rules = {}
    for subject in (ANEURYSM, COLITIS, *_IN_NOTES):
        rules[subject.rule.condition] = rule = drawn.get(subject, subject.rule)
        drugs = listed([ANTIBIOTICS[each].name for each in rule.bars], "or")
        policy = case.policy(subject.title, subject.text.format(drugs=drugs, **asdict(rule)), rule)
        if subject is ANEURYSM:
            amended = replace(rule, at_least=rule.at_least - 0.5)
            title = policy_text.AMENDMENT_TITLE.format(title=subject.title)
            said = f"{policy.id} now covers an aorta of {amended.at_least} cm or more."
            case.policy(title, said, amended, since=case.now.date() + rng.integer(1, 2) * DAY)
    for title, said in _WITHOUT_EFFECT.items():
        case.policy(title, said, Clause())
    return rules


def _bears_on(rule: f.Precaution, stay: Stay, drugs: set[str]) -> bool:
    if rule.is_iv_only:
        return "unknown" not in stay.plan.mouth
    return not rule.bars or not drugs.isdisjoint(rule.bars)


def _draw_misfiled(given: dict[Stay, Subject], stays: Sequence[Stay]) -> dict[Stay, Stay]:
    """One patient whose entry is really about another. They are of one sex, or its pronouns would give it away."""
    for wrong, subject in given.items():
        for right in stays if subject in _IN_NOTES else ():
            is_alike = right is not wrong and right.chart.person.gender == wrong.chart.person.gender
            if is_alike and "unknown" not in right.plan.mouth:
                return {wrong: right}
    return {}


def _write_cue(stay: Stay, subject: Subject, rules: dict[str, f.Precaution], meant: Stay | None) -> None:
    rng, chart, rule = stay.rng, stay.chart, rules[subject.rule.condition]
    has = f.Has(rule.condition)
    if subject is ANEURYSM:
        _write_scan(stay, rule.at_least + rng.choice((-0.4, -0.3, -0.2, 0.1)))
    elif subject is COLITIS:
        time = stay.case.at(11, day=rng.choice((0, 1, 1, 9)) - 7 * rule.weeks)
        chart.report(subject.study, time, chart.say(subject.cues), has)
    elif meant is None:
        _write_in_passing(stay, subject.cues, has)
    else:
        note, time = _write_own_note(stay, subject.cues, has), stay.time(rng.choice((1, 1.5, 2)))
        chart.retract(note, time, comment=chart.say(note_text.MISFILED, other=_named(meant.chart)))
        meant.chart.tell(replace(has, sources=(note,)), time=time, origin="note")


def _write_twin(stay: Stay, subject: Subject, rules: dict[str, f.Precaution]) -> None:
    if subject is ANEURYSM:
        _write_scan(stay, rules[subject.rule.condition].at_least - stay.rng.uniform(0.6, 1.2))
    elif subject is COLITIS:
        stay.chart.report(subject.study, _days_ago(stay, 20, 50), stay.chart.say(subject.twins))
    else:
        _write_in_passing(stay, subject.twins)


def _write_scan(stay: Stay, centimeters: float) -> None:
    has = f.Has(ANEURYSM.rule.condition, round(centimeters, 1))
    stay.chart.report(ANEURYSM.study, _days_ago(stay, 100, 500), stay.chart.say(ANEURYSM.cues, value=has.value), has)


def _write_in_passing(stay: Stay, wordings: Sequence[str], *facts: Fact) -> None:
    if stay.rng.chance(0.3):
        _write_own_note(stay, wordings, *facts)
    else:
        stay.history(wordings, *facts, note=stay.rng.choice(("admission", "progress")))


def _write_own_note(stay: Stay, wordings: Sequence[str], *facts: Fact) -> str:
    sentences = [stay.chart.say(each) for each in (wordings, *stay.rng.sample(note_text.CASE_MANAGEMENT, 3))]
    time = stay.case.at(stay.rng.integer(10, 16), day=-1)
    return stay.chart.note("Case management note", time, " ".join(stay.rng.shuffled(sentences)), *facts)


def _days_ago(stay: Stay, fewest: int, most: int) -> datetime:
    return stay.case.at(11, day=-stay.rng.integer(fewest, most))


def _named(chart: Chart) -> str:
    return f"{chart.person.name} on {chart.unit}"
