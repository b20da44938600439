"""The model that decides asserts. Unless it has a key of its own, it gets only the one that belongs to its endpoint."""

import os

from medagentbench.agents.model import DEFAULT_KEY_VAR, OPENAI, Endpoint, ModelAgent
from medagentbench.errors import UsageError
from medagentbench.fhir.codec import loads
from medagentbench.simulators.fields import as_object

JUDGE_KEY_VAR = "MEDAGENTBENCH_JUDGE_API_KEY"
JUDGE_SAMPLING_VAR = "MEDAGENTBENCH_JUDGE_SAMPLING"


def connect_judge(model: str, base_url: str | None, endpoint_key_var: str | None = None) -> ModelAgent:
    """Raises `UsageError` for a missing key or bad settings. It opens no connection until it is asked."""
    try:
        sampling = as_object(loads(os.environ.get(JUDGE_SAMPLING_VAR) or '{"temperature": 0}'))
    except ValueError:
        raise UsageError(f'{JUDGE_SAMPLING_VAR} must be a JSON object, such as {{"temperature": 1}}.') from None
    shared = None if os.environ.get(JUDGE_KEY_VAR) else endpoint_key_var or default_key_var(base_url)
    return ModelAgent(Endpoint(model, base_url, None, sampling, default_key_var=shared or JUDGE_KEY_VAR))


def default_key_var(url: str | None) -> str | None:
    return DEFAULT_KEY_VAR if same_endpoint(url, None) else None


def same_endpoint(one: str | None, other: str | None) -> bool:
    """None stands for the endpoint that a client uses when it is given none."""
    default = os.environ.get("OPENAI_BASE_URL") or OPENAI
    return len({(url or default).strip().rstrip("/") for url in (one, other)}) == 1
