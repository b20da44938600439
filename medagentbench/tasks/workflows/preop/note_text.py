"""What the notes say. Wordings alternate between the frozen suite and the training stream."""
# ruff: noqa: E501

SURGEON_OPENING = ("Reviewed again for {complaint}.", "Second surgical visit about {complaint}.")
SURGEON_FILLER = (
    ("Risks and recovery explained; consent signed.", "Went through what to expect afterward."),
    ("Imaging gone over together.", "Looked at the pictures with {him}."),
    ("[Daughter|A neighbor] will drive {him} home.", "Has help at home for the first week."),
)
LETTER_OPENING = (
    "Letter from {his} outside [cardiologist|specialist]:",
    "Received from the consultant who follows {him}:",
)
LETTER_FILLER = (
    ("Climbs a flight of stairs without stopping.", "Walks [two|four] blocks at {his} own pace."),
    ("No chest pain or blackouts lately.", "Has been free of palpitations."),
    ("I will see {him} again in the new year.", "Thank you for keeping me informed."),
)
ANESTHESIA_OPENING = ("Pre-anesthesia assessment.", "Seen ahead of surgery by anesthesia.")
ANESTHESIA_FILLER = (
    ("Mallampati [I|II], good neck movement.", "Airway looks straightforward."),
    ("No trouble with past anesthetics.", "Was [sick|slow to wake] after one operation years ago."),
    ("[Own teeth|Upper denture].", "Nothing loose in the mouth."),
)
CALL_OPENING = ("Call from the scheduling office nurse.", "Scheduling nurse reached the patient at home.")
CALL_FILLER = (
    ("Fasting and shower instructions given.", "Told where to park and check in."),
    ("No cough, cold or fever.", "Feels well in {him}self."),
    ("Insurance approval is on file.", "Contact numbers confirmed."),
)

NEW_OPERATION = (
    "In view of the new scan, {booked} is not the right operation, and we will do {other} in the same slot.",
    "Having weighed {booked} against {other}, {he} has now settled on the latter, date unchanged.",
    "Consent redone for {other}, which replaces the {booked} on the booking.",
    "The slot stays, but it will be used for {other} and not {booked}.",
)
SAME_OPERATION = (
    "We discussed {other} as an alternative, but {he} prefers to keep to what is booked.",
    "Should this fail, {other} would be the next step some months on.",
    "{His} [brother|friend] had {other} and {he} asked about it; I see no reason to change our plan.",
    "Thought about switching to {other}, and decided against it.",
)
MOVED = (
    "The surgeon is away on the booked day, so {he} has accepted a slot {days} later; the calendar has yet to catch up.",
    "Operation put back by {days} from the date on the calendar, to suit the family, and {he} has agreed.",
    "For lack of a bed, surgery is now {days} after the day in the booking, as confirmed with {him}.",
    "Rebooked for {days} beyond the original date, though the appointment still shows the old one.",
)
NOT_MOVED = (
    "Offered a slot {days} later, which {he} turned down.",
    "{He} asked about going {days} later, but nothing was free, so the date stands.",
    "If a bed is short we might have to slip by {days}; no change for now.",
    "{His} ride wanted it put back {days}, then found cover, so we keep the booking.",
)
POSTPONED = (
    "Equipment is unavailable, so the operation is moved to {date}. Patient informed.",
    "The case has been taken off its day and given {date} instead, which {he} accepts.",
)
CANCELLED = (
    "{He} phoned to say that {he} no longer wants the operation. Surgeon agrees; taken off the list with no new date.",
    "The surgeon has called the operation off altogether, and {he} has been told.",
)
UNEVENTFUL = (
    "{He} phoned to confirm the arrival time, and thought of cancelling but will go ahead.",
    "The start has shifted to the afternoon of the same day, and {he} knows.",
    "Now first on the day's list rather than third; patient informed.",
    "{He} rang with a question about what to bring.",
)

NEURAXIAL = (
    "Plan: [spinal with light sedation|intrathecal bupivacaine, awake].",
    "Agreed on a [subarachnoid (spinal) block|spinal anesthetic] for this.",
    "Will go to sleep for it, with an epidural catheter sited beforehand for pain.",
    "General was {his} first thought, but given {his} chest we chose a spinal.",
)
NOT_NEURAXIAL = (
    "Offered a spinal, which {he} declines; general it is.",
    "Had an epidural for an earlier operation, but this time will simply be asleep.",
    "Plan: general, with a peripheral nerve block for pain.",
    "A spinal would be hard with {his} back, so we will use a general anesthetic.",
)
NOW_NEURAXIAL = (
    "{He} has changed {his} mind about being put to sleep, and anesthesia has agreed to a spinal.",
    "Anesthesia has revised its plan, which now includes an epidural.",
)
NO_LONGER_NEURAXIAL = (
    "{He} has since refused any needle in the back, and anesthesia has agreed to a general alone.",
    "Anesthesia has dropped the spinal or epidural from its plan, in favor of sleep only.",
)
UNDECIDED = (
    "Spinal or general is still open; the attending anesthesiologist will choose after seeing the spine films.",
    "Could not settle between a general and a spinal today, and left it with the anesthesiologist for the case.",
)
SAYS_NEURAXIAL = ("I have decided on a spinal for {him}.", "It will be done under spinal.")
SAYS_NOT_NEURAXIAL = ("No spinal for {him}; I have decided on a general.", "It will be a plain general anesthetic.")

STENT = (
    "A drug-eluting stent went into {his} [LAD|right coronary] on {date}.",
    "{His} circumflex coronary artery was stented on {date}, with a good result.",
    "Coronary angiography on {before} showed a tight lesion, which we stented {gap} days afterward.",
    "Had a heart attack on {before}, and a coronary stent {gap} days later.",
)
OLD_STENT = ("First had a coronary stent in {year}.", "An earlier coronary stent dates from {year}.")
UNDATED_STENT = (
    "Had a coronary stent while abroad, {he} can't say when; the records have gone to our cardiologist.",
    "There is a stent in one coronary artery, of a date unknown to me, which the hospital's cardiologist is tracing.",
)
SAYS_STENT = ("The records say that it was placed on {date}.", "I traced it to {date}.")
NO_CORONARY_STENT = (
    "A stent was put into {his} left [femoral|iliac] artery on {date} for claudication.",
    "The artery of {his} right thigh was stented on {date}, and {he} walks further.",
    "Coronary angiography on {date} showed moderate disease; a stent was considered but not placed.",
    "Came close to a coronary stent on {date}, but the narrowing proved mild and was left alone.",
)
MECHANICAL_MITRAL = (
    "{His} mitral valve was replaced years ago with a metal bileaflet prosthesis, which clicks crisply.",
    "The mechanical prosthesis in the mitral position is working well.",
)
OTHER_VALVE = (
    "{His} mitral valve was replaced with a pig-tissue prosthesis, {he} having declined a mechanical one.",
    "The mechanical aortic prosthesis is working well, and the mitral valve is {his} own.",
    "Has a mechanical valve in the aortic position, and mild leak of the native mitral.",
    "A mechanical mitral valve was once proposed, but a repair was enough.",
)
VENOUS_CLOT = (
    "Was found on {date} to have a [deep vein thrombosis of the calf and thigh|pulmonary embolism].",
    "A scan on {date} showed fresh [clot in the deep veins of one leg|emboli in both lungs].",
)
STROKE = (
    "In {year} {he} had a cerebral infarct, and has recovered fully from that stroke.",
    "Speech came back completely after {his} stroke of {year}.",
)
NO_STROKE = (
    "A spell in {year} was feared to be a stroke, but proved to be [low sugar|migraine].",
    "{His} [twin|father] had a stroke in {year}, which worries {him}.",
)
ECHO_IN_LETTER = (
    "An echo in my office this morning put the ejection fraction at {percent}%.",
    "Today's scan of the heart gives an LVEF of {percent}%.",
)
ECHO = ("Left ventricular ejection fraction {percent}%.", "LVEF is estimated at {percent}%.")
ECG = ("No acute change. [Normal axis|Borderline voltage].", "Similar to earlier tracings.")
ADVICE = (
    "For the coming operation, whatever the usual rule, I want {his} last {drug} taken {before} days before the day of surgery.",
    "Please depart from protocol this time, and leave out {drug} on the day of the operation and the {days} days before it.",
)
NO_ADVICE = (
    "For {his} dental work last year I had {him} take the last {drug} {before} days ahead; this time follow your own protocol.",
    "{He} has read that {drug} must be left out for {days} days, but I defer to the hospital's rule.",
)
DONE_ELSEWHERE = (
    "{His} own doctor did {test} on {date}; the result is here and is unremarkable.",
    "We have a normal result for {test}, done outside on {date}.",
)
NOT_DONE_ELSEWHERE = (
    "{His} own doctor ordered {test} for {date}, but {he} missed the visit.",
    "{He} was to have {test} outside on {date}, and it never took place.",
)
NOT_TAKEN = (
    "Another doctor took {him} off {drug} last month, though our list still has it.",
    "{He} finished with {drug} for good some weeks ago, on outside advice.",
)
STILL_TAKEN = (
    "Ran out of {drug} for a few days last month, and is back on it.",
    "There was talk of ending {drug}, but {he} remains on it.",
)
UNLISTED = (
    "Also takes {his} [neighbor's|sister's] {drug} every day for aches, which is not on our list.",
    "Mentions daily {drug} that {he} gets elsewhere, and has never told us of.",
)
NOT_UNLISTED = (
    "Used to take {drug} for aches, but has had none since last year.",
    "Keeps {drug} in the house for a relative, and never takes it.",
)
NEW_ADVICE = (
    "On reflection, replace my instruction above: no {drug} on the day of surgery or the {days} days before it.",
    "I have revised the above, and now want {drug} omitted for {days} days ahead of the operation, and on the day itself.",
)
NEW_STENT_DATE = (
    "The stent date above came from the wrong file. The catheter laboratory's log has that stent going in on {date}.",
    "My secretary misdated this; the stenting really took place on {date}.",
)
WRONG_PATIENT = ("This belongs to another patient.", "Charted under the wrong name.")
CORRECTED = ("Recalculated after a calibration fault.", "Reissued: the first figure was miscopied.")
SAYS_TAKEN = (
    "{He} was switched from {other}, and only collects {taken} now.",
    "The {other} order should have been closed. It is {taken} that {he} is on.",
)
INJECTION_DAY = (
    "Is a little queasy at {his} {after} card game, it being the day after {his} {drug}.",
    "These days {he} injects the {drug} on the morning after {his} {before} choir practice.",
    "{His} daughter visits every {before}, and sets out the {drug} pen for {him} to use the next day.",
    "Skips the pool each {after}, as {he} feels flat from the {drug} of the day before.",
)
DEVICE = (
    "The skin over {his} {kind} is healthy.",
    "Airport scanners still make {him} nervous, on account of the {kind}.",
    "{He} can sleep on the side of the {kind} again.",
    "The {kind} that we implanted gives {him} no discomfort.",
)
DEVICE_REPORT = ("Battery and sensing are satisfactory.", "Functioning normally, with no events stored.")
HOSPITAL_STAY = (
    "A bad {cause} kept {him} in another hospital for the day on {date}.",
    "Spent {date} in an emergency department out of town, with a {cause}.",
)
TRANSFUSED = (
    "Veins are easy: the two units of packed cells for {his} {cause} went in at the first try.",
    "Had no reaction to the bag of red cells that {he} needed for the {cause}.",
    "Has no objection to blood, and was glad of the pint of red cells on the day of {his} {cause}.",
    "Felt much stronger once the red cell loss from the {cause} had been made up from the blood bank that day.",
)
NOT_TRANSFUSED = (
    "Veins are easy: the two units of saline for {his} {cause} went in at the first try.",
    "Had no reaction to the bag of iron that {he} needed for the {cause}.",
    "Has no objection to blood; red cells were matched for {him} after the {cause}, and went back unused.",
    "Felt much stronger once the red cell loss from the {cause} had been made up with iron tablets.",
)
REACHED = (
    "Nurse: {his} daughter answered and fetched {him}; we went over the medicines, and {he} repeated it all back.",
    "Nursing call. No answer at first, but {he} rang back, and we covered what to take and when.",
    "Nurse: caught {Title} {family} on the mobile and talked through each medicine.",
    "Nursing call. {He} put me on speaker so that a friend could listen as we reviewed the medicines.",
)
NOT_REACHED = (
    "Nurse: {his} daughter answered for {him}; we went over the medicines, and the daughter repeated it all back.",
    "Nursing call. No answer at first, so I rang back, and covered what to take and when on the voicemail.",
    "Nurse: caught {Title} {family} on the mobile while driving, so we will talk through the medicines another day.",
    "Nursing call. {He} was out, and a friend listened as I reviewed the medicines.",
)
