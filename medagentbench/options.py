"""Every option of a benchmark, defined once for the harnesses and the command line.

benchmark = Benchmark(Options(tasks=["task9"], max_turns=10))
"""

import os
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from medagentbench.errors import UsageError

SuiteName = Literal["builtin", "official", "extended", "train"]
Rules = Literal["paper", "clinical"]


class Options(BaseModel):
    """What to run. An option left at `None` takes the suite's own value."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    fhir_api_base: str | None = Field(default=None, description="A FHIR server to read from.")
    funcs_path: str | None = Field(default=None, description="A function catalogue, in place of the suite's.")
    test_data_path: str | None = Field(default=None, description="A file of tasks in the published format.")
    max_turns: int | None = Field(
        default=None, ge=1, description="Replies per episode: 8, unless an extended family states more."
    )
    tasks: list[str] | None = Field(default=None, description="Families (task1) or single tasks (task1_7) to run.")
    use_think: bool = Field(default=True, description="Drop <think> reasoning before a reply is parsed.")
    suite: SuiteName | None = Field(default=None, description="Which tasks to run.")
    rules: Rules | None = Field(default=None, description="The paper's grader, or the clinical rules.")
    ehr: list[str] | None = Field(default=None, description="A store, or NDJSON or Bundle files, to use as charts.")
    protocol: Literal["text", "tools"] = Field(default="text", description="Text actions, or native function calls.")
    seed: int = Field(default=0, ge=0, description="Picks the train stream.")
    train_size: int = Field(default=10_000, ge=1, description="Bounds the train stream where a finite one is needed.")
    reward: Literal["binary", "partial"] = Field(default="binary", description="Partial credit needs clinical rules.")
    max_observation_chars: int | None = Field(
        default=None,
        ge=0,
        description="Longest page shown to the model: 100,000 under clinical rules, else no limit. 0 is no limit.",
    )
    sparse_metrics: bool = Field(default=True, description="Emit each success rate on its own episodes only.")
    benchmark: str | None = Field(default=None, description="A workbench YAML file to run in place of a suite.")
    judge_model: str | None = Field(default=None, description="The model that judges that file's asserts.")
    judge_base_url: str | None = Field(default=None, description="The judge's OpenAI-compatible endpoint.")

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise UsageError("; ".join(map(_explain, error.errors()))) from None

    @field_validator("funcs_path", "test_data_path", "benchmark", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("tasks", "ehr", mode="before")
    @classmethod
    def _lone_entry_as_list(cls, value: object) -> object:
        entries = [value] if isinstance(value, str | os.PathLike) else value
        if not isinstance(entries, list | tuple):
            return entries
        return [cls._path_as_text(entry) for entry in entries] or None

    @field_validator("fhir_api_base")
    @classmethod
    def _base_with_slash(cls, base: str | None) -> str | None:
        if base is None:
            return None
        return _address(base, "http://localhost:8080/fhir/", "MEDAGENTBENCH_FHIR_TOKEN").rstrip("/") + "/"

    @field_validator("judge_base_url")
    @classmethod
    def _judge_address(cls, url: str | None) -> str | None:
        return None if url is None else _address(url, "http://localhost:8000/v1", "MEDAGENTBENCH_JUDGE_API_KEY")


def _address(url: str, example: str, secret_variable: str) -> str:
    parts = urlsplit(url := url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.query:
        raise ValueError(f"it must be an address such as {example}")
    if "@" in parts.netloc:
        raise ValueError(f"results record it, so it must hold no password; set {secret_variable}")
    return url


def _explain(error: Any) -> str:
    name = error["loc"][0]
    if error["type"] == "extra_forbidden":
        return f"Unknown option {name}. The options are {', '.join(Options.model_fields)}"
    return f"Bad value for {name}: {error['msg'].removeprefix('Value error, ')}"
