"""The payer's routes and tools."""

from medagentbench.simulators.fields import Fields
from medagentbench.simulators.operations import Operation
from medagentbench.simulators.payer.requests import (
    Addition,
    Appeal,
    Eligibility,
    Inquiry,
    MemberSearch,
    PriorAuthFacts,
    PriorAuthId,
    PriorAuthSearch,
    ProviderSearch,
    Submission,
    Wait,
)

RECORD_TYPES: dict[str, type[Fields]] = {"prior_auth": PriorAuthFacts, "eligibility": Eligibility}

ALWAYS_OFFERED = (
    Operation("payer_find_members", "Find the payer's members and their member ids.", "GET", "patients", MemberSearch),
    Operation("payer_find_providers", "Find the providers that the payer knows.", "GET", "providers", ProviderSearch),
    Operation(
        "payer_check_eligibility",
        "Ask whether a member is covered, under which plan, and whether a service needs prior authorisation.",
        "POST",
        "eligibility",
        Inquiry,
    ),
    Operation(
        "payer_submit_prior_auth",
        "Request prior authorisation for a service. Its status is approved, denied, pending or need_more_info.",
        "POST",
        "prior-auths",
        Submission,
    ),
    Operation("payer_list_prior_auths", "List prior authorisation requests.", "GET", "prior-auths", PriorAuthSearch),
    Operation("payer_get_prior_auth", "Read one prior authorisation request.", "GET", "prior-auths/{id}", PriorAuthId),
    Operation(
        "payer_add_information",
        "Add information or diagnoses to a request that is pending or need_more_info. It is then decided again.",
        "PATCH",
        "prior-auths/{id}",
        Addition,
    ),
)
APPEAL = Operation(
    "payer_appeal",
    "Appeal a denial, with any diagnoses or evidence to add. A request can be appealed once.",
    "POST",
    "prior-auths/{id}/appeal",
    Appeal,
)
WAIT = Operation("payer_wait", "Let time pass, so that the payer can decide what is pending.", "POST", "wait", Wait)
OPERATIONS = (*ALWAYS_OFFERED, APPEAL, WAIT)
