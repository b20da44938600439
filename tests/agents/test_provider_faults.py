import json

import pytest

from medagentbench.agents.provider_faults import Cause, Fault, read_answer
from medagentbench.chat.reply import parse_reply, sendable

ERRORS = {
    Cause.OVERFLOW: [
        (400, "Prompt is 11543 tokens but the model context window is 4096 tokens."),
        (400, "Requested token count exceeds the model's maximum context length of 8192 tokens"),
        (400, "max_tokens must be at least 1, got -210."),
        (400, "input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000"),
        (400, "prompt token count of 70000 exceeds the limit of 64000"),
        (400, "Too many tokens: the total cannot be over 4081"),
        (500, "Input prompt (9000 tokens) is too long and exceeds limit of 8192"),
        (413, ""),
    ],
    Cause.MALFORMED_CALL: [
        (500, "error parsing tool call: raw='rate limit, prompt is too long', err=unexpected end of JSON input"),
        (500, "XML syntax error on line 7: element <parameter> closed by </function>"),
        (500, "The model produced output that does not match the expected peg-native format"),
        (500, "Unexpected token 12606 while expecting start token 200006"),
    ],
    Cause.NO_CREDIT: [(429, "Your prepayment credits are depleted."), (403, "Key limit exceeded"), (402, "Pay")],
    Cause.OVER_TIER: [(413, "Request too large for model x on tokens per minute (TPM): Limit 6000, Requested 12328")],
    Cause.REPLY_LIMIT: [
        (400, "max_tokens is too large: 32768. This model supports at most 16384 completion tokens"),
        (400, "max_tokens: 99999 > 64000, which is the maximum allowed number of output tokens"),
        (400, "It has a maxOutputTokens value of 99999 but the supported range is from 1 to 8193"),
    ],
    Cause.FILTERED: [(403, "This model requires moderation"), (400, "Output blocked by content filtering policy")],
    Cause.PASSING: [
        (429, "You exceeded your current quota, please check your plan and billing details"),
        (400, "Too many tokens per minute"),
        (500, "Post: context deadline exceeded"),
        (500, "The request exceeded its timeout"),
        (503, "Request queue length exceeds the maximum"),
        (502, "The model was not found upstream"),
        (529, "Overloaded"),
    ],
    Cause.UNKNOWN: [
        (400, "The request has too many stop words, try again later"),
        (400, "Input should be greater than 0"),
    ],
}
ENDINGS = {
    Cause.FILTERED: ["content_filter: PROHIBITED_CONTENT", "SAFETY", "refusal"],
    Cause.PASSING: ["abort", "network_error", "insufficient_system_resource"],
    Cause.OVERFLOW: ["model_context_window_exceeded", "model_length"],
    Cause.MALFORMED_CALL: ["MALFORMED_FUNCTION_CALL", "malformed_function_call"],
    None: ["stop", "length", "eos", "end_turn", None],
}


def cause_of(status, body):
    answer = read_answer(status, json.dumps(body))
    if isinstance(answer, Fault):
        return answer.cause
    return Cause.MALFORMED_CALL if "malformed_call" in answer else None


@pytest.mark.parametrize(("cause", "error"), [(cause, error) for cause in ERRORS for error in ERRORS[cause]])
def test_an_error_has_one_cause_however_it_is_wrapped(cause, error):
    status, message = error
    assert cause_of(status, {"error": message}) == cause
    assert cause_of(status, [{"error": {"message": message}}]) == cause
    assert cause_of(200, {"error": {"message": "Failed", "code": status, "metadata": {"raw": message}}}) == cause


@pytest.mark.parametrize(("cause", "reason"), [(cause, reason) for cause in ENDINGS for reason in ENDINGS[cause]])
def test_a_finish_reason_has_its_cause(cause, reason):
    choice = {"message": {"content": "FINI"}, "finish_reason": reason}
    assert cause_of(200, {"choices": [choice]}) == cause
    assert cause_of(200, {"choices": [choice | {"finish_reason": "stop", "native_finish_reason": reason}]}) == cause


@pytest.mark.parametrize(
    "text",
    [
        "<unused94>thought\nFINISH([1]) or </think>?<unused95>FINISH([2])",
        "FINISH([1])<unused95>\nFINISH([2])",
        "[THINK]FINISH([1])[/THINK]FINISH([2])",
        "◁think▷FINISH([1])◁/think▷FINISH([2])",
        "<|channel>thought\nFINISH([1])<channel|>FINISH([2])",
        "<|START_THINKING|>FINISH([1])<|END_THINKING|><|START_RESPONSE|>FINISH([2])<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>FINISH([1])<|end|><|start|>assistant<|channel|>final<|message|>FINISH([2])",
    ],
)
def test_thinking_is_dropped_in_each_models_tags(text):
    assert (parse_reply(text, use_think=True).text, parse_reply(text, use_think=False).text) == ("FINISH([2])", text)


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning": "Hmm"},
        {"reasoning_content": None, "thinking": "Hmm"},
        {"reasoning_details": [{"type": "reasoning.text", "text": "Hmm"}, {"data": "opaque"}]},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]}]},
    ],
)
def test_reasoning_is_kept_under_any_name(fields):
    parsed = parse_reply(fields, use_think=True)
    assert (parsed.reasoning, parsed.text, parsed.message | fields) == ("Hmm", "", parsed.message)


@pytest.mark.parametrize("function", [{"name": "a<|b|>", "arguments": "[1]"}, {"arguments": '{"a": NaN}'}])
def test_a_malformed_call_goes_back_as_one_that_a_server_can_parse(function):
    [call] = sendable(parse_reply({"tool_calls": [{"function": function}]}, use_think=True).message)["tool_calls"]
    assert call["function"]["name"].isidentifier()
    assert json.loads(call["function"]["arguments"]) == {"malformed_arguments": function["arguments"]}
