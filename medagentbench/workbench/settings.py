"""What the operator decides at start-up. Nothing that arrives over MCP or REST can widen it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from medagentbench.errors import UsageError
from medagentbench.simulators.exchange import SimulatorError
from medagentbench.workbench.definitions import AgentFields

if TYPE_CHECKING:
    from medagentbench.runs.model import ModelAgent

JUDGE_KEY_VAR = "MEDAGENTBENCH_JUDGE_API_KEY"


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
        return _client(self.judge_model, self.judge_base_url, key_var)

    def player(self, agent: AgentFields) -> "ModelAgent":
        """The start-up key goes with the start-up endpoint, and to no other unless it is named."""
        self.check_allowed(agent)
        at_home = _plain(agent.base_url) in (None, _plain(self.base_url))
        key_var = agent.api_key_var or (self.api_key_var if at_home else None)
        return _client(agent.model, agent.base_url or self.base_url, key_var)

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


def _client(model: str, base_url: str | None, key_var: str | None) -> "ModelAgent":
    from medagentbench.runs.model import Endpoint, ModelAgent  # Slow to import.

    return ModelAgent(Endpoint(model, base_url, key_var))
