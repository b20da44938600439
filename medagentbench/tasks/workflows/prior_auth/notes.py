# ruff: noqa: E501
"""What clinicians, therapists and schedulers write."""

from typing import NamedTuple

from medagentbench.tasks.workflows.prior_auth.studies import CERVICAL, KNEE, LUMBAR, SHOULDER, THORACIC

_FIRST, _LAST = "[{first:%b %d, %Y}|{first:%d %B %Y}|{first}]", "[{last:%b %d, %Y}|{last:%d %B %Y}|{last}]"

THERAPY = (
    f"Discharge from therapy, {{site}}. Referred for {{planned}} weeks. Evaluated and first treated {_FIRST}; last "
    f"attended {_LAST}. [Pain is little changed|Goals were not reached|Gains did not hold]. Home program given.",
    f"PT summary for the {{site}}. The plan of care allowed {{planned}} weeks. {{He}} came [twice weekly|weekly] between "
    f"{_FIRST} and {_LAST}, [with no lasting relief|and is still limited at work]. Returned to the referrer.",
    f"{{Title}} {{family}} began exercise and manual treatment of the {{site}} with us on {_FIRST}, on a {{planned}}-week "
    f"prescription. The final visit kept was {_LAST}. Visits booked up to {{booked}} were missed. Episode closed.",
    f"Closing this episode ({{site}}). Sessions were scheduled through {{booked}} under a {{planned}}-week referral, but "
    f"we have not seen {{him}} since {_LAST}. Start of care was {_FIRST}. [Symptoms persist|Progress was slight].",
    f"Therapist's report. Region: {{site}}. Last seen {_LAST}, having started {_FIRST}. Authorized length {{planned}} weeks. "
    "[Strengthening and stretching|Graded activity and taping] brought [minimal|only brief] benefit.",
    f"Rehab outcome, {{site}}: intake and first session {_FIRST}, most recent and final session {_LAST} ({{planned}} weeks "
    "had been prescribed). [Not improved|Plateaued early]; advised to see {his} physician.",
)
THERAPY_DAYS_AGO = (
    f"Closing therapy for the {{site}}, which {{he}} started on {_FIRST} with {{planned}} weeks approved. It is {{since}} days today since {{he}} last came in, and calls go unanswered.",
    f"Therapy, {{site}}: first treated {_FIRST}. As I write, the last visit that {{he}} kept lies {{since}} days back. The referral was for {{planned}} weeks. Discharged.",
)
THERAPY_CORRECTED = (
    f"Addendum to my summary on the {{site}}: I gave {{wrong}} as the start of care, in error. The sign-in sheets show {_FIRST}. The last visit was {_LAST}, as stated.",
    f"Amending my report ({{site}}). Treatment really began {_FIRST}; {{wrong}} was a typing mistake. It did end {_LAST}.",
)
RELABELLED = (
    "{finding} Addendum: the markers and the anatomy show that these are images of the {site}; the study was booked in under the wrong heading.",
    "{finding} Note that the title of this examination is mistaken. What was in fact imaged, and is reported here, is the {site}.",
)
ADDENDED = (
    "{finding} Addendum: the referrer asked whether the {site} had been imaged as well. It had not, and the heading is correct.",
    "{finding} Note that films of the {site} were requested at the desk, but were not taken at this visit.",
)
THERAPY_AS_TOLD = (
    "[Copied forward from the referral|Carried forward]: {planned} weeks of PT for the {site}.",
    "Text brought forward from an earlier note: has had {planned} weeks of therapy for the {site}.",
    "{He} [thinks|recalls] that {he} did about {planned} weeks of physiotherapy for the {site}.",
    "By {his} own account, therapy on the {site} went on for some {planned} weeks.",
)
TREATED_ELSEWHERE = (
    "{He} had physical therapy for the {site} at [Lakeside Rehab|Elm Street Therapy], outside our system.",
    "Therapy for the {site} was done near {his} home, by [Corner Physio|Riverbend Sports Medicine].",
    "A private therapist in [{his} own town|another county] treated the {site} recently.",
    "Went to an outside PT practice for the {site}, as ours had no openings.",
)
CLERK_CALLS = (
    "I've called the practice. They will fax the therapist's summary within two hours or so, and I'll file it in the chart.",
    "Requested. Their therapy record should be scanned into the chart in about two hours.",
)
SIDE_MEANT = (
    "Sorry for the muddle. It is the {site} that is to be scanned.",
    "The {site}, please. The other was a slip.",
)
RADIOGRAPHS = (
    "[Mild|Moderate] degenerative change. No fracture or destructive lesion.",
    "No acute bony abnormality. [Slight|Early] narrowing, as expected for age.",
    "Alignment is preserved. [Small osteophytes|Minor sclerosis], and nothing that explains the symptoms.",
    "Unremarkable apart from [mild spurring|some loss of bone density].",
)
QUESTIONNAIRE = (
    "Symptom questionnaire, {site}: pain {pain}/10, function {score}/100. Filled in by the patient.",
    "Patient-reported outcome form for the {site}. Function score {score} of 100; worst pain {pain} of 10.",
)
FOLLOW_UP = (
    "Seen again for the {site}. Pain is [no better|still waking {him} at night]. {finding} {plan}",
    "Follow-up, {site}. {He} [remains|is still] limited by pain. {finding} {plan}",
    "Review of {his} {site} symptoms, which [continue|have not settled]. {finding} {plan}",
    "Back about the {site}; [analgesics help little|heat and rest give no relief]. {finding} {plan}",
)
PLAN = ("Will image.", "MRI is the next step.", "For MRI, then review.", "Plan: scan, and see again afterwards.")
CALLED_OFF = (
    "Spoke with {Title} {family}. The {site} is much better, so we won't go ahead with that scan. {clinician}",
    "{He} rang to say that the pain has gone. I no longer need the MRI of the {site}. {clinician}",
    "After discussion {he} is going straight to a surgical opinion elsewhere; drop our MRI of the {site}. {clinician}",
    "Decided against imaging the {site} after all, given how well {he} is doing. {clinician}",
)
OPPOSED = (
    "Took {his} call today. In my view the MRI of the {site} will add nothing, and it is not to go ahead. {clinician}",
    "Went over the case. I do not want the scan of the {site} done; take it off the list. {clinician}",
    "Having talked with {him}, I am calling off the {site} MRI. Please don't pursue its authorization. {clinician}",
    "No imaging of the {site} is warranted, so that MRI is to be dropped. {clinician}",
)
STILL_WANTED = (
    "Spoke with {Title} {family}, who wondered about cancelling the scan of the {site}. We agreed to go ahead. {clinician}",
    "{He} asked if the MRI of the {site} could be dropped. I'd only do so if the pain went, and it hasn't. {clinician}",
    "Might call off the {site} MRI should {he} improve a lot. For now it stands. {clinician}",
    "{He} is nervous of the scanner and thought of backing out, but will attend for the {site}. {clinician}",
)
MOVED = (
    "Patient can't make {old}. MRI of the {site} rebooked for {new:%B %d, %Y}.",
    "Scanner service is due on {old}, so the {site} study now takes place on {new:%d %B %Y}. Patient told.",
    "New slot for the {site} scan is {new}, at {his} request. The one on {old} was released.",
    "Moved the {site} MRI to {new:%b %d, %Y} (was {old}).",
)
NOT_MOVED = (
    "Offered {new:%B %d, %Y} for the MRI of the {site}. {He} prefers to keep {old}.",
    "{He} asked about changing the {site} scan to {new:%d %B %Y}, but nothing is free, so {old} stands.",
    "Asked about {new} instead, but that day is full. The {site} study stays on {old}.",
    "Confirmed the {site} MRI for {old}; {he} turned down {new:%b %d, %Y}.",
)
COPIED = (
    "Nurse call about parking and arrival time. Exam copied forward from the visit of {day}: {finding}",
    "Medication list reconciled by phone. The following is carried forward from {day}, and was not re-examined: {finding}",
)
CLERICAL_ADDENDUM = (
    "The name of the referring clinician was misspelt, and has been put right.",
    "Countersigned by the attending radiologist, who agrees with the above.",
)
AT_WORK = (
    "Came off a stepladder this morning while fetching stock for a customer, and was driven here by {his} supervisor.",
    "Slipped on a wet floor halfway through {his} shift, carrying boxes for {his} employer.",
    "Tripped over a pallet in the storeroom an hour after clocking in. {His} manager sent {him} over.",
    "Fell on the stairs of a client's building during a paid delivery round.",
    "Lost {his} footing unloading the firm's van between two jobs, and wants to finish {his} shift.",
    "Was knocked down by a trolley while on duty at {his} place of employment.",
)
OFF_WORK = (
    "Came off a stepladder this morning while hanging {his} own curtains, and needs a note for {his} supervisor.",
    "Slipped on {his} own wet kitchen floor some hours after {his} shift had ended.",
    "Tripped over a pallet while shopping at a garden store on {his} day off. {His} manager has been told.",
    "Fell on the stairs of a friend's building during a holiday from {his} job.",
    "Lost {his} footing unloading the family car after a camping trip, and worries about missing {his} next shift.",
    "Was knocked down by a trolley while buying groceries for {his} household.",
)
INJURIES = {
    "eyebrow": (
        (
            "Landed heavily. A 2 cm laceration of the eyebrow was closed with four sutures.",
            "Sore all over; the split brow took three sutures.",
        ),
        ("{he} had {his} face stitched", "{he} needed stitches above the eye"),
    ),
    "tooth": (
        (
            "Landed heavily. An upper incisor is fractured, and {he} will see a dentist.",
            "Sore all over, with a corner off one incisor.",
        ),
        ("{he} broke a front tooth", "{he} chipped a tooth"),
    ),
    "nose": (
        (
            "Landed heavily. Epistaxis stopped with packing; the nasal bones are cracked but straight.",
            "Sore all over, with an undisplaced nasal fracture.",
        ),
        ("{he} broke {his} nose", "{his} nose got broken"),
    ),
    "palm": (
        (
            "Landed heavily. A shard of glass was taken from the palm, and a tetanus booster given.",
            "Sore all over; glass fragments were removed from one palm.",
        ),
        ("{he} got glass in {his} hand", "{his} hand was cut by glass"),
    ),
}
"""For each, how urgent care records it and how the patient recalls it."""
ONSET = (
    "The {site} has not been right since the day {event}, and was fine before.",
    "Dates the trouble with the {site} from the fall in which {event}.",
    "Still has the {site} pain that started with the tumble when {event}.",
    "It was the accident where {event} that set off the {site}.",
)
IMPLANT = (
    "Had {his} {model} checked at the hospital last week, and its battery is good for years.",
    "The scar over {his} {model} has faded nicely.",
    "Carries a card for airport security since {his} {model} was put in.",
    "Hardly notices the {model} that was implanted two winters ago.",
)
IMPLANT_OF_ANOTHER = (
    "Drove {his} brother to have his {model} checked last week, and sat for hours.",
    "Is looking after a sister who has just had a {model} implanted.",
    "Was once offered a {model}, but turned it down and has managed without.",
    "Read about the {model} implant and asked if {he} would ever need one; unlikely.",
)
IMPLANT_REMOVED = (
    "The implant came out in its entirety two months ago after an infection, and nothing was put in its place.",
    "Has healed well since the surgeons took out {his} device, wires and all, for good.",
)
IMPLANT_KEPT = (
    "There was talk of taking the implant out after an infection two months ago, but antibiotics sufficed.",
    "Has healed well since the surgeons moved {his} device a little deeper.",
)
STAY_ELSEWHERE = (
    "Has {his} wind back after the pneumonia that kept {him} in County General for six nights, until {left:%B %d}.",
    "Appetite has returned since {his} gallbladder attack, for which St. Anne's had {him} on a ward from {admitted:%B %d} to {left:%B %d}.",
    "No more fevers since Mercy Hospital let {him} home on {left:%d %B}, six days after taking {him} in.",
    "Is still paying off six nights at Valley Medical, where {he} was admitted on {admitted:%d %B} with a bleeding ulcer.",
)


class Findings(NamedTuple):
    """Of a study's red flag. `{side}` is right or left."""

    present: tuple[str, ...]
    absent: tuple[str, ...]
    gone: tuple[str, ...]


FINDINGS = {
    LUMBAR.cpt: Findings(
        (
            "Ankle dorsiflexion is 3/5 on the {side}, and the foot slaps when {he} walks.",
            "Cannot heel-walk on the {side}; great toe extension grades 3 of 5.",
            "The {side} quadriceps is clearly weaker than the other, 3+/5, which is new.",
            "On testing there is a partial {side} foot drop.",
        ),
        (
            "Power is 5/5 in both legs. {His} brother had a foot drop with the same problem.",
            "Walks on heels and toes without difficulty; told to call at once should a foot become weak.",
            "{He} says that the leg feels weak, but every muscle group tests at full strength.",
            "No foot drop, and no loss of power in either leg.",
        ),
        (
            "The weakness noted last time has cleared: both legs and feet are 5/5 today.",
            "Leg and foot strength is back to normal on retesting.",
        ),
    ),
    THORACIC.cpt: Findings(
        (
            "Pinprick is not felt below the level of the navel.",
            "There is a band of numbness to light touch around the {side} lower ribs.",
            "Sensory testing finds a level at about T8, with dullness beneath it.",
            "{He} cannot feel cold or pin over the {side} side of the abdomen.",
        ),
        (
            "Touch and pin are felt normally over the whole trunk. {His} mother went numb from the waist with a cord tumor.",
            "No sensory level; warned to report any numbness of the chest or belly.",
            "{He} describes odd tingling, but sensation over the chest and abdomen tests as intact.",
            "Sensation on the trunk is normal, front and back.",
        ),
        (
            "The numb area of the trunk has resolved, and pinprick is normal throughout today.",
            "Feeling over the chest and abdomen has fully returned on retesting.",
        ),
    ),
    CERVICAL.cpt: Findings(
        (
            "The {side} triceps is 3/5, and is easily overcome.",
            "Grip on the {side} measures half that of the other hand, with finger abduction 3 of 5.",
            "Wrist extension gives way on the {side}, 3+/5, and not because of pain.",
            "There is true loss of power in the {side} biceps on testing.",
        ),
        (
            "Power is 5/5 in both arms. {His} father lost the use of a hand with a neck problem.",
            "Grip is strong and equal; advised to return urgently if the arm weakens.",
            "{He} reports dropping things, but all arm and hand muscles test at full strength.",
            "No motor deficit in either upper limb.",
        ),
        (
            "The arm weakness of the last visit is gone, with 5/5 power throughout today.",
            "Strength in both arms and hands has recovered completely.",
        ),
    ),
    KNEE.cpt: Findings(
        (
            "The {side} knee is stuck at 25 degrees of flexion, and will not extend even passively.",
            "A firm mechanical block keeps the {side} knee from straightening.",
            "Extension on the {side} stops 20 degrees short with a springy end feel; it has been jammed so for days.",
            "I cannot get the {side} knee straight: it is locked.",
        ),
        (
            "The {side} knee straightens fully. {His} sister needed surgery for a locked knee.",
            "Full extension on the {side}; told to come in at once if it ever locks.",
            "{He} describes clicking and catching, but the {side} knee moves freely from 0 to 130 degrees.",
            "No locking or block to extension of the {side} knee.",
        ),
        (
            "The {side} knee has freed itself since the last visit, and extends fully today.",
            "The block has gone, and {he} can now get the {side} knee quite straight.",
        ),
    ),
    SHOULDER.cpt: Findings(
        (
            "When I lift the {side} arm and let go, it falls to {his} side.",
            "Drop-arm test is positive on the {side}: {he} cannot keep it raised.",
            "{He} is unable to hold the {side} arm out at shoulder height at all.",
            "The {side} arm collapses from 90 degrees of abduction without any resistance.",
        ),
        (
            "Holds the {side} arm overhead steadily. {His} uncle could not lift an arm after a cuff tear.",
            "Drop-arm test is negative on the {side}; to call if {he} ever can't keep the arm up.",
            "Raising the {side} arm hurts, but {he} keeps it up and lowers it smoothly.",
            "Maintains abduction on the {side} against gravity and resistance.",
        ),
        (
            "Unlike last time, {he} now holds the {side} arm up without trouble.",
            "The {side} arm no longer drops, and stays raised against resistance.",
        ),
    ),
}
