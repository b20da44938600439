"""The tool that ends a task whose answer is a list of values."""

from typing import Any

from medagentbench.core.session import FinishTool
from medagentbench.core.simulator import ToolSpec
from medagentbench.fhir.codec import dumps

_ANSWER = {
    "type": "array",
    "items": {"anyOf": [{"type": "string"}, {"type": "number"}]},
    "description": "The values asked for, in order. Empty if the task asks for none.",
}


def _answer_in(arguments: dict[str, Any]) -> str:
    answer = arguments["answer"]
    encoded_twice = isinstance(answer, str) and answer.lstrip().startswith("[")
    return str(answer) if encoded_twice else dumps(answer)


FINISH = FinishTool(
    ToolSpec(
        "finish",
        "End the task and give the answer.",
        {"type": "object", "properties": {"answer": _ANSWER}, "required": ["answer"]},
    ),
    _answer_in,
)
