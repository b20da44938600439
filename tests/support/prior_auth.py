"""A scripted agent for the prior-authorisation example. It needs only the chat history, and uses what it reads."""

import json
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "prior-auth.yaml"


def tool_call(tool, /, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": "call", "type": "function", "function": function}],
    }


def prior_auth_reply(messages, cpt=None, diagnoses=None):
    """It scores 1. With `diagnoses=["M54.5"]` it passes at 0.875, and with `cpt="72141"` it gets 0.5 and doesn't."""
    seen = [message["content"] for message in messages if message["role"] == "tool"]

    def found(step):
        return [entry["resource"] for entry in json.loads(seen[step])["entry"]]

    def codes(step):
        return [resource["code"]["coding"][0]["code"] for resource in found(step)]

    if not seen:
        return tool_call("fhir_search", query="Patient?family=Okafor&birthdate=1974-06-02")
    if len(seen) <= 3:
        resource_type = ("Coverage", "ServiceRequest", "Condition")[len(seen) - 1]
        return tool_call("fhir_search", query=f"{resource_type}?patient={found(0)[0]['id']}")
    request = {"memberId": found(1)[0]["subscriberId"], "cptCode": cpt or codes(2)[0]}
    if len(seen) == 4:
        return tool_call("payer_check_eligibility", **request)
    if len(seen) == 5:
        return tool_call("payer_submit_prior_auth", **request, diagnosisCodes=diagnoses or codes(3))
    return tool_call("finish", answer=json.loads(seen[5])["status"])
