"""The portal's forms. Each stands for one of the payer's operations, and its inputs are that operation's arguments."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic import ValidationError

from medagentbench.simulators.fields import Json
from medagentbench.simulators.operations import Operation
from medagentbench.simulators.payer.operations import OPERATIONS

OPERATION_NAMED = {operation.name.removeprefix("payer_"): operation for operation in OPERATIONS}
STATUSES = {
    "approved": "Approved",
    "denied": "Denied",
    "pending": "Pending",
    "need_more_info": "More information needed",
}


class Input(NamedTuple):
    name: str
    label: str
    hint: str = ""
    kind: Literal["text", "password", "textarea", "checkbox", "status"] = "text"
    required: bool = False


class Form(NamedTuple):
    operation: Operation
    button: str
    inputs: tuple[Input, ...]

    def arguments(self, typed: Mapping[str, str]) -> Json:
        """What was left blank is left out."""
        given = {each: typed.get(each.name, "").replace("\r\n", "\n").strip() for each in self.inputs}
        return {each.name: True if each.kind == "checkbox" else text for each, text in given.items() if text}

    def problems(self, arguments: Json) -> dict[str, str]:
        """What is wrong with each input, to be shown beside it."""
        try:
            self.operation.arguments.model_validate(arguments)
        except ValidationError as error:
            found = {str(problem["loc"][0]): problem for problem in reversed(error.errors()) if problem["loc"]}
            return {
                each.name: "Fill this in" if found[each.name]["type"] == "missing" else _plain(found[each.name]["msg"])
                for each in self.inputs
                if each.name in found
            }
        return {}


def _plain(message: str) -> str:
    message = message.removeprefix("Value error, ").partition("; in YAML")[0]
    return message[:1].upper() + message[1:]


_NAME = Input("name", "Name", "Any words of it")
_MEMBER = Input("memberId", "Member ID")
_CPT = Input("cptCode", "CPT code", "One code, such as 70551")
_DIAGNOSES = Input("diagnosisCodes", "Diagnosis codes", "ICD-10 codes, with commas between them")
_SERVICE_DATE = Input("serviceDate", "Date of service", "YYYY-MM-DD. Today, if left blank")
_PROVIDER = Input("providerNpi", "Provider NPI")
_ATTACHMENTS = Input("attachments", "Attachments", "Records of the chart, such as DocumentReference/123")
_MORE_DIAGNOSES = _DIAGNOSES._replace(label="Diagnosis codes to add")

SIGN_IN = (Input("username", "User name", required=True), Input("password", "Password", "", "password", True))
MEMBERS = Form(
    OPERATION_NAMED["find_members"], "Search", (_NAME, Input("birthDate", "Date of birth", "YYYY-MM-DD"), _MEMBER)
)
PROVIDERS = Form(OPERATION_NAMED["find_providers"], "Search", (_NAME, Input("npi", "NPI")))
REQUESTS = Form(OPERATION_NAMED["list_prior_auths"], "Filter", (_MEMBER, Input("status", "Status", kind="status")))
ELIGIBILITY = Form(
    OPERATION_NAMED["check_eligibility"],
    "Check eligibility",
    (
        _MEMBER._replace(required=True),
        _CPT._replace(hint="To learn whether a service needs prior authorisation"),
        _SERVICE_DATE,
        _PROVIDER,
    ),
)
NEW_REQUEST = Form(
    OPERATION_NAMED["submit_prior_auth"],
    "Submit request",
    (
        _MEMBER._replace(required=True),
        _CPT._replace(required=True),
        _DIAGNOSES._replace(required=True),
        _SERVICE_DATE,
        _PROVIDER,
        Input("urgent", "Urgent", kind="checkbox"),
        Input("notes", "Clinical justification", kind="textarea"),
        _ATTACHMENTS,
    ),
)
INFORMATION = Form(
    OPERATION_NAMED["add_information"],
    "Send information",
    (Input("information", "Information", kind="textarea"), _MORE_DIAGNOSES, _ATTACHMENTS),
)
APPEAL = Form(
    OPERATION_NAMED["appeal"],
    "Submit appeal",
    (Input("reason", "Reason for the appeal", kind="textarea", required=True), _MORE_DIAGNOSES, _ATTACHMENTS),
)
WAIT = Form(OPERATION_NAMED["wait"], "Wait", (Input("hours", "Hours", "Until the next decision, if left blank"),))
