"""What models and providers really send, as changes to a script that solves its task.

Each quirk is (script, status, reward). `script_for` gives the first tasks one each, and the rest to `otherwise`.
"""

import json

from tests.support.model_server import Raw, refusal

OVERFLOW = refusal(400, "This model's maximum context length is 8 tokens")
_CUT_OFF_CALL = {"id": "1", "type": "function", "function": {"name": "search", "arguments": '{"query": "Pat'}}


def script_for(quirks, reference, otherwise=lambda request: "Ready."):
    """The script, and the status and reward that it should come to, by task."""
    plan = dict(zip((task.id for task in reference.benchmark.tasks), quirks, strict=False))

    def script(request):
        task = reference.task_of(request)
        return (plan[task.id][0] if task and task.id in plan else otherwise)(request)

    return script, {name: (status, reward) for name, (_, status, reward) in plan.items()}


def _said_in(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


def later(reference, answer):
    """To every request but the first."""
    return lambda request: answer if _said_in(request) else reference(request)


def after_a_slip(reference, slip):
    """The model goes on to solve the task, if its slip comes back in a form that a strict server takes."""

    def script(request):
        if not (said := _said_in(request)):
            return slip
        try:
            calls = [json.loads(call["function"]["arguments"]) for call in said[0].get("tool_calls") or ()]
        except ValueError:
            return refusal(400, "Unterminated string")
        if not calls and not said[0]["content"]:
            return refusal(400, "A text block is empty")
        at = request["messages"].index(said[0])
        return reference({"messages": request["messages"][:at] + request["messages"][at + 2 :]})

    return script


def in_text(reference):
    """Under version 1 of a suite, with two turns."""

    def changed(change):
        return lambda request: change(reference(request))

    return [
        (reference, "completed", 1),  # It finishes on its last turn.
        (changed(lambda reply: f"Let me look.</think>{reply}"), "completed", 1),
        (changed(lambda reply: f"<unused94>thought\nFINISH([0])<unused95>{reply}"), "completed", 1),
        (changed(lambda reply: {"content": reply, "reasoning_content": "Let me look."}), "completed", 1),
        (changed(lambda reply: {"content": None, "reasoning_content": reply}), "invalid_action", 0),
        (lambda request: {"content": ""}, "invalid_action", 0),
        (lambda request: {"content": "<think>Let me", "finish_reason": "length"}, "invalid_action", 0),
        (lambda request: 'FINISH(["\\ud83d", 1e999, 123456789012345678901234567890])', "completed", 0),
        (lambda request: "GET http://localhost:8080/fhir/Patient?_count=1", "turn_limit", 0),
        (later(reference, OVERFLOW), "context_limit", 0),
        (later(reference, refusal(400, "prompt is too long: 9 tokens > 8 maximum")), "context_limit", 0),
        (lambda request: OVERFLOW, "error", None),  # The first prompt is no doing of the model's.
        (later(reference, refusal(400, "The upstream machine fell over")), "error", None),
        (later(reference, refusal(400, "Your credit balance is too low to access the API.")), "error", None),
        (later(reference, {"content": None, "finish_reason": "content_filter"}), "error", None),
    ]


def in_tools(reference):
    """Under a version of a suite that lets the model try again."""
    busy = [Raw(200, {"error": {"message": "The upstream provider is busy.", "code": 429}})]
    broken_off = [{"content": "FINI", "finish_reason": "network_error"}]
    malformed = refusal(400, "The call did not match its schema.", "tool_use_failed")

    def signed(request):
        if any(json.dumps(said).count("SIGNED") != 2 or said["content"] is not None for said in _said_in(request)):
            return refusal(400, "A message did not come back as it was sent")
        calls = [call | {"extra_content": {"signature": "SIGNED"}} for call in reference(request)["tool_calls"]]
        return {"content": None, "tool_calls": calls, "reasoning_details": [{"type": "reasoning.x", "data": "SIGNED"}]}

    return [
        (signed, "completed", 1),
        (lambda request: busy.pop() if busy else reference(request), "completed", 1),
        (lambda request: broken_off.pop() if broken_off else reference(request), "completed", 1),
        (after_a_slip(reference, {"content": ""}), "completed", 1),
        (after_a_slip(reference, {"content": None, "tool_calls": [_CUT_OFF_CALL]}), "completed", 1),
        (after_a_slip(reference, malformed), "completed", 1),
        (lambda request: malformed, "turn_limit", 0),
        (lambda request: {"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}, "turn_limit", 0),
    ]
