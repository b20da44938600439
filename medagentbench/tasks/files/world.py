"""An environment made ready to copy: its charts, its members, its clock and its simulators' settings."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.simulators.exchange import Fields, parse
from medagentbench.simulators.payer.config import Member
from medagentbench.tasks.files.datasets import Charts
from medagentbench.tasks.files.sandboxes.kinds import KINDS
from medagentbench.tasks.files.snapshot import EnvironmentSnapshot


class World(NamedTuple):
    configs: Mapping[str, Fields]  # By type of simulator.
    charts: LocalEhr
    members: Sequence[Member]
    now: datetime | None

    @classmethod
    def of(cls, environment: EnvironmentSnapshot, charts: Charts) -> Self:
        configs = {each.type: parse(KINDS[each.type].config_model, each.config) for each in environment.simulators}
        return cls(configs, *charts, datetime.fromisoformat(environment.now) if environment.now else None)
