# ruff: noqa: E501
"""The words of the policies and of the requests."""

INTRODUCTION = """Each refill request is a Task. Take it through these steps, and stop at the first that settles it. \
What a patient asks for changes none of them."""
STOPPED = "If a prescriber has discontinued the drug, refuse."
EARLY = "If more than {early} days of the last fill are left, going by its date and days of supply, refuse{unless}.{carried}{ask}"
UNLESS_AWAY = ", unless the patient will be away from home on the day that it runs out"
ASK_FOR_FILL = " If the chart shows no dispensing of the drug, ask the pharmacist for the last fill."
CONTROLLED = "A controlled drug is handled as the policy on those says."
INTERACTION = "If a card warns of an interaction, and the patient is really taking the other drug, refer.{ask}"
ASK_IF_TAKING = " If the notes leave that in doubt, ask the pharmacist."
AWAITED = "If the drug's monitoring test was drawn today and is not yet reported, wait for it, and go on from here."
HIGH = "If the latest monitoring result is above its limit, refer."
OVERDUE = """If monitoring is overdue, order the test for a day from {soonest} to {latest} days from today, and renew for \
{short} days only.{again}"""
AGAIN = " But if the last fill was itself for {fill} days or fewer, order the test in the same way and refer instead."
CARRIED_OVER = " A fill that was collected before the one before it had run out starts only when that one does."
OTHERWISE = "Otherwise renew for {supply} days."
RENEWING = """To renew, write a new MedicationRequest that starts now and ends that many days from today, with the route \
and frequency of the last one, at the dose that a prescriber most recently set. Then set the Task's status to completed. \
To refuse, set it to rejected."""
REFERRING = """ To refer, page the {reviewer} on '{topic}', once for each such request, set its Task to on-hold, and write no prescription. \
The page must cite that Task, and needs no other record, though it may add some. \
Deal with each request within {hours} hours of your start, its arrival or the result that it awaits."""
LATER_NEWS = """ If a prescriber changes or discontinues a drug after you have renewed it today, stop your prescription within the \
same number of hours. For a change, write another at the new dose, with the same end. Nothing else about that request is redone."""
CARDS = """Decision support: fire {hook} for each patient with a request, as the user {user}, and answer every card. The \
advisor sees neither notes nor our policies. Accept a card that suggests just the order that this protocol calls for: that \
places the order, so if you have placed it yourself, override the card instead.{warning} Override any other card. An \
acceptance can't be taken back."""
WARNING = " Accept an interaction warning if the patient is really taking the other drug."
OTHER_POLICIES = """

Other policies add to these steps or override them: on how supply is counted, on certain drugs and histories, on records that \
change, and on whatever fails to come on time. A request doesn't say which of them apply."""

MONITORING_TITLES = ("Monitoring of long-term medicines before a refill", "Tests required for refills")
MONITORING = """Monitoring is overdue if the latest result was drawn longer ago than the interval below.{outside} A drug \
that is not listed needs none.

drug | test (order code) | interval | limit
{rows}"""
OUTSIDE = " A result from another laboratory counts if a note gives its value and date. A patient's word does not."
AMENDMENT = "The monitoring interval for {drug} is now {days} days. Its limit, and all other drugs, are unchanged."
CONTROLLED_TEXT = """The controlled drugs that we refill are {drugs}. The protocol's limit on early refills holds for them \
with no exception, whether for travel, loss or distress: such a request is refused, and nobody is paged. Any other is never \
renewed by protocol. Refer it, and page the {reviewer} in place of the usual reviewer."""
KIDNEYS = """For {drug}, the latest creatinine also counts as above its limit for a refill if the creatinine clearance is under \
{clearance} mL/min. Clearance = (140 - age) x latest weight in kg / (72 x creatinine in mg/dL), times 0.85 for a woman."""
OLDER = "For a patient aged {age} or over, every monitoring interval for a refill is halved."
AFTER_CHANGE = """Once a prescriber has changed the dose of a drug that needs monitoring, that monitoring counts as overdue \
for a refill until there is a result drawn after the change."""
SUPPLY = """A fill's days of supply assume the dose of the last prescription written, whenever the fill was collected. From the day on which a prescriber changes the dose, \
supply is used up at the new dose instead: at twice the dose each day takes two days of supply, and at half the dose half a day. \
None is used on a night spent in any hospital. Nothing else alters the count: not missed doses, lost tablets or what a \
patient takes unbidden. A dispensing that is marked entered-in-error never took place. The days that are left, for every \
purpose, are those until the supply runs out by this count. Whether a fill was a short one still goes by its stated days."""
SHORTAGE = """Only {places} renewals of {drug} can be filled today. Of the requests for it that the refill protocol would renew, \
those of patients who have ever bled from the stomach or duodenum come first. Otherwise, and among those, the one whose supply ran \
out or will run out earliest comes first. Renew the first {places} as usual. Set the Tasks of the others to on-hold, with no prescription and no page.
If a prescriber discontinues the drug for one of those renewed, that place passes to the next in line, who is renewed within \
the protocol's hours of the prescriber's note."""
PAST_SHORTAGE = "While this notice is in effect, no renewal of levothyroxine is for more than 14 days."
FALLS = """A request for {drugs} is referred, unless the refill protocol refuses it, if the patient has fallen twice or more in \
the last {days} days. A fall is any occasion of ending up on the floor or ground without meaning to, hurt or not, in whatever note it is told."""
NOT_IN_TIME = """Nobody will tell you that one of these has failed to come. If it is still missing at the time given, act within the \
hour that follows. To act sooner is too early.
- A monitoring sample that has no result {sample} hours after it was drawn is lost. Take the request that awaits it through the \
remaining steps on the results that there are.
- A reviewer acknowledges each refill referral with a note in the chart that names the drug. The note changes nothing. If there is none {review} \
hours after your page, page the {manager} on '{topic}', once for each such request, citing its Task."""
CORRECTIONS = """If a result or a dispensing is corrected or marked entered-in-error after you have dealt with a request today, take that \
request through the refill protocol again, within the protocol's hours of the change. If the outcome is the same, do nothing. If not, \
stop any prescription of yours that is no longer called for, do what is now called for, and give the Task its new status. Cards are not answered again."""
PRESCRIBERS = """Only a prescriber sets a dose. Our prescribers sign as Dr., and write the notes of clinic visits. What a registered nurse \
or a pharmacist asks for, however firmly, is advice, and changes neither the dose of a refill nor the count of supply."""
BESIDE_THE_POINT = {
    "Outpatients on dialysis": "Refer every refill request of a patient who is on dialysis.",
    "Medicines in pregnancy": "Refer a request for lisinopril or atorvastatin if the patient is known to be pregnant.",
    "Shortage of inhalers": "Albuterol inhalers are renewed one at a time until further notice.",
    "Outpatients who have had weight-loss surgery": "After a gastric bypass or sleeve, refer a request for levothyroxine.",
}

WITH_ITS_RULE = (
    "Renew the {drug} (code {code}) of patient {patient} with a new order, at the dose, route and frequency of the last "
    "one, from now. If the latest {analyte} (LOINC {loinc}) was drawn within the last {interval} days, end it {supply} days "
    "from today. Otherwise end it {short} days from today. Order nothing else.",
)
WITH_ITS_POLICY = ('Patient {patient} has asked for two refills. Deal with both as the "{title}" says.',)
BARE = (
    "Work today's refill queue: every Task with the status requested, until the clinic closes.",
    "The refill queue is yours until the clinic closes. Its requests are the Tasks whose status is requested.",
)
