"""What the operator decides at start-up. Nothing that arrives over MCP or REST can widen it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from medagentbench.errors import UsageError
from medagentbench.fhir.codec import loads
from medagentbench.simulators.exchange import Json, SimulatorError
from medagentbench.workbench.definitions import AgentFields
from medagentbench.workbench.fields import as_object

if TYPE_CHECKING:
    from medagentbench.runs.model import ModelAgent

JUDGE_KEY_VAR = "MEDAGENTBENCH_JUDGE_API_KEY"
JUDGE_SAMPLING_VAR = "MEDAGENTBENCH_JUDGE_SAMPLING"


@dataclass(frozen=True)
class Settings:
    model: str | None = None
    base_url: str | None = None
    api_key_var: str | None = None
    judge_model: str | None = None
    judge_base_url: str | None = None
    allowed_endpoints: Sequence[str] = ()
    allowed_key_vars: Sequence[str] = ()
    allowed_hosts: Sequence[str] = ()
    data_folders: Sequence[Path] = ()

    def check(self) -> None:
        """Raises `UsageError` now for what would otherwise fail the first run."""
        if self.judge_base_url and not self.judge_model:
            raise UsageError("A judge needs a model as well as an endpoint. Give --judge-model.")
        for folder in self.data_folders:
            if not folder.is_dir():
                raise UsageError(f"{folder} is not a folder. Check --allow-folder.")
        if self.allowed_hosts:
            from medagentbench.simulators.cds.client import AllowedHosts  # Slow to import.

            AllowedHosts(self.allowed_hosts)
        if self.judge_model:
            self.check_judge()
        if self.model:
            self.player(AgentFields(model=self.model))

    def check_judge(self) -> None:
        self.judge()  # A client opens no connection until it is used.

    def judge(self) -> "ModelAgent":
        assert self.judge_model
        key_var = JUDGE_KEY_VAR if os.environ.get(JUDGE_KEY_VAR) else None
        try:
            sampling = as_object(loads(os.environ.get(JUDGE_SAMPLING_VAR) or '{"temperature": 0}'))
        except ValueError:
            raise UsageError(f'{JUDGE_SAMPLING_VAR} must be a JSON object, such as {{"temperature": 1}}.') from None
        return _client(self.judge_model, self.judge_base_url, key_var, sampling)

    def player(self, agent: AgentFields) -> "ModelAgent":
        """The start-up key goes with the start-up endpoint, and to no other unless it is named."""
        self.check_allowed(agent)
        if not (agent.base_url or self.base_url or self.model):
            raise UsageError("The agent has no endpoint. Give it an allowed baseUrl, or start with --base-url.")
        at_home = _plain(agent.base_url) in (None, _plain(self.base_url))
        key_var = agent.api_key_var or (self.api_key_var if at_home else None)
        return _client(agent.model, agent.base_url or self.base_url, key_var, agent.sampling)

    def check_allowed(self, agent: AgentFields | None) -> None:
        if agent is None:
            return
        if _plain(agent.base_url) not in (None, *map(_plain, [self.base_url, *self.allowed_endpoints])):
            raise SimulatorError(
                "validation_error", "agent.baseUrl is not allowed. Ask the operator to start with --allow-endpoint URL"
            )
        if agent.api_key_var not in (None, self.api_key_var, *self.allowed_key_vars):
            raise SimulatorError(
                "validation_error",
                "agent.apiKeyVar is not allowed. Ask the operator to start with --allow-key-var NAME",
            )


def _plain(url: str | None) -> str | None:
    return url.strip().rstrip("/") if url else None


def _client(model: str, base_url: str | None, key_var: str | None, sampling: Json | None) -> "ModelAgent":
    from medagentbench.runs.model import PAPER_SAMPLING, Endpoint, ModelAgent  # Slow to import.

    return ModelAgent(Endpoint(model, base_url, key_var, PAPER_SAMPLING if sampling is None else sampling))
