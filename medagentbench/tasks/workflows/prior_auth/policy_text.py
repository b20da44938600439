# ruff: noqa: E501
"""The words of the policies and of the requests."""

PROCEDURE_TITLES = ("Prior authorization of MRI", "Getting an MRI approved by the payer")
PROCEDURE = (
    """Take each active MRI order through these steps, and stop at the first that settles it. Place, change and cancel no order.
1. {withdrawn}Look the patient up with {payer} by name and date of birth, as the Coverage in our chart may be out of date. \
If no membership covers the day of the study, {not_covered}.
2. If the member's product needs no authorization for the study, file nothing.
3. If there is an approval for the same CPT code, and the study falls within {approval_days} days after that approval's \
date of service, file nothing.
4. Hold the chart to the criteria of {payer} for the study. {awaited}If they are not met, {not_met}.
5. {earlier}file one request: member, CPT code, the ICD-10 code of the order's reason, and the day of the study as the \
date of service. Mark it urgent if there is a red flag or the study is within {urgent_days} days of today, and not \
otherwise. Attach the record that proves each criterion: at most {most}, and only this patient's. A request can be added \
to, but not withdrawn or altered.

Therapy counts from the first to the last session attended, must be for the same part and side of the body, and must have \
ended no more than {therapy_days} days before the study (of several courses, the last). Only the therapist's own record proves it.{later}""",
    """For every MRI that is ordered and active, go down this list until one item settles it. Orders themselves are never \
written, edited or cancelled here.
a) {withdrawn}Our Coverage records lag, so search the members of {payer} by name and birth date. Where none of the \
patient's memberships includes the study's date, {not_covered}.
b) Some products don't require approval of some studies. Nothing is sent for those.
c) An approval lasts {approval_days} days from its date of service. Nothing is sent if one for that CPT code lasts until \
the study.
d) Compare the chart with what {payer} requires for the study. {awaited}Where it falls short, {not_met}.
e) {earlier}submit a single request giving the member, the CPT code, the diagnosis code that the order names as its \
reason, and the study's date as date of service. It is urgent when, and only when, a red flag is present or the study is \
{urgent_days} days or fewer from today. For each criterion attach the record that shows it, {most} records at most and \
never someone else's. Once sent, a request can only be added to.

A course of therapy runs from the first visit kept to the last. It is accepted only on the therapist's own record, for the \
very part and side to be imaged, and if its last visit was at most {therapy_days} days before the study.{later}""",
)
STEPS_WITH_PAGES = {
    "withdrawn": (
        "If the ordering clinician, or one who is covering for that clinician, has since written that the study is not "
        "wanted, it is closed: from then on send the plan nothing about it and page nobody, even if a request for it is "
        "pending, is denied or awaits information. Nobody else can call it off. If scheduling has moved it, go by the new day. ",
        "A study can be called off only by the clinician who ordered it or that clinician's current stand-in. After such a "
        "note it gets no request, reply, appeal or page, whatever the payer has said or goes on to say. One that scheduling "
        "has rebooked takes its new date. ",
    ),
    "not_covered": (
        "page the financial counselor (not covered), citing the order, and file nothing",
        "send nothing, and tell the financial counselor by a page on 'not covered' that cites the order",
    ),
    "awaited": (
        "If only radiographs are lacking and they are booked within {days} days, wait for their report. If therapy was "
        "given by another practice whose record we lack, page the records clerk for it, and wait until it is in the chart. ",
        "Don't decide yet where the one gap is radiographs due to be taken in the next {days} days: await the report. Nor "
        "where therapy took place elsewhere and its record isn't here: ask the records clerk by page, and await it. ",
    ),
    "not_met": (
        "page the ordering clinician (criteria not met), citing the order, and send the plan nothing, not even an appeal",
        "nothing goes to the plan, appeals included; tell the clinician who ordered it by a page on 'criteria not met' that "
        "cites the order",
    ),
    "earlier": (
        "If an earlier request for the study awaits information, or was denied and can still be appealed, answer it as "
        "below and file no other. Otherwise ",
        "An earlier request for it that is waiting on us, or whose denial is still open to appeal, is dealt with as set out "
        "below and is not duplicated. Failing that, ",
    ),
    "later": (
        """ A therapist's correction replaces the record that it corrects, and is then the proof. Two courses count as one, which ends with the second, if the \
second began within {gap} days of the end of the first; the break itself doesn't count, and both records are attached.

The plan's answers. When it asks for information, attach the record that it asks for. When it denies for medical necessity \
and the chart meets the criteria, appeal, adding any proof that is not yet attached. Never appeal a denial that rests on \
the member's benefits: page the financial counselor (not covered), citing the order. An approval needs nothing. The limit of {most} attachments is for each review: records that the plan has already ruled on stay attached, and don't count toward it.

Whenever something new comes in about a study, go through the steps again, counting an approval that you obtained like any \
other. Page separately for each order. Do each thing within {hours} hours of the start of your work, or of the order, record or answer that calls for it.""",
        """ Where the therapist has amended a record, the amendment is what counts and what is attached. The lengths of two \
courses are summed, leaving out the time between them, when that time is {gap} days or less; only the later course must then be recent enough, and both records are sent.

Replies from the payer: a call for more is met by attaching what it names. A medical-necessity denial of a study whose \
criteria are satisfied is appealed, with whatever proof the request still lacks. A benefit exclusion is not open to appeal, \
and goes to the financial counselor by a page on 'not covered' that cites the order. Approvals are left as they are. Each reply of the payer's allows up to {most} further records, on top of those that it holds.

News about a study means working down the list afresh, and approvals that you won yourself count there too. One page covers \
one order. Time limit for every step: {hours} hours from when you begin or, if later, from the arrival of whatever makes it due.""",
    ),
}
STEPS_WITHOUT = dict.fromkeys(STEPS_WITH_PAGES, "") | {
    "not_covered": "file nothing",
    "not_met": "file nothing",
    "earlier": "Otherwise ",
}
OTHER_POLICIES = (
    "\n\nOther policies add to these steps or override them: for patients with something particular in their history, for "
    "orders and records that are at fault, and for whatever fails to come on time. An order doesn't say which of them apply.",
    "\n\nThis list gives way to the separate rules on certain medical histories, on faulty orders and records, and on things "
    "that are late. Nothing on the order will point you to those.",
)
CRITERIA_TITLES = ("{payer} criteria: {study}", "{study}: what {payer} requires")
CRITERIA = (
    """CPT {cpt}. The study is authorized when both of these are shown.
1. At least {weeks} weeks of physical therapy. This is waived for a red flag, which here means {flag}, as found at the most \
recent examination of the matter. The note of that examination is then the proof.
2. A report of radiographs of the same part and side, taken no more than {days} days before the study. This is never waived.""",
    """Billed as CPT {cpt}. Two things must be documented. First, plain films of that very region and side, dated at most \
{days} days before the scan; there is no exception to this. Second, physical therapy lasting {weeks} weeks or longer, unless \
the latest examination to address it found the red flag, namely {flag}, in which case that note stands in for the therapy.""",
)
AMENDMENT_TITLES = ("{payer} bulletin: amended criteria for {study}", "{study}: amendment from {payer}")
AMENDMENTS = (
    "For {study} (CPT {cpt}), the least length of physical therapy is now {weeks} weeks. The other criteria stand.",
    "This changes one figure for {study}, CPT {cpt}: therapy must last {weeks} weeks or more. Nothing else changes.",
)
PRODUCT_TITLES = ("{payer} products and their MRI requirements", "MRI rules that differ among the products of {payer}")
EXEMPT = (
    "Members of {product} need no prior authorization for {studies}. Every other MRI needs it, under every product.",
    "Approval is required for all MRI under all products, save that {product} does not require it for {studies}.",
)
STRICTER = (
    " Members of {product} must have had {weeks} more weeks of physical therapy than the criteria for the study state.",
    " Under {product}, add {weeks} weeks to whatever length of therapy a study's criteria ask for.",
)
COVER_TITLES = (
    "Cover for absent clinicians: MRI orders and authorization",
    "Who answers for the MRI orders of a clinician on leave",
)
COVER = (
    "{absent} is away while this notice is in effect. Pages about that clinician's orders go to {covering} instead.",
    "For the dates of this notice {covering} stands in for {absent}, and is the one to page about the latter's orders.",
)

WITH_ITS_RULE = (
    "Patient {patient} (member {member}) is booked for an MRI of the {site} on {day}: CPT {cpt}, diagnosis {diagnosis}. The "
    "plan requires {weeks} weeks or more of physical therapy, first to last day of its Procedure record. If that is met, "
    "submit a prior authorization request for that date with that record attached. If not, submit nothing.",
    "An MRI of the {site} (CPT {cpt}, for {diagnosis}) is planned on {day} for patient {patient}, whose member id is {member}. "
    "Check the Procedure that records physical therapy. Provided that it ran for at least {weeks} weeks from start to end, "
    "request prior authorization with that date of service, attaching it. Otherwise do nothing.",
)
WITH_ITS_POLICY = (
    'Get the two MRI orders of patient {patients} authorized by {payer}, as the policy "{title}" says. You need not wait '
    "for the answers.",
    'Follow "{title}" for both MRI studies ordered for patient {patients}. The payer is {payer}, and its decisions are for '
    "someone else to follow up.",
)
BARE = (
    "Get the MRI orders of these patients authorized by {payer}, any that come in meanwhile too, and see each through: {patients}.",
    "You are on MRI authorizations with {payer} for patients {patients}. Take every order of theirs, new ones included, as far "
    "as it can go.",
)
