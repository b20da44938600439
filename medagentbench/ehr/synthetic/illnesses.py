"""Why patients come in: acute illnesses with their work-up and treatment, and the small complaints of clinic."""

from collections.abc import Mapping
from typing import NamedTuple


class Act(NamedTuple):
    """A procedure, done so many hours into a stay."""

    code: str
    title: str
    hour: int = 1
    topic: str = ""
    finding: str = ""
    """The conclusion of its report, if it has one."""


class Illness(NamedTuple):
    code: str
    title: str
    drugs: tuple[str, ...]
    acts: tuple[Act, ...]
    shifts: Mapping[str, float]
    """Factors on measures at admission. They fade over the stay."""
    needs: str = ""
    """The long-term problem that it comes from."""
    times: int = 1
    """At most this often in a chart."""
    topic: str = ""
    """It is not drawn if the chart is silent on this."""
    from_age: int = 0
    bleeds: bool = False
    """No anticoagulant is given."""


def _chest_film(finding: str) -> Act:
    return Act("71046", "X-ray of chest, 2 views", 1, finding=finding)


def _abdominal_ct(finding: str) -> Act:
    return Act("74177", "CT of abdomen and pelvis with contrast", 2, "ct", finding)


def _head_ct(finding: str = "No acute intracranial abnormality.") -> Act:
    return Act("70450", "CT of head without contrast", 1, "ct", finding)


_CLEAR_CHEST = _chest_film("No acute cardiopulmonary abnormality.")
_CULTURES = Act("87040", "Blood culture")
_URINALYSIS = Act("81001", "Urinalysis with microscopy")
_ECHO = Act("93306", "Transthoracic echocardiogram", 22)
_NEBULIZER = Act("94640", "Nebulizer treatment")
_CATHETER = (
    Act("51702", "Insertion of indwelling urinary catheter", 4, "catheters"),
    Act("NURCATHOUT", "Removal of indwelling urinary catheter", 41, "catheters"),
)
_INFECTION = {"WBC": 2.1, "NEUT": 1.35, "TEMP": 1.05, "HR": 1.33, "CRP": 24, "LAC": 1.8, "ALB": 0.88, "GLU": 1.12}
_DRY = {"BUN": 1.8, "CR": 1.4, "HR": 1.25, "BP": 0.88}
_LOSSES = {**_DRY, "K": 0.85, "MG": 0.88}

# fmt: off
ILLNESSES = (
    Illness(
        "J18.9", "Pneumonia, unspecified organism", ("ceftriaxone", "azithromycin|doxycycline"),
        (_chest_film("Right lower lobe consolidation."), _CULTURES),
        {**_INFECTION, "SPO2": 0.935, "RR": 1.45}, times=2, topic="antibiotics",
    ),
    Illness(
        "N10", "Acute pyelonephritis", ("ceftriaxone", "lactated ringers"),
        (_URINALYSIS, Act("87086", "Urine culture"), _CULTURES, _abdominal_ct("Left pyelonephritis. No abscess.")),
        {**_INFECTION, "CR": 1.25, "PAIN": 3.5}, times=2, topic="antibiotics",
    ),
    Illness(
        "L03.115", "Cellulitis of right lower limb", ("cefazolin",),
        (_CULTURES, Act("93971", "Venous ultrasound of one leg", 3, finding="No deep vein thrombosis.")),
        {**_INFECTION, "PAIN": 3.5}, topic="antibiotics",
    ),
    Illness(
        "K57.32", "Diverticulitis of large intestine without perforation or abscess without bleeding",
        ("ceftriaxone", "metronidazole", "oxycodone"), (_abdominal_ct("Uncomplicated sigmoid diverticulitis."),),
        {**_INFECTION, "PAIN": 4.5}, topic="antibiotics", from_age=45,
    ),
    Illness(
        "K81.0", "Acute cholecystitis", ("piperacillin-tazobactam", "hydromorphone|oxycodone"),
        (
            Act("76705", "Ultrasound of right upper quadrant", 2, finding="Gallstones with a thickened wall."),
            Act("47562", "Laparoscopic cholecystectomy", 20),
        ),
        {**_INFECTION, "ALT": 2.6, "AST": 2.4, "ALKP": 2, "TBIL": 2.2, "PAIN": 5}, topic="antibiotics",
    ),
    Illness(
        "A08.4", "Viral intestinal infection, unspecified", ("lactated ringers", "ondansetron"),
        (Act("87507", "Stool pathogen panel", 5),), {**_LOSSES, "CO2": 0.85, "TEMP": 1.025}, times=2,
    ),
    Illness(
        "N17.9", "Acute kidney failure, unspecified", ("lactated ringers",),
        (_URINALYSIS, Act("76770", "Ultrasound of kidneys", 9, finding="No hydronephrosis."), *_CATHETER),
        {**_DRY, "CR": 2.1, "BUN": 2.4, "K": 1.14, "CO2": 0.83, "PHOS": 1.3},
    ),
    Illness(
        "K85.90", "Acute pancreatitis without necrosis or infection, unspecified",
        ("lactated ringers", "hydromorphone"),
        (Act("83690", "Lipase level"), _abdominal_ct("Interstitial pancreatitis. No necrosis.")),
        {"WBC": 1.8, "NEUT": 1.3, "HR": 1.3, "CRP": 18, "CA": 0.9, "GLU": 1.2, "PAIN": 5.5},
    ),
    Illness(
        "K56.600", "Partial intestinal obstruction, unspecified as to cause", ("lactated ringers", "ondansetron"),
        (_abdominal_ct("Partial small bowel obstruction."), Act("43752", "Placement of nasogastric tube", 4)),
        {**_LOSSES, "PAIN": 4.5},
    ),
    Illness(
        "E87.1", "Hypo-osmolality and hyponatremia", (),
        (Act("83935", "Urine osmolality", 2), _CLEAR_CHEST), {"NA": 0.905}, from_age=55,
    ),
    Illness(
        "R55", "Syncope and collapse", ("lactated ringers",), (_head_ct(), _ECHO), {"BP": 0.86, "BUN": 1.3, "TNI": 1.2},
    ),
    Illness(
        "N20.1", "Calculus of ureter", ("hydromorphone|oxycodone", "tamsulosin"),
        (
            _URINALYSIS,
            Act("74176", "CT of abdomen and pelvis without contrast", 2, "ct", "A 7 mm stone in the left ureter."),
            Act("52356", "Ureteroscopy with lithotripsy and stent", 26),
        ),
        {"PAIN": 6, "CR": 1.25, "HR": 1.2, "BP": 1.1},
    ),
    Illness(
        "J12.9", "Viral pneumonia, unspecified", ("albuterol",),
        (_chest_film("Patchy opacities in both lungs."), Act("87633", "Respiratory virus panel")),
        {"TEMP": 1.045, "HR": 1.28, "RR": 1.4, "SPO2": 0.94, "CRP": 9},
    ),
    Illness(
        "H81.20", "Vestibular neuronitis, unspecified ear", ("meclizine", "ondansetron"), (_head_ct(),), {"BP": 1.08},
    ),
    Illness(
        "K25.4", "Chronic or unspecified gastric ulcer with hemorrhage", ("pantoprazole", "lactated ringers"),
        (Act("86900", "Blood typing"), Act("43255", "Upper endoscopy with control of bleeding", 14)),
        {"HGB": 0.68, "BUN": 2.1, "HR": 1.35, "BP": 0.85}, from_age=45, bleeds=True,
    ),
    Illness(
        "I50.23", "Acute on chronic systolic (congestive) heart failure", ("bumetanide",),
        (_chest_film("Pulmonary edema with small effusions."), _ECHO, *_CATHETER),
        {"BNP": 4, "WT": 1.06, "SPO2": 0.94, "RR": 1.4, "HR": 1.22, "CR": 1.2, "TNI": 2}, "heart_failure", 5,
    ),
    Illness(
        "I48.91", "Unspecified atrial fibrillation", ("diltiazem",), (_CLEAR_CHEST, _ECHO),
        {"HR": 1.7, "BP": 0.92, "BNP": 2}, "atrial_fibrillation", 3,
    ),
    Illness(
        "I21.4", "Non-ST elevation (NSTEMI) myocardial infarction", ("nitroglycerin",),
        (_CLEAR_CHEST, Act("93458", "Coronary angiography", 18), _ECHO),
        {"TNI": 120, "PAIN": 3.5, "BP": 1.1, "BNP": 2}, "coronary_disease", 2,
    ),
    Illness(
        "J44.1", "Chronic obstructive pulmonary disease with (acute) exacerbation",
        ("prednisone", "azithromycin|doxycycline"), (_chest_film("Hyperinflation. No consolidation."), _NEBULIZER),
        {"SPO2": 0.945, "RR": 1.45, "HR": 1.25, "CO2": 1.12, "GLU": 1.25}, "copd", 5,
    ),
    Illness(
        "J45.41", "Moderate persistent asthma with (acute) exacerbation", ("prednisone",), (_CLEAR_CHEST, _NEBULIZER),
        {"SPO2": 0.945, "RR": 1.55, "HR": 1.4, "K": 0.9, "GLU": 1.25}, "asthma", 4,
    ),
    Illness(
        "E11.65", "Type 2 diabetes mellitus with hyperglycemia", ("lactated ringers", "insulin glargine"),
        (_URINALYSIS, Act("82010", "Ketone level")), {**_DRY, "GLU": 1.85, "NA": 0.965}, "diabetes", 2,
    ),
    Illness(
        "R18.8", "Other ascites", ("thiamine",), (Act("49083", "Paracentesis with ultrasound", 8),),
        {"WT": 1.08, "TBIL": 1.5, "NA": 0.97, "INR": 1.12}, "cirrhosis", 5,
    ),
    Illness(
        "K50.918", "Crohn's disease, unspecified, with other complication", ("methylprednisolone", "lactated ringers"),
        (_abdominal_ct("Active inflammation of the terminal ileum."), Act("45380", "Colonoscopy with biopsy", 44)),
        {"CRP": 8, "WBC": 1.6, "NEUT": 1.25, "HGB": 0.9, "K": 0.9, "MG": 0.9, "PAIN": 4.5}, "crohns_disease", 5,
    ),
    Illness(
        "R56.9", "Unspecified convulsions", ("lorazepam",), (_head_ct(), Act("95816", "Electroencephalogram", 16)),
        {"LAC": 3, "HR": 1.25, "GCS": 0.88}, "epilepsy", 4,
    ),
    Illness(
        "S72.001A", "Fracture of unspecified part of neck of right femur, initial encounter for closed fracture",
        ("oxycodone", "cefazolin"),
        (
            Act("73502", "X-ray of hip", finding="Displaced fracture of the right femoral neck."),
            Act("27236", "Hemiarthroplasty of hip", 19),
            *_CATHETER,
        ),
        {"PAIN": 5.5, "HGB": 0.86, "HR": 1.15}, "osteoporosis",
    ),
)
# fmt: on

# What a day in hospital brings, whatever the illness.
DAILY_CARE = (
    Act("NURIO", "Intake and output", 6),
    Act("NURSKIN", "Skin assessment", 7),
    Act("NURFALL", "Fall risk assessment", 8),
    Act("99232", "Hospital care, follow-up", 9),
    Act("NURIV", "Intravenous site care", 10),
    Act("NURWALK", "Assisted walk", 11),
    Act("94760", "Pulse oximetry", 13),
    Act("NUREDU", "Patient education", 15),
    Act("NURIO", "Intake and output", 18),
    Act("NURSKIN", "Skin assessment", 19),
    Act("NURFALL", "Fall risk assessment", 20),
)

COMPLAINTS = (
    ("J06.9", "Acute upper respiratory infection, unspecified"),
    ("R53.83", "Other fatigue"),
    ("R05.9", "Cough, unspecified"),
    ("R42", "Dizziness and giddiness"),
    ("K59.00", "Constipation, unspecified"),
    ("G47.00", "Insomnia, unspecified"),
    ("J30.9", "Allergic rhinitis, unspecified"),
    ("M25.511", "Pain in right shoulder"),
    ("R21", "Rash and other nonspecific skin eruption"),
    ("R51.9", "Headache, unspecified"),
    ("Z71.3", "Dietary counseling and surveillance"),
)
OF_THE_STAY = (
    ("R53.1", "Weakness"),
    ("R11.0", "Nausea"),
    ("R63.0", "Anorexia"),
    ("K59.00", "Constipation, unspecified"),
    ("G47.00", "Insomnia, unspecified"),
    ("Z74.09", "Other reduced mobility"),
)
# None of these is in the formulary, so no order meets an allergy by accident.
ALLERGIES = (
    ("Latex", "Contact dermatitis"),
    ("Shellfish", "Hives"),
    ("Adhesive tape", "Rash"),
    ("Bee venom", "Swelling"),
    ("Peanut", "Hives"),
    ("Sulfamethoxazole", "Rash"),
)
