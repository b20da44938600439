"""What the operator decides at start-up. Nothing that arrives over MCP or REST can widen it.

Unless it is allowed by name, a key goes only to its own endpoint: the start-up model's, or else OpenAI's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from medagentbench.errors import UsageError
from medagentbench.simulators.fields import SimulatorError
from medagentbench.tasks.files.definitions import AgentFields

if TYPE_CHECKING:
    from medagentbench.agents.model import ModelAgent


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
        # A client opens no connection until it is used.
        if self.judge_model:
            self.judge()
        if self.model:
            self.agent(AgentFields(model=self.model))

    def judge(self) -> "ModelAgent":
        from medagentbench.agents.judge import connect_judge  # Slow to import, as is all that needs a model.

        assert self.judge_model
        return connect_judge(self.judge_model, self.judge_base_url, self._key_var_of(self.judge_base_url))

    def agent(self, agent: AgentFields) -> "ModelAgent":
        from medagentbench.agents.model import PAPER_SAMPLING, Endpoint, ModelAgent

        self.check_allowed(agent)
        if not (agent.base_url or self.base_url or self.model):
            raise UsageError("The agent has no endpoint. Give it an allowed baseUrl, or start with --base-url.")
        url = agent.base_url or self.base_url
        named = agent.api_key_var or (self.api_key_var if _same(url, self.base_url) else None)
        sampling = PAPER_SAMPLING if agent.sampling is None else agent.sampling
        return ModelAgent(Endpoint(agent.model, url, named, sampling, default_key_var=self._key_var_of(url)))

    def check_allowed(self, agent: AgentFields | None) -> None:
        if agent is None:
            return
        has_model = self.base_url or self.model
        endpoints = [*self.allowed_endpoints, *([self.base_url] if has_model else [])]
        if agent.base_url and not any(_same(agent.base_url, url) for url in endpoints):
            raise _not_allowed("baseUrl", "--allow-endpoint URL")
        own = self._key_var_of(agent.base_url or self.base_url) if has_model else self.api_key_var
        if agent.api_key_var not in (None, own, *self.allowed_key_vars):
            raise _not_allowed("apiKeyVar", "--allow-key-var NAME")

    def _key_var_of(self, url: str | None) -> str | None:
        """The variable whose key belongs to an endpoint."""
        from medagentbench.agents.judge import default_key_var
        from medagentbench.agents.model import DEFAULT_KEY_VAR

        if _same(url, self.base_url):
            return self.api_key_var or DEFAULT_KEY_VAR
        return default_key_var(url)


def _same(one: str | None, other: str | None) -> bool:
    from medagentbench.agents.judge import same_endpoint

    return same_endpoint(one, other)


def _not_allowed(field: str, flag: str) -> SimulatorError:
    return SimulatorError("validation_error", f"agent.{field} is not allowed. Ask the operator to start with {flag}")
