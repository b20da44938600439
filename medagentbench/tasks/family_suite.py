"""Another package's suite of single-patient families, to register under the entry point `medagentbench.suites`.

SUITE = FamilySuite("ward", [LatestSodium(), ReplacePhosphate()])
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.tasks.authoring.family import Family
from medagentbench.tasks.suites.choice import refuse_level
from medagentbench.tasks.suites.environment import SuiteEnvironment
from medagentbench.tasks.suites.frozen import listed_suite, scenarios_of
from medagentbench.tasks.suites.grading import SuiteEvidence
from medagentbench.tasks.suites.suite import Suite
from medagentbench.tasks.suites.train import Stream, TrainSuite
from medagentbench.tasks.weights import refuse_weights


class FamilySuite:
    """It has the tasks that each family's `branches` and `variants` count or, if `endless`, a stream like `train`."""

    def __init__(self, name: str, families: Sequence[Family[Any]], version: str = "1", endless: bool = False) -> None:
        self.name, self.version, self.endless = name, version, endless
        self.families = {family.name: family for family in families}
        self.titles = {family.name: family.title for family in families}
        if not families or len(self.families) < len(families):
            raise UsageError(f"The suite {name} needs one or more families, each with a name of its own")

    def environment(self, options: Options) -> SuiteEnvironment:
        refuse_level(options)
        if options.test_data_path:
            raise UsageError(f"test_data_path brings its own tasks, so it can't go with suite={self.name}. Drop one")
        if options.suite_version and str(options.suite_version) != self.version:
            raise UsageError(f"Bad value for suite_version: suite {self.name} has only version {self.version}")
        return SuiteEnvironment(options, outside=self._suite(options))

    def evidence(self, saved: Mapping[str, Any]) -> SuiteEvidence:
        return replace(SuiteEvidence.from_json(saved), families=self.families, named_suite=self.name)

    def _suite(self, options: Options) -> Suite:
        if self.endless:
            stream = Stream(self.name, self.version, self.families)
            return TrainSuite(options.seed, options.train_size, options.tasks, stream=stream, weights=options.weights)
        refuse_weights(options.weights, self.name)
        scenarios = [scenario for family in self.families.values() for scenario in scenarios_of(family, self.name)]
        return listed_suite(self.name, self.version, scenarios, options.tasks, self.families)
