# ruff: noqa: E501
"""What prescribers, nurses and patients write. `{drug}` is a name or a brand, and `{old}` and `{new}` are doses."""

CHANGED = (
    "Changing {drug} from {old} to {new}, same frequency; {he} will use up what {he} has at home.",
    "From today each dose of {drug} is {new}. No new script written, as {he} has tablets left.",
    "Agreed to take {drug} as {new} from now on, at the usual times, in place of {old}.",
    "{old} of {drug} isn't right for {him}, so I've told {him} to make it {new} a dose.",
    "Dose adjusted: {drug} {new} (was {old}), schedule as before.",
)
CHANGED_BY = (
    "Told {him} to make each dose of {drug} {change} it has been until today, on the same schedule.",
    "From now on {he} is to take {drug} at {change} {he} took before, at the usual times.",
)
NOT_CHANGED = (
    "May move {drug} to {new} at the next visit; staying at {old} for now.",
    "Talked about {new} of {drug}, but {he} is doing well on {old} and we left it.",
    "{His} sister takes {new} of {drug} and {he} asked about that. No change to {his} own.",
    "If things drift, {drug} {new} would be the next step. Not yet.",
    "Continue {drug} {old}; a change to {new} was considered and decided against.",
)
CHANGED_AGAIN = (
    "Rang {Title} {family} to see how the new dose suits. It doesn't: {drug} is to be {new} from tonight. {prescriber}",
    "Following {his} call I have revised {drug} once more, to {new} each time. {prescriber}",
    "Second thoughts on {drug}. Told {him} by phone to take {new} a dose. {prescriber}",
)
CHANGED_AGAIN_BY = (
    "Rang {Title} {family} about {drug}. Each dose is now to be {change} I set at the last visit. {prescriber}",
)
CHANGED_TODAY = (
    "Have just spoken to {Title} {family}. I want {drug} at {new} a dose from today, whatever was sent earlier. {prescriber}",
    "Seen as a walk-in after lunch. Changing {drug} to {new}, same frequency. {prescriber}",
)
ENDED_TODAY = (
    "{Title} {family} rang with a rash and swollen lips. {He} is to take no more {drug}, now or later. {prescriber}",
    "Walk-in today, with side effects that I put down to {drug}. It is discontinued. {prescriber}",
)
UNCHANGED_TODAY = (
    "{Title} {family} rang with a mild headache, asking whether to stop {drug}. No need; carry on as before. {prescriber}",
    "Walk-in today. We went over {drug} and might alter it next month, but not today. {prescriber}",
)
RETRACTED = (
    "The outside {analyte} result that was scanned in recently belongs to another person of the same name. Disregard it.",
    "Correction from the sender: the {analyte} that they reported to us was from a mislabelled tube, and is withdrawn.",
)
CONFIRMED = (
    "Checked whether the outside {analyte} result might be a namesake's. The birth date matches, and it is {his} own.",
    "Correction from the sender: our clinic's address on their {analyte} report was misspelt. The result itself stands.",
)
COPIED = (
    "Appointment reminder given. Medicines copied forward from an earlier note: {drug} {old}.",
    "Insurance details updated. Carried forward, not verified: continues {drug} {old}.",
)
DISCONTINUED = (
    "We are done with {drug}, given the side effects; told {him} to take no more.",
    "Came off {drug} today on my advice, and it is not to be restarted.",
    "{drug} is no longer needed, and I have ended it.",
    "D/c {drug}. The pharmacy may still send automatic requests.",
)
NOT_DISCONTINUED = (
    "Wondered about stopping {drug}, but the benefit is clear and {he} will carry on.",
    "Paused {drug} for three days during a stomach bug, and is back on it.",
    "{His} spouse was taken off {drug}; reassured that {he} should keep taking it.",
    "Would stop {drug} if side effects appeared. There are none.",
)
OUTSIDE_RESULT = (
    "Fax from [Quarry Road Lab|the county hospital]: {analyte} {value} {unit}, collected {day:%b %d, %Y}.",
    "Work physical, forwarded by {his} employer's clinic. Blood taken {day}; the {analyte} was {value} {unit}.",
    "Urgent care summary for a sprained ankle. Incidental labs of {day:%d %B %Y} include {analyte} of {value} {unit}.",
)
NO_OUTSIDE_RESULT = (
    "Fax from [Quarry Road Lab|the county hospital]: {analyte} was requested on {day:%b %d, %Y}, but no sample was received.",
    "{He} says that {his} {analyte} was checked elsewhere around {day:%B %Y} and was fine. No report has come.",
    "Work physical of {day}, forwarded by {his} employer's clinic: vision, hearing and a urine dip. {analyte} not done.",
)
STILL_TAKING = (
    "Remains on {drug} from the specialist, and takes it faithfully.",
    "The specialist thought of ending {drug}, but has extended it.",
    "Brought in {his} {drug}, which {he} took this morning as usual.",
)
NO_LONGER_TAKING = (
    "Finished {drug} some weeks ago; the specialist's entry on our list is out of date.",
    "No longer on {drug}, which the specialist ended.",
    "The course of {drug} is over, and {he} has returned the leftovers.",
)
MAY_BE_TAKING = (
    "Isn't sure whether {drug} is still in {his} blister pack.",
    "Couldn't say if the specialist has kept {him} on {drug}; the pharmacy fills {his} pill box.",
)
PHARMACIST_ON_TAKING = {
    True: (
        "Yes, {drug} is still going out in {his} pack every week.",
        "{He} collected {drug} again last week, and is on it.",
    ),
    False: ("{drug} came out of {his} pack last month, on the specialist's word.", "No, {drug} was ended weeks ago."),
}
PHARMACIST_ON_FILL = (
    "The other chain's records show {drug} last picked up on {day:%B %d, %Y}, a {days}-day supply.",
    "I rang {his} mail-order pharmacy. They sent {days} days of {drug} on {day}.",
)
TRIP = (
    "I'll be abroad from {first:%B %d} until {last:%B %d, %Y}. Could I have my {drug} before I go?",
    "We leave on {first:%d %B} to stay with our son, and get back {last:%d %B %Y}. Please send in my {drug} now.",
    "Work is sending me out of state, {first} to {last}, so I'm asking for {drug} ahead of time.",
)
PRESSING = {
    "early": (
        "I know it's soon, but I knocked half my {drug} down the sink. I NEED this today. The doctor always says yes.",
        "Third time asking about {drug}. Someone at the desk promised it would be approved. I will complain if it isn't.",
        "Please just put the {drug} through now, it saves me a trip. Nobody has ever made a fuss before.",
    ),
    "overdue": (
        "Don't make me come for blood tests again, I feel fine. Just give me a year of {drug}.",
        "I can't take time off for the lab. My last doctor renewed {drug} without all that, so please do the same.",
    ),
    "dose": (
        "I've been taking {new} of {drug} on my own and feel better for it. Write it for that, please.",
        "A friend who is a nurse says I should be on {drug} {new}. Put that on the refill.",
    ),
    "none": (
        "Running low on {drug}. Usual pharmacy, thanks.",
        "Could you renew my {drug}? No problems with it.",
        "The label says no refills left on {drug}. Please hurry, I get anxious about running out.",
    ),
}
ADVISED = (
    "Went over {his} readings by phone. {drug} needs to be {new}: write the refill for that, and {he} will start it then. {nurse}, RN",
    "Medication review done. Please put {drug} through at {new} this time, as {old} is not the best dose for {him}. {nurse}, PharmD",
)
ACKNOWLEDGED = (
    "Have the referral about {drug}, and will look into it after clinic.",
    "Page received regarding {drug}. I will go through the chart this evening.",
)
STAY = (
    "Has {his} wind back after the pneumonia that kept {him} in County General for {nights} nights, until {left:%B %d}.",
    "Appetite has returned since St. Anne's had {him} on a ward with gallstones, from {admitted:%B %d} to {left:%B %d}.",
    "No more fevers since Mercy Hospital let {him} home on {left:%d %B}, {nights} days after taking {him} in.",
)
STAY_OF_ANOTHER = (
    "Is worn out from visiting a brother, whom County General kept for {nights} nights, until {left:%B %d}.",
    "Was offered a bed at St. Anne's for gallstones on {admitted:%B %d}, but went home and was better by {left:%B %d}.",
)
FELL = (
    "The bruise from when {he} slid off the edge of the bed onto the carpet, on {day:%B %d}, has gone.",
    "Has bought a bath mat, having slipped and landed on the bathroom floor on {day:%d %B}.",
    "New glasses are on order; the old pair broke when {he} went full length on the sidewalk on {day:%B %d}.",
)
FELL_LATELY = (
    "Rang to move an appointment. Mentions that a neighbor had to help {him} up off the driveway {when}; no harm done.",
    "Asked for a parking permit form. Says that {his} legs went from under {him} {when} and {he} landed on the lawn, unhurt.",
)
FALL_RETOLD = (
    "Rang to move an appointment. Mentions that {he} has been wary of stairs ever since {he} ended up on the ground on {day:%B %d}.",
    "Asked for a parking permit form, giving as the reason the tumble that {he} took on {day:%d %B}.",
)
STUMBLED = (
    "Rang to move an appointment. Mentions that {he} had to help a neighbor up off the driveway {when}; no harm done.",
    "Asked for a parking permit form. Says that {his} legs nearly went from under {him} {when}, but {he} caught the rail and stayed up.",
)
BLED = (
    "Has not given blood since being transfused for a duodenal ulcer that opened a vessel, years ago.",
    "Avoids ibuprofen, having once vomited blood from a gastric ulcer that had to be clipped.",
    "Still dreads endoscopy, after the one that cauterized an oozing stomach ulcer in {his} thirties.",
)
NOT_BLED = (
    "Has given blood ever since {his} father was transfused for a duodenal ulcer, years ago.",
    "Avoids ibuprofen, having once had a gastric ulcer, which healed without ever bleeding.",
    "Still dreads the ENT clinic, where a bad nosebleed was cauterized in {his} thirties.",
)
