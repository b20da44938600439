"""What the notes say. Wordings alternate between the frozen suite and the training stream."""
# ruff: noqa: E501

NOW_A_CLOT = (
    "Coronaries are clean, so this was no infarct; CT shows a segmental embolus in the lung, and that is now why {he} is on heparin.",
    "ACS has been ruled out. Duplex found a femoral DVT, which becomes the reason for anticoagulation.",
    "Cardiology has signed off: no coronary event. Heparin continues for the clot found in {his} popliteal vein.",
    "The chest pain proved to be a PE rather than the heart, and the drip stays on for that.",
)
NOW_CORONARY = (
    "On review the scan shows no clot and the rhythm is sinus; troponin has risen, so heparin is now for an NSTEMI.",
    "The admitting diagnosis did not hold up. Cardiology calls this unstable angina, and the drip goes on for that alone.",
)
SAME_INDICATION = (
    "Other causes of {his} symptoms, [coronary and embolic|cardiac and pulmonary], were considered; the admitting diagnosis stands.",
    "Differential reviewed on rounds, with no change to the working diagnosis.",
    "{His} [father had a heart attack|sister had a pulmonary embolism] at a young age.",
    "A parent had [an NSTEMI|a DVT] late in life.",
)
REWEIGHED = (
    "The first weight was only what {he} told triage; on the scale {he} is {kg} kg.",
    "Admission weight belonged to another patient. Measured properly, {he} weighs {kg} kg.",
    "Bed scale had not been zeroed on arrival, so that figure is wrong. Correct weight: {kg} kg.",
    "Nobody weighed {him} in the ED, and the number was a guess; it is really {kg} kg.",
)
GAINED = (
    "Up to {kg} kg today after IV fluids.",
    "Now weighs {kg} kg, with some ankle swelling.",
)
INJURY = (
    "Had a [hip replacement|laparoscopic cholecystectomy|hernia repair] on {date}; wound is healing.",
    "Underwent [knee surgery|a bowel resection] at another hospital on {date}.",
    "Small ischemic CVA on {date}, with little deficit left.",
    "Was treated for a [lacunar|cerebellar] infarct of the brain on {date}.",
)
NO_INJURY = (
    "A [knee replacement|cataract operation] was booked for last week but never took place.",
    "{His} spouse had a stroke a few days ago, and {he} is worried.",
    "{His} brother had bypass surgery last week.",
    "Elective surgery that was planned for this month has been put off.",
)
LUPUS = (
    "Outside hematology records: antiphospholipid syndrome, with LA positive on two occasions.",
    "Known to carry a lupus anticoagulant, confirmed by repeat dRVVT last year.",
    "Old workup turned up a persistent lupus inhibitor (lupus anticoagulant).",
    "Thrombophilia testing in the past was positive for lupus anticoagulant, twice.",
)
NO_LUPUS = (
    "Outside hematology records: lupus anticoagulant was tested for and not found.",
    "{His} daughter has a lupus anticoagulant; {his} own screen was negative.",
    "Has discoid lupus of the skin, with a negative antiphospholipid panel.",
    "Thrombophilia testing in the past, lupus anticoagulant included, was all normal.",
)
CONTAMINATED = (
    "Could not get a vein, so the {time} coags were pulled from the line that carries the drip.",
    "The {time} tube came from just above the heparin cannula, on the same side.",
    "Phlebotomy used the infusion arm for the {time} level before I could stop them.",
    "For want of other access, the heparin lumen itself was used for the {time} draw.",
)
NOT_CONTAMINATED = (
    "Hard stick, but the {time} coags were got from the arm opposite the drip.",
    "The {time} tube was a fresh stick on the side without the heparin.",
)
INTERRUPTED = (
    "IV infiltrated at {off}; new line placed and drip back on at {on}, same rate.",
    "Heparin was not running between {off} and {on}, as the bag ran dry and pharmacy was slow.",
    "Pump was left paused from {off} until {on} after a trip to CT.",
    "{He} pulled out the cannula at {off}. Infusion going again since {on}.",
)
INTERRUPTED_UNKNOWN = (
    "Drip was off from {off} for a lost IV. My relief restarted it and did not chart when; day RN is checking the pump log.",
    "Infusion stopped at {off} with a blocked line. I can't say what time it resumed, but the oncoming nurse can.",
)
SAYS_RESUMED = (
    "The pump log shows it back on at {on}, at the ordered rate.",
    "It resumed at {on}, with the rate unchanged.",
)
PUMP_WRONG = (
    "At handoff the pump reads {rate} units/h, which is not what is ordered; its log shows that it has since the last order.",
    "Found that the drip was programmed for {rate} units/h when the present order began, and has stayed there.",
)
PUMP_RIGHT = (
    "At handoff two nurses checked the pump against the order: {rate} units/h.",
    "Pump setting verified as ordered, at {rate} units/h.",
)
DOSE_MISSED = (
    "The {time} anticoagulant is signed for, but {he} never had it: I found it unopened at the bedside.",
    "Correction: I scanned the {time} blood thinner, and then {he} refused it.",
)
DOSE_TAKEN = (
    "{He} questioned the {time} anticoagulant, then had it as charted.",
    "The {time} blood thinner was given after some persuading.",
)
MAJOR_BLEED = (
    "Brought up about [200|300] mL of [bright red|coffee-ground] emesis, positive for blood. HR 112.",
    "Passed a large black, tarry stool and feels faint.",
    "Nose has been pouring for 45 minutes in spite of firm pressure, and has not slowed.",
    "CT for new flank pain shows a fresh hematoma spreading inside the abdomen.",
    "Toilet bowl full of maroon stool and clots just now; pale and dizzy.",
    "Groin puncture keeps soaking through dressings although we have leaned on it for an hour.",
)
MINOR_BLEED = (
    "Brief nosebleed, which stopped after five minutes of pinching.",
    "New bruise on the forearm, soft and not growing.",
    "Vomited once after a meal: food only, no blood. Stool brown.",
    "Slight ooze at the old IV site, dry after a minute's pressure.",
    "Urine faintly pink once, and clear since.",
    "A trace of blood on the toothbrush, nothing more.",
)
UNEVENTFUL = (
    "[Up in the chair|Resting in bed], [no complaints|family at bedside].",
    "[Dozing|Reading] between checks, and [comfortable|in good spirits].",
)
CLUMPED = ("Platelet clumps on smear; count unreliable.", "Count falsely low owing to clumping in the tube.")
NOT_CLUMPED = ("Smear reviewed: no clumps.", "Count confirmed on a smear.")
HIGH_RISK = ("lumbar puncture", "liver biopsy", "kidney biopsy")
LOW_RISK = ("thoracentesis", "paracentesis")
NO_RISK = ("echocardiogram", "midline placement", "CT of the chest")
BOOKED = (
    "{Procedure} is confirmed for {time} on {day}.",
    "Has a slot for {his} {procedure} at {time}, {day}.",
)
MOVED = (
    "Scheduling called: the {procedure} has been moved, and is now at {time} on {day}.",
    "New time for the {procedure}: {time}, {day}.",
)
DONE = (
    "{Procedure} finished at {time} without complication. Heparin per policy.",
    "Uneventful {procedure}, over at {time}. The usual rules apply for anticoagulation.",
)
DONE_ASK = (
    "{Procedure} finished at {time}; it took several passes. Check with me about when heparin goes back on.",
    "A difficult {procedure}, over at {time}. I will set the time for resuming the drip myself, so page me.",
)
SAYS_RESTART = ("The site looks fine. Restart it at {time} on {day}.", "Go back on at {time}, {day}, please.")
TO_ORAL = (
    "No more procedures are planned, so let's come off the drip and onto apixaban now. Heparin service to order, please.",
    "Insurance has approved the tablets. Switch to apixaban as of this note, at the policy's dose.",
)
NOT_YET_ORAL = (
    "Discussed apixaban with {him}. We may switch tomorrow if the scan is clear; stay on the drip for now.",
    "Apixaban is the plan for discharge, but approval is pending, so no change today.",
)
NEW_ANTIPLATELET = (
    "Old records show a coronary stent placed two months ago, so {drug} is resumed as of now.",
    "Vascular surgery wants {drug} added today; it is ordered.",
)
TRANSFERRED = (
    "Moved from {old} to {new} just now, as the bed was needed. Infusion and orders came with {him}.",
    "Arrived on {new} from {old}, pump running, no change in condition.",
)
CORRECTED = ("Corrected report: rerun after an analyzer fault.", "Value amended, as the first was keyed in wrongly.")
SAYS_WEIGHT = (
    "I put {him} on the standing scale just now: {kg} kg, as {he} has been all stay. The {wrong} is a slip.",
    "Checked it myself, and {he} is {kg} kg and was on arrival. Ignore the entry of {wrong}.",
)
ULCER = (
    "Esophagus normal. Small hiatal hernia. A [9|12] mm ulcer crater with a clean base in the duodenal bulb, not bleeding. Biopsies taken for H. pylori.",
    "Z-line regular, fundus unremarkable. On the lesser curve, one [shallow|punched-out] open ulcer with no visible vessel. Duodenum clear.",
    "No varices. Mild antral erythema around a [8|10] mm fibrin-covered ulceration. Second part of the duodenum normal.",
    "Gullet and body of stomach look healthy. Just past the pylorus is an active ulcer, dry at present.",
)
NO_ULCER = (
    "Esophagus normal. Small hiatal hernia. A white scar in the duodenal bulb where an ulcer has fully healed. Biopsies taken for H. pylori.",
    "Z-line regular, fundus unremarkable. Looked for an ulcer on the lesser curve and found only redness. Duodenum clear.",
    "No varices. Mild antral erythema, without erosion or ulceration. Second part of the duodenum normal.",
    "Gullet and body of stomach look healthy. The ulcer once seen past the pylorus has closed over completely.",
)
