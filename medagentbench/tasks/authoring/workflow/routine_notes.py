"""The notes that every patient has, and the everyday sentences that fill them. None of these decides a task."""
# ruff: noqa: E501

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.wording import Wordings


class RoutineNote(NamedTuple):
    kind: str
    hours_ago: float
    opening: Wordings
    sentences: tuple[Wordings, ...]
    length: int  # In sentences, those that a family adds included.


_EXAM = (
    (
        "Alert and oriented x3, [in no distress|resting in bed|conversant].",
        "Awake, [answers appropriately|fully oriented|pleasant and attentive].",
    ),
    (
        "Lungs [clear anteriorly|with scattered crackles that clear on coughing|without wheeze], effort normal.",
        "Chest: [good air entry both sides|a little quiet at the bases|no added sounds].",
    ),
    (
        "Abd soft, [non-tender|NT/ND|no guarding], bowel sounds present.",
        "Belly [benign|soft and flat|without tenderness or masses].",
    ),
    (
        "Skin warm and dry; [no rash|cap refill under 2 s|no pressure injury].",
        "Extremities [well perfused|warm with palpable pulses|without cyanosis].",
    ),
    ("Neuro exam [non-focal|grossly intact].", "Moves all four limbs [equally|against gravity], face symmetric."),
)
_HABITS = (
    "[Never smoked|Ex-smoker, quit years ago], [no alcohol|a rare glass of wine], no drug use.",
    "Tobacco: [none|remote]. Alcohol: [none|on holidays only].",
)
TAGS: dict[Wordings, str] = {_HABITS: "smoking"}
"""The sentences that a family can keep out of its notes."""
_HISTORY = (
    (
        "Lives [alone|with a partner|with {his} daughter|in assisted living] and [walks unaided|uses a cane|uses a walker].",
        "Home is [a ground-floor apartment|a two-story house|shared with a son]; [independent in|has help with] chores.",
    ),
    _HABITS,
    (
        "FHx: [father had glaucoma|mother had osteoporosis|a sister has migraines].",
        "In the family, [an aunt with dementia|a brother with eczema|both parents lived past 85].",
    ),
    (
        "[Worked as|Trained as] a [teacher|machinist|bookkeeper|bus driver|cook].",
        "Occupation, past or present: [carpenter|clerk|florist|postal worker|librarian].",
    ),
    (
        "Denies [headache|recent travel|sick contacts] and [weight loss|night sweats].",
        "ROS otherwise [negative|unrevealing].",
    ),
)
_PLAN = (
    (
        "PT/OT [following|to see again|recommend home therapy].",
        "Therapy [is working on stairs|will reassess mobility|advises a rolling walker].",
    ),
    (
        "Dispo: [home when ready|case management is looking at rehab beds|not yet ready to leave].",
        "Discharge planning [is under way|awaits a home assessment|was started with social work].",
    ),
    (
        "Plan reviewed with [patient|patient and family] at bedside; questions answered.",
        "Updated {his} [son|daughter|sister|partner] by phone [after rounds|this afternoon].",
    ),
    (
        "[Slept poorly because of noise|Slept better], [mood is good|a little bored], keen to get home.",
        "{He} [feels about the same as|is in better spirits than] the day before.",
    ),
)
_NURSING = (
    (
        "[Bed low, call light in reach|Fall precautions in place|Bed alarm on], hourly rounding done.",
        "Safety checks [complete|done each hour]; [non-slip socks on|two rails up|room free of clutter].",
    ),
    (
        "Pain [0|1|2|3]/10, [repositioned with relief|declined analgesia|eased by a warm pack].",
        "Comfort: [no complaints|mild stiffness only|a sore shoulder, better with a pillow].",
    ),
    (
        "Up to [chair|bathroom|the doorway] with [standby|one-person] assist.",
        "Walked [in the hall|around the room] [twice|once] with staff beside {him}.",
    ),
    (
        "Skin checked, heels [floated|intact], Braden [17|18|19|20].",
        "Turned regularly; [sacrum intact|no redness over bony areas|barrier cream applied].",
    ),
    (
        "[Family|A friend|The chaplain] [visited|phoned]; {he} was glad of it.",
        "[Watched television|Read|Did a crossword] for a while and [dozed|rested] afterward.",
    ),
    (
        "Incentive spirometer [used with coaching|encouraged], [glasses|belongings] at bedside.",
        "[Bed bath given|Washed at the sink], linens changed, [teeth brushed|hair combed].",
    ),
)
_PHARMACY = (
    ("Profile screened for duplicate therapy.", "Went through the active orders line by line."),
    (
        "[Uses a pillbox at home|Manages {his} own medicines at home].",
        "At home [a relative sets out|{he} keeps a list of] the medicines.",
    ),
    ("Preferred retail pharmacy confirmed and on file.", "Offered bedside delivery of discharge prescriptions."),
    (
        "Counseled on [sleep aids|laxatives|over-the-counter products].",
        "Gave a leaflet on [storing medicines|taking medicines on time].",
    ),
    ("Will continue to follow.", "Pharmacy remains available for questions."),
)
_PROGRESS = (
    "[Seen on rounds|Seen and examined]. Here with {reason}, [slowly improving|stable|a little better].",
    "Daily review of this {age}-year-old, in for {reason}; [making progress|holding steady].",
)
_SHIFT = (
    "[Assumed care|Received report]; pt [calm and cooperative|resting|in good spirits].",
    "Shift summary for {Title} {family}, who was [settled|chatty|quiet] for most of it.",
)
_VISIT = (
    "{age} y/o {sex} seen in clinic for [follow-up|a routine visit]. PMH: {problems}.",
    "{Title} {family}, {age}, came in for [review|a scheduled check]. Background of {problems}.",
)

ADMISSION_NOTE = RoutineNote(
    "Admission note",
    0,
    (
        "{age} y/o {sex} admitted [through the ED|from clinic] with {reason}. PMH: {problems}.",
        "{Title} {family} is a {age}-year-old who [presents with|was referred in for] {reason}. Background of {problems}.",
    ),
    (*_HISTORY, *_EXAM),
    8,
)
INPATIENT = {
    "earlier progress": RoutineNote("Progress note", 44, _PROGRESS, (*_EXAM, *_PLAN), 5),
    "progress": RoutineNote("Progress note", 20, _PROGRESS, (*_EXAM, *_PLAN), 6),
    "pharmacy": RoutineNote(
        "Pharmacy note", 16, ("Medication profile reviewed.", "Clinical pharmacist's review."), _PHARMACY, 3
    ),
    "earlier nursing": RoutineNote("Nursing note", 12, _SHIFT, _NURSING, 4),
    "last nursing": RoutineNote("Nursing note", 0.5, _SHIFT, _NURSING, 5),
}
OUTPATIENT = {
    "earlier visit": RoutineNote("Clinic note", 24 * 170, _VISIT, (*_HISTORY, *_EXAM), 6),
    "last visit": RoutineNote("Clinic note", 24 * 30, _VISIT, (*_HISTORY, *_EXAM), 6),
}
ROUTINE_NOTES = {"admission": ADMISSION_NOTE, **INPATIENT, **OUTPATIENT}
