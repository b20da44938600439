"""Which suite a set of options means, and which rules may grade it."""

from collections.abc import Sequence
from typing import NamedTuple

from medagentbench.ehr.capability import SuiteTag
from medagentbench.errors import UsageError
from medagentbench.options import Options, Rules
from medagentbench.tasks.authoring.family import VERSIONS
from medagentbench.tasks.paper import files
from medagentbench.tasks.paper.rows import tasks_in
from medagentbench.tasks.paper.stand_ins import stand_in_plans
from medagentbench.tasks.suites.frozen import FROZEN, frozen_suite
from medagentbench.tasks.suites.suite import ListedSuite, Suite
from medagentbench.tasks.suites.train import TrainSuite
from medagentbench.tasks.weights import refuse_weights

PUBLISHED_FORMAT = ("official", "custom")


class Choice(NamedTuple):
    suite: Suite
    ruled_out: dict[Rules, str]
    """Why a set of rules can't grade it."""


def choose_suite(options: Options, served: SuiteTag | None = None) -> Choice:
    """`served` is the suite that the server at `fhir_api_base` names, if it names one."""
    if options.test_data_path and options.suite not in (None, "official"):
        raise UsageError(f"test_data_path brings its own tasks, so it can't go with suite={options.suite}. Drop one")
    refuse_level(options)
    if options.test_data_path:
        refuse_weights(options.weights, "custom")
        if options.suite_version not in (None, 1):
            raise UsageError("Tasks in the published format have only version 1. Leave out suite_version")
        return _published_format(options)
    name = options.suite or (served.name if served else "official" if options.fhir_api_base else "builtin")
    if options.suite and name not in (*FROZEN, "official", "train"):
        raise UsageError(f"The suite {name!r} has no charts to serve. Give builtin, official, extended or train")
    if name == "custom":
        raise UsageError("The server has stand-in charts for a file of tasks. Give that file as test_data_path")
    if name not in (*FROZEN, "official", "train"):
        raise UsageError(f"The server's charts are for the suite {name}, which this release lacks. Upgrade it")
    if name != "train":
        refuse_weights(options.weights, name)
    if served and served.name != name:
        served = None
    if name == "official":
        _version(name, (1,), options, served)
        return _published_format(options)
    version = _version(name, VERSIONS, options, served)
    suite = _train(options, version, served) if name == "train" else frozen_suite(name, options.tasks, version)
    return clinical_choice(suite)


def clinical_choice(suite: Suite) -> Choice:
    return Choice(suite, {"paper": f"the paper's grader knows only its own tasks, not suite {suite.name}"})


def refuse_level(options: Options) -> None:
    if options.level:
        raise UsageError("Only the suite workflows has levels. Give suite=workflows, or leave out level")


def _version(name: str, versions: Sequence[int], options: Options, served: SuiteTag | None) -> int:
    """The version asked for, or else the server's, or else the newest."""
    asked, known = options.suite_version, " or ".join(map(str, versions))
    if asked and asked not in versions:
        raise UsageError(f"Bad value for suite_version: suite {name} has no version {asked}. Give {known}")
    if not served:
        return asked or versions[-1]
    if served.version not in versions:
        raise UsageError(
            f"The server has version {served.version} of suite {name}, and this release has version {known}. "
            "Run the same release on both sides"
        )
    if asked and asked != served.version:
        raise UsageError(
            f"The server has version {served.version} of suite {name}, not {asked}. "
            f"Leave out suite_version, or start the server with --suite-version {asked}"
        )
    return served.version


def choose_rules(options: Options, choice: Choice) -> tuple[Rules, tuple[Rules, ...]]:
    """The rules to play under, and all that can grade the episodes."""
    ruled_out = dict(choice.ruled_out)
    rules = options.rules or ("clinical" if "paper" in ruled_out else "paper")
    if options.protocol == "tools":
        ruled_out.setdefault("paper", "protocol=tools allows only clinical rules")
    if rules in ruled_out:
        remedy = "Give rules=clinical" if rules == "paper" else "Add them to that row"
        raise UsageError(f"The {rules} rules can't be used: {ruled_out[rules]}. {remedy}")
    if options.reward == "partial" and rules == "paper":
        raise UsageError("reward=partial allows only clinical rules. Give rules=clinical")
    every: tuple[Rules, ...] = ("paper", "clinical")
    return rules, tuple(each for each in every if each not in ruled_out)


def _published_format(options: Options) -> Choice:
    rows, file = files.read_json(files.TASKS, options.test_data_path)
    tasks, ruled_out = tasks_in(rows, file)
    name, version = (
        ("official", "1") if files.is_published(files.TASKS, rows) else ("custom", files.digest_of(rows)[:12])
    )
    return Choice(ListedSuite(name, version, tasks, lambda: stand_in_plans(tasks), options.tasks), ruled_out)


def _train(options: Options, version: int, served: SuiteTag | None) -> TrainSuite:
    if not served:
        return TrainSuite(options.seed, options.train_size, options.tasks, version, weights=options.weights)
    if options.seed not in (0, served.seed):
        raise UsageError(f"The server has the train charts of seed {served.seed}, not {options.seed}. Give that seed")
    return TrainSuite(
        served.seed, options.train_size, options.tasks, version, among_first=served.train_size, weights=options.weights
    )
