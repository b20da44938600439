"""Where a benchmark's charts are: on a server, in the user's files, or generated for the suite."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from medagentbench.core.task import Task
from medagentbench.ehr.capability import OWN_SOFTWARE, SuiteTag
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.protocol import EMBEDDED_BASE, Ehr
from medagentbench.errors import UsageError
from medagentbench.fhir.resource import Resource
from medagentbench.options import Options
from medagentbench.tasks.suites.choice import PUBLISHED_FORMAT
from medagentbench.tasks.suites.preflight import check_charts
from medagentbench.tasks.suites.suite import Suite
from medagentbench.tasks.suites.train import TrainSuite

T = TypeVar("T")
_TRAIN_TASKS_CHECKED = 300


class ChartLocation:
    """Made before the suite is chosen, since a server may name it; then `admit` ties the two together."""

    def __init__(self, options: Options) -> None:
        if options.fhir_api_base and options.ehr:
            raise UsageError("fhir_api_base and ehr are two sources of charts. Give one")
        self.base = options.fhir_api_base or EMBEDDED_BASE
        self.is_remote = options.fhir_api_base is not None
        self.software: str | None = None
        self.may_be_the_papers = False
        self.served_suite: SuiteTag | None = None
        self.description = "generated charts"
        self._files = options.ehr
        self._given: Ehr | None = None
        self._patient_ids: dict[str, str] = {}
        if self.is_remote:
            from medagentbench.ehr.remote.server import RemoteEhr  # Only this needs an HTTP client.

            self._given = remote = RemoteEhr(self.base)
            software, version, self.served_suite = self._run(remote.describe())
            self.software = " ".join(filter(None, (software, version))) or "unnamed software"
            self.may_be_the_papers = self.served_suite is None and software != OWN_SOFTWARE

    def admit(self, suite: Suite) -> tuple[str, ...]:
        """Check that the charts are the suite's, and return any warnings."""
        self._suite = suite
        if self._files:
            from medagentbench.ehr.files import open_source

            self._given = LocalEhr(open_source(self._files))
        if self._given is None:
            self.description = "generated stand-in charts" if suite.name in PUBLISHED_FORMAT else self.description
            return ()
        where = ", ".join(self._files) if self._files else self.base
        self.description = f"charts at {where} ({self.software})" if self.is_remote else f"charts from {where}"
        tasks = suite.tasks[:_TRAIN_TASKS_CHECKED] if isinstance(suite, TrainSuite) else suite.tasks
        self._patient_ids, warnings = self._run(check_charts(self._given, tasks, where, suite.families))
        return tuple(warnings)

    @property
    def is_generated(self) -> bool:
        return self._given is None or self.served_suite is not None

    def ehr_for(self, task: Task) -> Ehr:
        return self._given or LocalEhr(self._suite.charts(task))

    def record_lookup(self, task: Task) -> Callable[[str], Resource | None]:
        """A record by its `Type/id`, for a scripted agent that is shown compact pages."""
        ehr = LocalEhr(self._suite.charts(task)) if self.is_generated else self._given
        if not isinstance(ehr, LocalEhr):
            raise UsageError("A scripted agent can't read compact pages of a server's own charts. Give pages=full")
        return ehr.resource

    def patient_id(self, task: Task) -> str | None:
        return task.patient and self._patient_ids.get(task.patient, task.patient)

    async def close(self) -> None:
        if self._given:
            await self._given.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        """On a thread of its own, as a harness may load an environment from inside its event loop."""

        async def then_close() -> T:
            try:
                return await work
            finally:
                await self.close()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, then_close()).result()
