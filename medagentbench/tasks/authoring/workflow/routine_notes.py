"""The notes that every patient has, and the everyday remarks that fill them. None of these decides a task."""
# ruff: noqa: E501

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.wording import Wordings


class Remark:
    """A sentence on one subject. It stays out of a chart whose own prose has any of `stems`, as it might disagree."""

    def __init__(self, *wordings: str, stems: str = "", tag: str = "") -> None:
        self.wordings, self.stems, self.tag = wordings, stems.split(), tag


class RoutineNote(NamedTuple):
    kind: str
    hours_ago: float
    opening: Wordings
    remarks: tuple[Remark, ...]
    length: int  # In sentences, those that a family adds included.
    has_history: bool = False  # Whether its opening lists the patient's problems.


_MIND = "confus deliri drows letharg somnol sedat intubat dementia agitat encephal rouse"
_WALKING = "walk gait fall fell bedrest bedbound fractur weakness wheelchair vertigo stairs"
_FAMILY = "daughter wife husband partner family relative caregiver"

_EXAM = (
    Remark(
        "Alert and oriented x3, [attentive|speech clear|conversant].",
        "Awake, [answers appropriately|fully oriented|pleasant and attentive].",
        stems=f"{_MIND} speech slur",
    ),
    Remark(
        "Lungs [clear anteriorly|with scattered crackles that clear on coughing|without wheeze], effort normal.",
        "Chest: [good air entry both sides|a little quiet at the bases|no added sounds].",
        stems="lung pneumon copd wheez crackle dyspn breath oxygen pulmonary overload effusion",
    ),
    Remark(
        "Abd soft, [non-tender|NT/ND|no guarding], bowel sounds present.",
        "Belly [benign|soft and flat|without tenderness or masses].",
        stems="abd belly bowel ileus pancrea colitis divertic cholang cholecyst append hernia ascites flank pyelo",
    ),
    Remark(
        "Skin warm and dry; [no rash|cap refill under 2 s|turgor normal].",
        "Extremities [well perfused|warm with palpable pulses|without cyanosis].",
        stems="rash hives skin cellulitis psoria clammy sweat ischem dehydrat mottl",
    ),
    Remark(
        "Neuro exam [non-focal|grossly intact].",
        "Moves all four limbs [equally|against gravity], face symmetric.",
        stems="neur weak numb stroke droop reflex radicul sciatic deficit strength power tingl foot",
    ),
    Remark(
        "[Pupils equal and reactive|Eye movements full], lids normal.",
        "Eyes: [no discharge|lids unremarkable], gaze steady.",
        stems="pupil vision visual vertigo",
    ),
    Remark(
        "[Dentition fair|Upper denture in place|A few old fillings], tongue midline.",
        "Mouth: [teeth in good repair|a partial plate|several crowns].",
        stems="dental dentist tooth teeth tongue",
    ),
    Remark(
        "[Ear canals clear|A little wax in one ear], nares patent.",
        "Ears and nose [unremarkable|normal to inspection].",
        stems="nose epistaxis",
    ),
    Remark(
        "Trachea midline, [voice normal|no stridor].",
        "Voice [is strong|is unchanged], windpipe central.",
        stems="hoarse stridor throat intubat",
    ),
)
_HISTORY = (
    Remark(
        "Lives [in a bungalow|in an apartment|on a farm|over a shop], [rented|owned].",
        "Home is [a ground-floor apartment|a two-story house|a cottage] [in town|near the river].",
        stems="lives facility",
    ),
    Remark(
        "[Never smoked|Ex-smoker, quit years ago], [no alcohol|a rare glass of wine], no drug use.",
        "Tobacco: [none|remote]. Alcohol: [none|on holidays only].",
        stems="smok tobacco cigar nicotine alcohol drink beer wine copd",
        tag="smoking",
    ),
    Remark(
        "FHx: [father had glaucoma|mother had osteoporosis|a sister has migraines].",
        "In the family, [an aunt with dementia|a brother with eczema|a cousin with hay fever].",
    ),
    Remark(
        "[Worked as|Trained as] a [teacher|machinist|bookkeeper|bus driver|cook].",
        "Occupation, past or present: [carpenter|clerk|florist|postal worker|librarian].",
    ),
    Remark(
        "Denies [sick contacts|insect bites] and [new pets|animal exposure].",
        "No [contact with anyone ill|tick bites] that {he} knows of.",
    ),
    Remark(
        "Enjoys [birdwatching|chess|old films|baking].",
        "Spare time goes to [fishing|a choir|jigsaw puzzles|model trains].",
    ),
    Remark(
        "Speaks English[| and Spanish| and some French]; no interpreter needed.",
        "Prefers [written|spoken] instructions, in English.",
        stems="interpreter",
    ),
    Remark(
        "[Right|Left]-handed, wears glasses for [reading|distance].",
        "Writes with the [right|left] hand and uses [bifocals|reading glasses].",
    ),
    Remark("Had [chickenpox|measles|mumps] as a child.", "Childhood was [healthy|unremarkable], as far as {he} knows."),
    Remark(
        "Health care proxy [is on file|form offered].",
        "An advance directive [was scanned in|was discussed and left for later].",
        stems="proxy hospice comfort",
    ),
)
_PLAN = (
    Remark(
        "PT/OT [following|to see again|consulted].",
        "Therapy [is working on transfers|will reassess mobility|has left exercises].",
        stems="therapist",
    ),
    Remark(
        "Dispo: [to be decided|case management is following|options being explored].",
        "Discharge planning [is under way|awaits a home assessment|was started with social work].",
        stems="discharg",
    ),
    Remark(
        "Plan reviewed with [patient|patient and family] at bedside; questions answered.",
        "Updated {his} [son|daughter|sister|partner] by phone [after rounds|as agreed].",
        stems=_MIND,
    ),
    Remark(
        "[Slept poorly because of noise|Slept better], [mood is good|a little bored], keen to get home.",
        "{He} [misses {his} own bed|would like a quieter room].",
        stems=f"{_MIND} slept",
    ),
    Remark(
        "Code status [confirmed|reviewed], no change.",
        "Resuscitation wishes [are as recorded|were not revisited].",
        stems="comfort cmo dnr hospice palliat",
    ),
    Remark("Primary care office [notified of the stay|sent an update].", "A message was left for {his} own doctor."),
    Remark(
        "Discussed at [multidisciplinary rounds|the team huddle].", "Case gone over with [the charge nurse|the team]."
    ),
    Remark(
        "Asked for [a parking pass for visitors|a letter confirming the stay].",
        "Has [insurance|benefit] forms to be signed.",
    ),
    Remark("Seen with [a medical student|the intern], with consent.", "A [student|visiting trainee] joined the round."),
    Remark(
        "Vaccines to be reviewed [before leaving|as an outpatient].", "Immunization history is left to primary care."
    ),
    Remark("Lights and blinds set to keep day and night apart.", "Overnight checks to be bundled, to protect sleep."),
    Remark(
        "Transport home [not yet arranged|to be booked when needed].", "Will need [a ride|a taxi voucher] on leaving."
    ),
)
_NURSING = (
    Remark(
        "[Bed low, call light in reach|Fall precautions in place|Bed alarm on], hourly rounding done.",
        "Safety checks [complete|done each hour]; [non-slip socks on|two rails up|room free of clutter].",
    ),
    Remark(
        "Pain [1|2|3]/10, [repositioned with relief|declined analgesia|eased by a warm pack].",
        "Comfort: [mild stiffness only|a sore shoulder, better with a pillow].",
        stems="pain ache cramp tender",
    ),
    Remark(
        "Up to [chair|bathroom|the doorway] with [standby|one-person] assist.",
        "Walked [in the hall|around the room] [twice|once] with staff beside {him}.",
        stems=f"{_WALKING} {_MIND}",
    ),
    Remark(
        "Heels [floated|intact], Braden [17|18|19|20].",
        "Turned regularly; [sacrum intact|no redness over bony areas|barrier cream applied].",
        stems="ulcer sacr heel",
    ),
    Remark(
        "[A neighbor|A friend|The chaplain] [visited|phoned].",
        "[A card|A bunch of flowers|A parcel] came for {him}.",
    ),
    Remark(
        "[Watched television|Read|Did a crossword] for a while and [dozed|rested] afterward.",
        "Passed the time with [the radio|a magazine|a card game].",
        stems=_MIND,
    ),
    Remark(
        "Incentive spirometer [used with coaching|encouraged].",
        "Deep breathing [practiced|prompted] through the shift.",
        stems=_MIND,
    ),
    Remark(
        "[Bed bath given|Helped to wash], [nails trimmed|hair combed].", "Hygiene care done and [gown|linens] changed."
    ),
    Remark(
        "ID band [checked|replaced], whiteboard updated.",
        "Name and birth date [verified|matched] against the wristband.",
    ),
    Remark("[Phone and charger|Belongings] at bedside.", "Valuables are [in the locker|listed and in the safe]."),
    Remark("[Extra blanket|Second pillow] given.", "Room [was too warm, thermostat lowered|was drafty, blinds drawn]."),
    Remark(
        "Housekeeping [cleaned the room|called about the sink].",
        "Maintenance came for [the bed control|a flickering light].",
    ),
    Remark("Bedside report given to [oncoming|relief] RN.", "Handover done [at the bedside|at the desk]."),
)
_PHARMACY = (
    Remark("Orders checked against the dispensing cabinet.", "Went through the active orders line by line."),
    Remark(
        "[Uses a pillbox at home|Prefers easy-open caps].",
        "At home {he} [likes large-print labels|keeps the medicines in the kitchen].",
        stems=f"pillbox blister {_FAMILY}",
    ),
    Remark("Preferred retail pharmacy confirmed and on file.", "Offered bedside delivery of discharge prescriptions."),
    Remark(
        "Counseled on [safe disposal|reading labels|child-proof storage].",
        "Gave a leaflet on [storing medicines|taking medicines on time].",
        stems=_MIND,
    ),
    Remark("Will continue to follow.", "Pharmacy remains available for questions."),
)
_CLINIC = (
    Remark(
        "Came [by bus|by car|by taxi] and was [on time|a little early].",
        "Arrived [late because of traffic|in good time].",
    ),
    Remark("[Address|Phone number] confirmed at the desk.", "Contact details were [checked|brought up to date]."),
    Remark("Portal access [set up|reset].", "Would like reminders by [text|mail|phone]."),
    Remark("Discussed [sun protection|seat belts|smoke alarms].", "Advice given on [sleep habits|home safety]."),
    Remark("After-visit summary [printed|sent].", "Left with [a printed plan|no further questions]."),
    Remark("Due to see [the optician|the hygienist].", "Reminded to book [an eye test|a hearing test]."),
)

_ADMISSION = RoutineNote(
    "Admission note",
    0,
    (
        "{age} y/o {sex} admitted with {reason}. PMH: {problems}.",
        "{Title} {family} is a {age}-year-old who [presents with|was referred in for] {reason}. Background of {problems}.",
    ),
    (*_HISTORY, *_EXAM),
    8,
    has_history=True,
)
INPATIENT = {
    "earlier progress": RoutineNote(
        "Progress note",
        44,
        (
            "[Seen on rounds|Seen and examined]. Here with {reason}.",
            "Daily review of this {age}-year-old, in for {reason}.",
        ),
        (*_EXAM, *_PLAN),
        5,
    ),
    "progress": RoutineNote(
        "Progress note",
        20,
        (
            "[Chart and overnight events reviewed|Rounded with the team]; remains in for {reason}.",
            "Still under our care for {reason}.",
        ),
        (*_EXAM, *_PLAN),
        6,
    ),
    "pharmacy": RoutineNote(
        "Pharmacy note", 16, ("Medication profile reviewed.", "Clinical pharmacist's review."), _PHARMACY, 3
    ),
    "earlier nursing": RoutineNote(
        "Nursing note", 12, ("[Assumed care|Received report].", "Took over the care of {Title} {family}."), _NURSING, 4
    ),
    "last nursing": RoutineNote(
        "Nursing note", 0.5, ("[End of shift|Shift note].", "Shift summary for {Title} {family}."), _NURSING, 5
    ),
}
OUTPATIENT = {
    "earlier visit": RoutineNote(
        "Clinic note",
        24 * 170,
        (
            "{age} y/o {sex} seen in clinic for a routine visit. PMH: {problems}.",
            "{Title} {family}, {age}, came in for a scheduled check. Background of {problems}.",
        ),
        (*_HISTORY, *_EXAM, *_CLINIC),
        6,
        has_history=True,
    ),
    "last visit": RoutineNote(
        "Clinic note",
        24 * 30,
        (
            "Follow-up visit, {age} y/o {sex}. Problem list: {problems}.",
            "{Title} {family} is back for review. Known to have {problems}.",
        ),
        (*_HISTORY, *_EXAM, *_CLINIC),
        6,
        has_history=True,
    ),
}
ROUTINE_NOTES = {"admission": _ADMISSION, **INPATIENT, **OUTPATIENT}
REMARKS = (*_EXAM, *_HISTORY, *_PLAN, *_NURSING, *_PHARMACY, *_CLINIC)
