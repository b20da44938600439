"""Policies on other conditions that limit a home medicine, and the entries that bring a patient under one.

Wordings alternate between the frozen suite and the training stream.
"""
# ruff: noqa: E501

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Case, Clause
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation.history import History


class Subject(NamedTuple):
    titles: tuple[str, str]
    texts: tuple[str, str]
    limits: dict[str, tuple[float, ...]]  # For each drug, what a hospital may allow in one dose.
    cues: tuple[str, ...]
    twins: tuple[str, ...]
    study: str = ""  # If the cue is an old report.


SUBJECTS = {
    "cirrhosis": Subject(
        ("Liver disease: ward care", "Inpatients with a damaged liver"),
        (
            "This covers cirrhosis, which is taken as present in anyone who has had esophageal varices or has had ascites drained. Fatty liver alone is not covered. The diet is low in salt, and girth is measured weekly. After any substitution, one dose may not exceed: {limits}.",
            "Varices of the esophagus, or fluid tapped from the abdomen, at any time in the past, mark a patient as cirrhotic; fat in the liver does not. Such patients are weighed daily. Single doses of these, substitutes included, are capped: {limits}.",
        ),
        {"ATORVASTATIN": (5, 10), "SERTRALINE": (25,), "CITALOPRAM": (10,)},
        (
            "Dreads another endoscopy, after having varices in {his} esophagus banded last year.",
            "Knows the endoscopy staff by name from the time they tied off {his} esophageal varices.",
            "Is calm about needles, having twice had liters of ascites drawn off.",
            "The small scar on the flank is where fluid was once tapped from {his} abdomen.",
        ),
        (
            "Dreads another endoscopy, after one last year that looked for varices and found none.",
            "Knows the endoscopy staff by name from bringing {his} cousin to have varices tied off.",
            "Is calm about needles, having had a biopsy that showed only a fatty liver.",
            "The small scar on the calf is where varicose veins were once stripped.",
        ),
    ),
    "fall": Subject(
        ("After a fall at home", "Patients who have lately fallen"),
        (
            "This covers anyone who ended up on the ground without meaning to in the 3 months before admission, hurt or not. Footwear is checked, and therapy sees the patient. After any substitution, one dose may not exceed: {limits}.",
            "Any unintended descent to the floor or ground within 90 days of coming in counts, with or without injury. A bed alarm is offered. Single doses of these, substitutes included, are capped: {limits}.",
        ),
        {"GABAPENTIN": (100, 200)},
        (
            "Has had the hall rug taken up since it sent {him} sprawling on the floor three weeks ago.",
            "Wears a pendant alarm, bought after {he} slid off the bed onto the carpet last month.",
            "Thinks highly of the mail carrier, who picked {him} up off the front path two weeks ago.",
            "{His} spectacles are taped, as {he} landed on them when {he} missed a step six weeks back.",
        ),
        (
            "Has had the hall rug taken up since it sent {him} sprawling on the floor three years ago.",
            "Wears a pendant alarm, bought after a friend slid off the bed onto the carpet last month.",
            "Thinks highly of the mail carrier, who caught {his} arm and kept {him} upright on the front path two weeks ago.",
            "{His} spectacles are taped, as {he} landed on them when {he} missed a step two years back.",
        ),
    ),
    "pancreatitis": Subject(
        ("Disorders of the pancreas: ward care", "Inpatients with past pancreatic illness"),
        (
            "This covers anyone who has ever had an inflamed pancreas (pancreatitis), whatever the cause. A cyst is not covered. Meals are low in fat, and new belly pain is recorded. After any substitution, one dose may not exceed: {limits}.",
            "One bout of pancreatitis, meaning inflammation of the pancreas, brings a patient under this for life, though a cyst does not. The dietitian is told. Single doses of these, substitutes included, are capped: {limits}.",
        ),
        {"SITAGLIPTIN": (0,)},
        (
            "Had {his} gallbladder out at fifty, after a stone inflamed {his} pancreas.",
            "Still talks of the week without food when a gallstone gave {him} pancreatitis.",
            "Missed {his} own retirement party, being in hospital with pancreatitis.",
            "Avoids fried food, as {he} has since {his} pancreas became inflamed long ago.",
        ),
        (
            "Had {his} gallbladder out at fifty, before any stone could inflame {his} pancreas.",
            "Still talks of the week without food when {his} gallbladder, and not the pancreas as feared, flared up.",
            "Missed {his} own retirement party, being in hospital with suspected pancreatitis that proved to be an ulcer.",
            "Avoids fried food, as {he} has since a harmless cyst was seen on {his} pancreas long ago.",
        ),
    ),
    "stenosis": Subject(
        ("Narrowed heart valves: ward care", "Inpatients with valve disease"),
        (
            "This covers anyone whose aortic valve area was 1.0 cm2 or less on the latest echocardiogram, however old. The patient is helped to stand slowly. After any substitution, one dose may not exceed: {limits}.",
            "Look at the newest echo on file, of any date, for an aortic valve opening of no more than 1.0 cm2. Fainting in such a patient is documented. Single doses of these, substitutes included, are capped: {limits}.",
        ),
        {"AMLODIPINE": (2.5,), "LISINOPRIL": (2.5, 5), "LOSARTAN": (12.5, 25)},
        (
            "Ejection fraction 55%. Septum 1.2 cm. Calcified aortic valve, area [0.8|0.9] cm2. Mitral valve area 3.8 cm2.",
            "Good systolic function, wall thickness 1.3 cm; the mitral valve opens to 4.0 cm2 and the aortic to [0.8|0.9] cm2.",
        ),
        (
            "Ejection fraction 55%. Septum 0.9 cm. Calcified aortic valve, area [1.2|1.3] cm2. Mitral valve area 3.8 cm2.",
            "Good systolic function, wall thickness 0.9 cm; the mitral valve opens to 4.0 cm2 and the aortic to [1.2|1.4] cm2.",
        ),
        study="Echocardiogram",
    ),
}
_WITHOUT_EFFECT = (
    ("Sleep apnea: ward care", "Inpatients who use a night mask"),
    ("Pacemakers and defibrillators", "Inpatients with a cardiac device"),
    ("Impaired hearing or sight: ward care", "Inpatients with sensory loss"),
)
_NO_LIMIT = (
    "Any equipment that the patient brings is inspected and listed. No home medicine is limited on this account.",
    "Nursing notes the make of whatever device is in use. Home medicines are ordered as for anyone else.",
)


def write_precautions(case: Case) -> None:
    for condition, subject in SUBJECTS.items():
        most = {drug: case.rng.choice(doses) for drug, doses in subject.limits.items()}
        limits = "; ".join(f"{drug} {dose:g} mg" if dose else f"{drug} none (withhold)" for drug, dose in most.items())
        case.policy(case.say(subject.titles), case.say(subject.texts, limits=limits), f.Precaution(condition, most))
    for titles in _WITHOUT_EFFECT:
        case.policy(case.say(titles), case.say(_NO_LIMIT), Clause())


def write_cues(history: History, findings: set[str]) -> None:
    """A finding is the name of a condition, or that name after "no" for its twin."""
    case, chart, rng = history.case, history.chart, history.rng
    for condition, subject in SUBJECTS.items():
        if findings.isdisjoint((condition, f"no {condition}")):
            continue
        wordings, facts = (subject.cues, [f.Has(condition)]) if condition in findings else (subject.twins, [])
        if subject.study:
            chart.report(subject.study, case.at(11, day=-rng.integer(150, 600)), chart.say(wordings), *facts)
        else:
            history.say(rng.choice(("admission", "admission", "earlier nursing")), wordings, *facts)
