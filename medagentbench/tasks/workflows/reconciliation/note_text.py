"""What the notes say. Wordings alternate between the frozen suite and the training stream."""
# ruff: noqa: E501

CLINIC_OPENING = (
    "[Primary care|Chronic disease] follow-up. {He} [feels fairly well|has a list of small concerns|came with {his} daughter].",
    "Scheduled review at the practice; [doing much as before|generally getting by|attends alone].",
)
CLINIC_FILLER = (
    ("[Flu shot|Shingles vaccine] [given|declined].", "Immunizations [brought up to date|discussed]."),
    ("Encouraged a daily walk and less salt.", "Went over diet and exercise once more."),
    ("[Eye exam|Colon screening] is due; referral placed.", "Reminded about the [dentist|podiatrist]."),
    (
        "Blood drawn today. Return in [three|four] months.",
        "Routine labs sent, next visit [in the new season|as booked].",
    ),
)
PHONE_OPENING = (
    "Call returned to patient by [the covering physician|{his} own doctor].",
    "The [family doctor|nurse practitioner] spoke with {him} by telephone.",
)
PHONE_FILLER = (
    ("Went over the recent blood work.", "Answered a question about a bill."),
    ("[Parking permit|Insurance] form signed.", "Transport to the next visit is arranged."),
    ("{He} read the plan back correctly.", "{He} understood and agreed."),
)
MESSAGE_OPENING = (
    "[Hello doctor|Good morning], a quick update from me.",
    "Dear [doctor|team], just keeping you posted.",
)
MESSAGE_FILLER = (
    ("Could my next visit be in the afternoon?", "Please note my new phone number."),
    ("My [knee|back] is about the same.", "I have been [sleeping|eating] all right."),
    ("The grandchildren were here last week.", "We are just back from my sister's."),
)
HISTORY_OPENING = (
    "Bedside interview by pharmacy technician, cut short; only the points below were covered.",
    "Pharmacy spoke briefly with the patient, and did not get through every medicine.",
)
HISTORY_FILLER = (
    ("No inhalers, patches or eye drops.", "Uses nothing injected or inhaled."),
    ("Bottles were left at home.", "Came in without {his} containers."),
    ("Swallows tablets whole.", "Has no trouble opening the caps."),
)

# What a prescriber says.
RAISED = (
    "Not at goal on {drug}, so {he} is to take twice as much at each dose from today.",
    "Too little effect from {drug}: each dose is doubled, starting now.",
    "{drug}: [partial response only|well tolerated but not enough]. Add another {step} to each dose.",
    "Asked {him} to go up on {drug} by {step} a dose, [as there is room|since it is not quite working].",
)
LOWERED = (
    "[Some fatigue|Mild dizziness] that I put down to {drug}; cut each dose by half.",
    "{He} can manage on less {drug}, so every dose is halved from now on.",
    "Doing well enough to step down {drug}: take {step} off each dose.",
    "Trimming {drug} by {step} a dose [to lighten the load|because of queasiness].",
)
ONE_MORE = (
    "{drug} wears off too soon, so {he} will repeat the same dose every afternoon as well.",
    "Added a second daily dose of {drug}, equal to the first.",
)
ONE_FEWER = (
    "{drug}: leave out the last dose of the day from now on, the rest as before.",
    "Told {him} to drop one of the daily doses of {drug} for good, keeping the same amount each time.",
)
UNDONE = (
    "The change made to {drug} at the last visit has not agreed with {him}; go back to what {he} took before it.",
    "Reversed the recent adjustment of {drug}, as {he} felt better the old way.",
)
UNDONE_UNNAMED = (
    "Has felt off since we adjusted {his} {lay} in clinic, so that adjustment is cancelled.",
    "What was done to the {lay} at the visit did not suit, and {he} returns to the earlier regimen.",
)
FOR_A_TIME = (
    "Symptoms have flared: double each dose of {drug} for {days} days from tomorrow, then back to usual.",
    "For the next {days} days only, {he} takes twice the normal amount of {drug} at each dose.",
    "Trial of twice the usual {drug} at every dose, beginning in the morning and ending by itself after {days} days.",
    "Short boost of {drug} to two times the regular dose; it starts tomorrow and lasts {days} days.",
)
STEPWISE = (
    "Titrating {drug}: a week from today add {step} to each dose, and as much again every {days} days, stopping at {most} a dose.",
    "Gave a written schedule for {drug}, which rises by {step} per dose in 7 days and at {days}-day intervals thereafter, to a top of {most} per dose.",
)
IF_ABOVE = (
    "{He} will log {his} {reading} at home for three weeks: if it averages over {limit}, double each dose of {drug}, and if not, carry on.",
    "Agreed that each dose of {drug} goes up twofold only should {his} home {reading} average above {limit} over the next 21 days.",
)
STOPPED = (
    "No longer see a need for {drug}; {he} can come off it today.",
    "{drug} is discontinued, [the benefit being doubtful|after a talk about the risks].",
    "Crossed {drug} off {his} wallet card and told {him} to return what is left to the drugstore.",
    "We agreed that today's {drug} would be the last.",
)
RESUMED = (
    "Worse since coming off {drug}. Restart, at half the former dose and as often as before.",
    "{He} is to go back on {drug}, on the old schedule but with only half as much each time.",
)
SWITCHED = (
    "Insurance no longer covers {drug}, so {new} takes its place.",
    "Changing over from {drug} to {new} on grounds of cost.",
    "Sent in {new}, to be used instead of {drug}.",
    "In place of {drug}, {he} now has a prescription for {new}.",
)
CONSIDERED = (
    "Talked about [doubling|stopping] {drug}, but {he} would rather wait and I agree.",
    "Might [halve|drop] {drug} at a future visit; nothing decided.",
    "If things slip by next year, {drug} would be the one to increase.",
    "{He} asked about giving up {drug}, and was persuaded not to.",
    "A friend urged {him} to take less {drug}. Advised against, and {he} accepts that.",
    "Weighed a higher dose of {drug} and thought better of it.",
)

# What the patient writes.
READINGS = (
    "My weekly averages for {reading} were {values}, and I have done what we agreed for that.",
    "The three weeks of home {reading} came out at {values}, so I followed your instruction accordingly.",
)
I_STOPPED = (
    "I should own up that I gave up the {drug} [two weeks ago|a while back] without asking anyone, and have had none since.",
    "The {drug} was upsetting me, so I decided by myself to quit it.",
    "I read something worrying about the {drug} and threw the bottle out. I feel fine without it.",
    "On my own say-so I have left off the {drug} altogether.",
)
I_WONDER = (
    "My [husband's cousin|neighbor] was taken off {drug}. Should I be? I will keep on with it until I hear.",
    "I nearly quit the {drug} over the price, but found a coupon.",
    "I forgot the {drug} twice on a trip and am back on track.",
    "The {drug} looks different this time, but the druggist says it is the same.",
)

# What is learned in hospital.
NEVER_CHANGED = (
    "Knows that the clinic changed {his} {drug} last time but never acted on it, and has gone on as before.",
    "The new directions for {his} {drug} got lost, so {he} kept to the old ones throughout.",
)
NEVER_SWITCHED = (
    "Never collected the replacement for {drug}, and still takes the old one as before.",
    "{He} did not start what was meant to succeed {drug}, and simply stayed on that.",
)
TAKES_BOTH = (
    "Thought {new} was an addition, and has been taking it on top of {drug} every day.",
    "Did not grasp that {drug} was to end, so {he} uses both it and {new}.",
)
TABLETS = (
    "For {his} {drug} {he} takes {count} at a time from the latest bottle, whatever the label says, at the usual times.",
    "Has settled on {count} of {his} {drug} per dose, out of the most recent fill, on the normal schedule.",
)
GAVE_UP = (
    "Admits {he} has not touched {his} {drug} for weeks, and has told no doctor.",
    "{He} quietly dropped {his} {drug} some time ago, by {his} own choice.",
    "{His} {drug} sits unopened in a drawer: {he} decided by {him}self that {he} can do without.",
    "Says {he} took {him}self off {his} {drug} and feels no different.",
)
MISTAKEN = (
    "Daughter, who fills the pillbox, says {he} was muddled in telling pharmacy about {his} {drug}: it goes in daily exactly as labeled, and {he} takes it.",
    "Son, who hands {him} every dose, corrects the pharmacy interview: {his} {drug} has been taken just as the bottle directs all along.",
)
ELSEWHERE = (
    "{His} {drug} now comes by mail from [the VA|a plan abroad], same dose, and won't show in local fills.",
    "Since the last drugstore fill, {he} has had {his} {drug} from [clinic samples|a charity program], with no gap or change.",
)
IN_DOUBT = (
    "Thinks another doctor may have changed {his} {drug} but can't say how; pharmacist is phoning the family.",
    "Gave two different accounts of {his} {drug}, so it is unverified and has been passed to the pharmacist.",
)
SAYS_TABLETS = (
    "I reached the family about the {drug}: {count} at a time from the latest bottle, at the usual times.",
    "{His} carer confirms {count} of the {drug} per dose from the newest fill, as often as listed.",
)
SAYS_STOPPED = (
    "I reached the family about the {drug}: a specialist ended it last week.",
    "{His} carer confirms that an outside doctor discontinued the {drug} a few days ago.",
)
BOTTLES = (
    "Family brought in the pillbox, which they fill: for weeks {he} has had {count} of {his} {drug} at each dose, from the latest bottle.",
    "{His} carer came by and showed that every dose of {his} {drug} at home is really {count} from the newest fill.",
)
REACTED = (
    "Was once on {stocked}, which [brought {him} out in hives|made {his} lips swell], hence the present choice.",
    "Recalls [a blistering rash|welts all over] years ago that cleared when {stocked} was withdrawn.",
)
DID_NOT_REACT = (
    "{His} [brother|mother] got hives from {stocked}; {he} has never had trouble with it.",
    "Had {stocked} during an earlier stay without any problem, and left it only over price.",
    "A rash once blamed on {stocked} proved to be scabies, and {he} took it afterward uneventfully.",
    "{He} has heard that {stocked} causes rashes, but has not had one.",
)
COPIED = (
    'Carried forward from the old clinic list, not verified: "{regimen}."',
    'Pasted from a prior summary without checking: "{regimen}."',
)
OWN_DOSE = (
    "Found that {he} had {his} own {drug} in a coat pocket and swallowed the usual dose at {time}; rest locked away.",
    "At {time} {he} took a regular dose of {his} {drug} from a private supply, since removed.",
)
NO_OWN_DOSE = (
    "Was about to take {his} own {drug} from a coat pocket at {time}; stopped {him} in time and locked it away.",
    "At {time} {he} asked for {his} {drug}, and was told that it had not been ordered yet.",
)
OVERLOADED = (
    "JVP up at the angle of the jaw.",
    "Jugular veins stand out even sitting upright.",
    "A thumb leaves a deep dent in both shins.",
    "Both legs are swollen to the knee and hold a fingerprint.",
)
NOT_OVERLOADED = (
    "Neck veins flat, and the ankles are slim with no pitting.",
    "No jugular distension, and pressing on the shins leaves no mark.",
    "Legs swell at times by {his} account, but there is no edema now and JVP is low.",
    "Looks dry at present, with collapsed neck veins and no leg swelling.",
)
HEMOLYZED = ("Specimen hemolyzed.", "Hemolysis present.")
WITH_CONTRAST = (
    "Images acquired after [80|100] mL of iohexol (iodinated) through a forearm cannula.",
    "Scanned following a power injection of iodine-based contrast into the arm.",
    "Requested unenhanced, but the radiologist added a series with IV iodinated contrast.",
    "A plain run was inconclusive, so it was repeated with intravenous iodine dye.",
)
WITHOUT_CONTRAST = (
    "Requested with IV iodinated contrast, but the cannula failed before any was injected, so images are unenhanced.",
    "Intravenous iodine dye was planned and then omitted, as the patient declined it.",
    "Dilute iodinated contrast by mouth only.",
    "No injection was made; a contrast study could follow if needed.",
)
FINDINGS = ("No abscess or drainable collection.", "Inflammatory change only, with nothing to drain.")
NEW_ANTIBIOTIC = (
    "Antibiotic changed on the advice of infectious diseases; see orders.",
    "Cultures reviewed, and the antibiotic order revised to suit.",
)
UNEVENTFUL = (
    "[Ate most of lunch|Sat out in the chair] and [had a visitor|is resting now].",
    "A quiet day so far, with [a short walk|a nap] and no complaints.",
)
WRONG_CHART = (
    "This call was with another patient of the same surname, and was filed here by mistake.",
    "The practice reports that none of this concerns {him}: it belongs to someone else's record.",
)
RIGHT_CHART = (
    "Queried as possibly about another patient of the same surname; checked, and it is {his} own.",
    "The practice confirms that all of this concerns {him}, though the time of the call was mistyped.",
)
WRONG_SAMPLE = ("Another patient's sample.", "Tube was mislabeled.")
WRONG_WEIGHT = ("The bed scale had not been zeroed.", "Mistyped at entry.")
