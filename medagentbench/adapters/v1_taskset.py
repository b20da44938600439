"""The tasks under verifiers v1. Every option is a field of the config: `--env.taskset.max-turns 10`."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import verifiers.v1 as vf
from pydantic import Field, create_model, model_validator

from medagentbench.adapters.rollout import announce
from medagentbench.adapters.v1_task import MedAgentBenchData, MedAgentBenchTask, environment_for, forget_environment
from medagentbench.benchmark import Benchmark
from medagentbench.option_fields import OPTIONS
from medagentbench.options import Options

if TYPE_CHECKING:
    _OptionFields = vf.TasksetConfig
else:
    _OptionFields = create_model(
        "OptionFields",
        __base__=vf.TasksetConfig,
        **{name: (each.type, Field(each.default, description=each.about.text)) for name, each in OPTIONS.items()},
    )


class MedAgentBenchConfig(_OptionFields):
    @model_validator(mode="before")
    @classmethod
    def _as_options_take_them(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        # "None" is how verifiers spells null on the command line and in TOML.
        given = {name: None if data[name] == "None" else data[name] for name in data.keys() & Options.model_fields}
        return data | Options(**given).model_dump(exclude_unset=True)

    @property
    def options(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return dict(self.model_dump(include=set(Options.model_fields), exclude_defaults=True))


class MedAgentBenchTaskset(vf.Taskset[MedAgentBenchTask, MedAgentBenchConfig]):
    @cached_property
    def environment(self) -> Benchmark:
        """Opened on first use: a worker that failed to start would leave its pool waiting for good."""
        forget_environment(self.config.options)  # Its files or its server may have changed since.
        benchmark = environment_for(self.config.options)
        announce(benchmark.setup)
        return benchmark

    @cached_property
    def INFINITE(self) -> bool:  # type: ignore[override]
        return self.environment.setup.suite == "train"

    def load(self) -> Iterator[MedAgentBenchTask]:
        options = self.config.options
        for index, task in enumerate(self.environment.stream()):
            *earlier, request = self.environment.prompt(task)
            data = MedAgentBenchData(
                idx=index,
                id=task.id,
                name=task.id,
                family=task.family,
                system_prompt=earlier[0]["content"] if earlier else None,
                prompt=request["content"],
                options=options,
            )
            yield MedAgentBenchTask(data, self.config.task)
