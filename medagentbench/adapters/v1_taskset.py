"""The tasks under verifiers v1. Every option is a field of the config: `--env.taskset.max-turns 10`."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import verifiers.v1 as vf
from pydantic import Field, create_model, model_validator

from medagentbench.adapters.rollout import announce
from medagentbench.adapters.v1_task import MedAgentBenchData, MedAgentBenchTask, environment_for, forget_environment
from medagentbench.benchmark import Benchmark
from medagentbench.errors import MedAgentBenchError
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
    # None by default, as trainers write every default into the configs that they pass on.
    train_size: int | None = Field(None, description="Makes an endless suite a finite taskset of this many tasks.")

    @model_validator(mode="before")
    @classmethod
    def _as_options_take_them(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        # "None" is how verifiers spells null on the command line and in TOML.
        given = {name: None if data[name] == "None" else data[name] for name in data.keys() & Options.model_fields}
        return data | given | _options(given).model_dump(exclude_unset=True)

    @property
    def options(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return _options(self.model_dump(include=set(Options.model_fields))).model_dump(exclude_defaults=True)


def _options(given: dict[str, Any]) -> Options:
    return Options(**{name: value for name, value in given.items() if (name, value) != ("train_size", None)})


class MedAgentBenchTaskset(vf.Taskset[MedAgentBenchTask, MedAgentBenchConfig]):
    def __init__(self, config: MedAgentBenchConfig) -> None:
        super().__init__(config)
        forget_environment(config.options)  # Its files or its server may have changed since.
        # `load` raises it again. Raised here, it would leave a pool waiting for good for its worker to start.
        with suppress(MedAgentBenchError):
            if config.train_size is None and environment_for(config.options).environment.is_endless:
                self.__class__ = EndlessTaskset

    @cached_property
    def environment(self) -> Benchmark:
        benchmark = environment_for(self.config.options)
        announce(benchmark.setup)
        return benchmark

    def load(self) -> Iterator[MedAgentBenchTask]:
        options = self.config.options
        for index, task in enumerate(self.environment.stream() if self.INFINITE else self.environment.tasks):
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


class EndlessTaskset(MedAgentBenchTaskset):
    """prime-rl asks a taskset's class whether it is endless, and lists every task of one that is not."""

    INFINITE = True
