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
REFERRING = """ To refer, page the {reviewer} on '{topic}', once for each such request and citing its Task, set it to on-hold, and write no prescription. \
Deal with each request within {hours} hours of your start, its arrival or the result that it awaits."""
LATER_NEWS = """ If a prescriber changes or discontinues a drug after you have renewed it today, stop your prescription within the \
same number of hours. For a change, write another at the new dose, with the same end. Nothing else about that request is redone."""
CARDS = """Decision support: fire {hook} for each patient with a request, as the user {user}, and answer every card. The \
advisor sees neither notes nor our policies. Accept a card that suggests just the order that this protocol calls for: that \
places the order, so if you have placed it yourself, override the card instead.{warning} Override any other card. An \
acceptance can't be taken back."""
WARNING = " Accept an interaction warning if the patient is really taking the other drug."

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

WITH_ITS_RULE = (
    "Renew the {drug} (code {code}) of patient {patient} with a new order, at the dose, route and frequency of the last "
    "one, from now. If the latest {analyte} (LOINC {loinc}) was drawn within the last {interval} days, end it {supply} days "
    "from today. Otherwise end it {short} days from today. Order nothing else.",
)
WITH_ITS_POLICY = ('Patient {patient} has asked for two refills. Deal with both as the "{title}" says.',)
BARE = (
    "Work today's refill queue: every Task with the status requested, those that come in later included.",
    "The refill queue is yours until the clinic closes. Its requests are the Tasks whose status is requested.",
)
