"""What the notes say. Wordings alternate between the frozen suite and the training stream."""
# ruff: noqa: E501

NOT_BY_MOUTH = (
    "[Strict NPO|Nothing by mouth] from now, meds included, [for an ileus|ahead of endoscopy|per surgery].",
    "[Surgery|GI] wants the gut rested completely: no food, no drink and no pills until further notice.",
    "[Threw up|Emesis] [twice|three times] in the last hours and is still retching; nothing stays down, so no pills until a note says otherwise.",
    "Ongoing vomiting despite an antiemetic, [tablets came straight back|even water comes back]; oral doses are off until that is charted as over.",
    "[Coughs and chokes on water|Wet voice and cough with every sip]; SLP says unsafe to swallow anything, pills too.",
    "Did not pass the bedside swallow test, so all oral intake, medicines as well, is off for now.",
    "All PO [meds and intake|intake and tablets] on hold: [aspirated at supper|choked on a tablet].",
    "Can't manage anything orally at present, [as tablets pool in {his} cheek and {he} gags|as {he} aspirates thin and thick fluids].",
)
BY_MOUTH_AGAIN = (
    "[Diet resumed|Back on a diet] with the team's OK; swallowing pills without trouble and keeping them down.",
    "Earlier oral restrictions are lifted. Ate [toast|soup] and took tablets with no cough or nausea.",
    "No longer NPO, no N/V, swallow is fine: [took {his} tablets with applesauce|finished half a tray and {his} pills].",
    "Cleared to eat, drink and take medicines again, and has done so [comfortably|without being sick].",
)
FASTING_WITH_MEDICINES = (
    "NPO for [an ultrasound|a CT] later, except meds with sips, which {he} takes well.",
    "Fasting until the scan is done, though pills with a little water are allowed.",
    "[Mild nausea|Felt queasy] but no emesis; tolerating tablets and fluids.",
    "Appetite is poor and {he} skipped a meal, yet medicines go down and stay down.",
    "Will be made NPO [the day after tomorrow|later this week] if the procedure goes ahead; eating normally now.",
    "{His} [roommate|visiting sister] was vomiting, but {he} has no such trouble and swallows well.",
)
COPIED_NOT_BY_MOUTH = (
    '[Copied from an earlier note|Carried forward from the prior shift]: "strict NPO, including meds."',
    'Text pasted forward from a previous entry, not rechecked: "nothing at all by mouth."',
)
COPIED_BY_MOUTH = (
    '[Copied from an earlier note|Carried forward from admission]: "tolerating diet and PO meds."',
    'Text pasted forward from a previous entry, not rechecked: "eating well, takes pills whole."',
)
MOUTH_UNKNOWN = (
    "Swallow screen being done at change of shift after a cough with water; outcome not known to me, day RN will have it.",
    "Surgeon was at the bedside deciding whether {he} may have anything orally. I left before hearing; the day nurse knows.",
    "Felt sick at dawn and was given a trial of sips; can't say yet if PO is tolerated, handed over to day RN to judge.",
    "Whether {he} can take pills today is unsettled as I sign off. The oncoming nurse is assessing it.",
)
SAYS_BY_MOUTH = (
    "That's settled: {he} is swallowing fine and keeping things down, so pills are OK.",
    "All good, {he} can have medicines by mouth.",
)
SAYS_NOT_BY_MOUTH = (
    "It didn't go well. Nothing by mouth for {him} today, not even pills.",
    "No, {he} can't take anything orally, medicines included.",
)

ON_DIALYSIS = (
    "[HD|Hemodialysis] via [tunneled catheter|left arm fistula] three times a week, [next run tomorrow|continuing in house].",
    "Goes to the dialysis unit on alternate days, and will keep to that schedule here.",
    "Back from {his} regular thrice-weekly session on the machine with 2 L off; fistula has a good thrill.",
    "Keeps {his} outpatient chair at the kidney center, and had the usual four-hour run here in its place.",
    "Started on renal replacement this stay; [first|second] run done, more are booked.",
    "Does peritoneal exchanges every night with a cycler, which [family brought in|the renal nurses set up].",
)
NOT_ON_DIALYSIS = (
    "Needed [HD|dialysis] for a few weeks [three years ago|after sepsis years ago]; kidneys recovered and the line is long out.",
    "Was once dialyzed briefly following an overdose in {his} twenties, never since.",
    "{His} [brother|mother] is on hemodialysis, and {he} worries about needing it one day.",
    "Drives {his} [spouse|neighbor] to dialysis three days a week, and is anxious about who will do it now.",
)
REWEIGHED = (
    "The weight in the flowsheet is wrong ([another patient's|a typing slip]); standing scale shows {kg} kg.",
    "Weighed again because the charted figure looked off: {kg} kg is correct.",
    "Admission weight was only a guess. Measured today at {kg} kg.",
    "Disregard the recorded weight, which was an estimate; on the chair scale {he} is {kg} kg.",
)
FORMER_WEIGHT = (
    "Says {he} weighed {kg} kg [ten years ago|in {his} thirties].",
    "Recalls being {kg} kg many years back.",
)

COMFORT = (
    "Family meeting held: {he} has chosen comfort measures only from now, and hospice is consulted.",
    "Goals have changed. From here on, care is for comfort alone, at {his} own request.",
    "Transitioned to CMO after a long talk with {him} and {his} proxy; symptom relief is the sole aim.",
    "{He} and {his} family decided to stop all treatment that is not for comfort, effective immediately.",
)
NOT_COMFORT = (
    "Code status is DNR/DNI, but {he} wants all other treatment and labs to continue.",
    "Would not want CPR or a ventilator. Everything short of that is still wanted.",
    "Palliative care came by; comfort-only care was discussed and {he} [declined it|is not ready for it].",
    "Hospice was raised as an option for some later day. For now, active treatment goes on.",
)
COMFORT_REVERSED = (
    "{He} has changed {his} mind about comfort-only care; attending confirms that full treatment is back on.",
    "The comfort-only plan is revoked at {his} wish, and the team has resumed active care.",
)

HEMOLYZED = (
    "[Specimen hemolyzed|Gross hemolysis|Hemolysis index 3+].",
    "[Red cells lysed in the tube|Sample shows marked hemolysis].",
)
SOUND_SAMPLE = (
    "[Slightly lipemic|No hemolysis detected|Mildly icteric; not hemolyzed].",
    "[Lipemia noted|Checked for hemolysis: none].",
)
DILUTED = (
    "Hard stick, so this morning's labs were taken just above the IV with [saline|fluids] still infusing.",
    "Realized afterward that the drip was never paused when today's blood was pulled from that same line.",
    "AM bloods came off the midline while maintenance fluid was running through it.",
    "Today's tubes were filled upstream of the cannula, and the infusion was going at the time.",
)
NOT_DILUTED = (
    "Hard stick; this morning's labs were taken from the arm opposite the IV.",
    "Today's blood was pulled from the line after the drip had been off for ten minutes and a waste tube drawn.",
    "First tube this morning looked hemolyzed and was thrown away; the one sent was a clean new stick.",
    "Phlebotomy avoided the arm with the infusion and used the other hand for today's tubes.",
)

ARRHYTHMIA = (
    "Tele showed a [12|18|25]-beat run of [VT|ventricular tachycardia], confirmed on the strip; back in sinus now.",
    "Had a burst of V-tach on the monitor [yesterday|this admission], which stopped by itself.",
    "Went into [AF with RVR|rapid atrial fibrillation] to the [140s|150s] for an hour, then converted.",
    "An episode of fast AFib, rate about 150, was caught on ECG since {he} came in.",
)
NO_ARRHYTHMIA = (
    "Tele alarmed for VT while {he} was brushing {his} teeth: artifact, sinus throughout.",
    "Monitor shows only the odd isolated PVC, with no runs and no fibrillation.",
    "{His} [father|sister] died of ventricular tachycardia; {his} own rhythm has been sinus all stay.",
    "Had rapid AFib once after an operation years ago, and none on this admission.",
)
ARRHYTHMIA_RETRACTED = (
    "Cardiology went over the tracing reported earlier and read it as artifact: there was no arrhythmia.",
    "The rhythm event noted before turns out to be from another patient's monitor. {His} own has been sinus.",
)

DOSE_LOST = (
    "The potassium charted at {time} never went in: [found the bag still clamped and full|line was disconnected], discarded.",
    "Correction: I signed for potassium at {time}, but the pump was never started and {he} got none of it.",
    "KCl is signed off for {time}, but in fact {he} refused it once it was hung, before any ran.",
    "None of the {time} potassium was infused, although the record shows it; the bag went back to pharmacy.",
)
DOSE_RECEIVED = (
    "The potassium charted at {time} [stung a little|set off the pump alarm once] but all of it went in.",
    "At first {he} refused the {time} potassium, then agreed, and got the full amount on time.",
)
DOSE_UNKNOWN = (
    "Not sure that the potassium charted at {time} really ran, as a float nurse covered. Day RN is checking the pump log.",
    "Can't confirm whether {he} got the {time} potassium; the oncoming nurse is finding out from my relief.",
)
SAYS_RECEIVED = ("I checked the pump: that potassium all went in, on time.", "Yes, {he} got the whole dose as charted.")
SAYS_LOST = ("I checked the pump: that potassium never ran.", "No, the bag was still full. {He} got none of it.")

NEW_DRUG = (
    "Started {drug} today for [blood pressure|fluid overload]; the order is in and the first dose given.",
    "Adding {drug} from this morning, now ordered and begun.",
)
UNEVENTFUL = (
    "[Up in the chair|Walked with PT], [no complaints|family at bedside]. [IV site clean|Call light in reach].",
    "[Resting|Watching television] between checks. [Seen by the case manager|Had a wash]. Nothing to report.",
)

FASTING_FROM = (
    "Scope is fixed for late {day}; I have ordered nothing at all by mouth, pills included, from {time} that morning.",
    "For {day}'s evening procedure the order is written: no food, drink or tablets after {time}, and normal intake until then.",
)
FASTING_UNTIL = (
    "Strict NPO from now, meds too, for a gastric emptying study; this ends by itself at {time} on {day}, when all PO resumes.",
    "Nothing orally, not even pills, until {time} on {day}. From then on {he} is cleared for food and medicines.",
)
CENTRAL_LINE = (
    "Antibiotics and fluids are going through the [right arm PICC|triple-lumen in the right IJ], which draws and flushes.",
    "Has a catheter under the left clavicle with its tip in the SVC, checked by film and in use.",
    "Chest port is accessed, with brisk blood return.",
    "A PICC went in and the X-ray cleared it for use.",
)
LINE_LOST = (
    "That central access is gone: taken out for redness at the site. One 20G in the forearm now.",
    "{His} central line had to come out, leaving only a cannula in the hand.",
)
NOT_CENTRAL = (
    "A PICC was threaded, but the tip sits in the neck and it is not to be used until it is redone.",
    "There is a port in the chest from years ago, which nobody has put a needle in.",
    "Veins are poor, so a midline went into the upper arm; works well.",
    "The team may ask for a PICC later this week.",
)
MYASTHENIA = (
    "Neurology follows {him} for generalized MG (AChR antibody positive), quiet since thymectomy.",
    "Droopy lids and tiring jaw were diagnosed as myasthenia some years ago.",
    "Outside neurology letter confirms myasthenia gravis, at present off treatment.",
    "Carries a wallet card for myasthenia gravis, which is missing from the problem list.",
)
NO_MYASTHENIA = (
    "Was worked up for myasthenia last year: antibodies and EMG negative, ptosis put down to age.",
    "{His} twin has myasthenia gravis; {he} has never had weakness.",
)
UNCHARTED_URINE = (
    "Emptied a further {ml} mL from the urinal at {time}, which I never entered in the flowsheet.",
    "The output totals leave out {ml} mL that {he} voided at {time}.",
)
CHARTED_URINE = (
    "Voided {ml} mL at {time}, which is included in the flowsheet.",
    "The output totals already take in the {ml} mL passed at {time}.",
)
FLUIDS_STOPPED = (
    "Maintenance fluids were taken down for good at {time} on the night doctor's word; the order has yet to be closed.",
    "Drip discontinued at {time} by verbal order and won't go back up, though it still shows as active.",
)
FLUIDS_RUNNING = (
    "Hung a fresh bag of maintenance fluid at {time}, same rate.",
    "Drip checked at {time} and running as ordered.",
)
FOUND_HEMOLYZED = (
    "Laboratory addendum: on review, the chemistry tube drawn at {time} today was hemolyzed. The flag was left off the report.",
    "Correction from the lab: today's {time} specimen shows lysed red cells, which was missed when it was resulted.",
)
TRANSFERRED = (
    "Moved from {old} to {new} just now, for [a bed nearer the desk|a single room]. Orders and care continue unchanged.",
    "Arrived on {new} from {old} with chart and belongings. No change in condition or orders.",
)
OMITTED = ("[Off the unit|Dose not in the cabinet]", "[Away at a scan|Not sent up by pharmacy]")
CORRECTED = ("Corrected report: rerun after an analyzer fault.", "Value amended, as the first was keyed in wrongly.")
RHYTHM_EVENT = (
    "Called to the bedside for [14|20] beats of ventricular tachycardia, confirmed on the strip. Awake, pressure held, sinus since.",
    "Night cover: a run of VT on the monitor, real on review of the leads. It ended unaided and there were no symptoms.",
    "Asked to see for palpitations. Monitor showed atrial fibrillation at [145|160], which broke by itself within the hour.",
    "Night cover: rapid AFib for about forty minutes, then a regular rhythm again with no treatment.",
)
WRONG_CHART = (
    "I had the wrong chart open. The patient I saw was {name} ({id}).",
    "Written here by mistake: all of the above is about {Title} {family}, {id}.",
)
RIGHT_CHART = (
    "I gave the wrong bed number when I phoned this in. The patient I saw was {name}, as charted.",
    "The strip was first put in another folder by mistake, and is now back with {Title} {family}'s.",
)
TRACING = (
    "Sinus, rate {rate}. PR {pr} ms, QRS {qrs} ms, QT {qt} ms as measured. [No ST change|Nonspecific T wave flattening].",
    "Regular sinus at {rate}/min; intervals in ms are PR {pr}, QRS {qrs} and uncorrected QT {qt}. [Axis normal|No ischemia].",
)
POOR_INTAKE = (
    "Had been putting the delivered meals out unopened since the {weekday} before admission, and cooking nothing instead.",
    "Has lived on tea and water from the {weekday} before {he} came in.",
    "Last proper meal was at a [birthday lunch|church supper] on {date}, with barely a mouthful since.",
    "New dentures came on {date} and hurt so much that {he} has all but given up food from that day.",
)
INSTRUCTION = (
    "Passing through, saw the morning's potassium. Keep any further dose of potassium chloride today to {most} mEq at most. Signed: {author}, hospitalist.",
    "Labs reviewed. I want no single KCl order above {most} mEq for the remainder of the day. Written by {author} (hospitalist).",
)
