"""Which suite a set of options means, and which rules may grade it."""

from typing import NamedTuple

from medagentbench.ehr.capability import SuiteTag
from medagentbench.errors import UsageError
from medagentbench.options import Options, Rules
from medagentbench.tasks.paper import files
from medagentbench.tasks.paper.rows import tasks_in
from medagentbench.tasks.paper.stand_ins import stand_in_plans
from medagentbench.tasks.suites.frozen import FROZEN, frozen_suite
from medagentbench.tasks.suites.suite import ListedSuite, Suite
from medagentbench.tasks.suites.train import TrainSuite

PUBLISHED_FORMAT = ("official", "custom")


class Choice(NamedTuple):
    suite: Suite
    ruled_out: dict[Rules, str]
    """Why a set of rules can't grade it."""


def choose_suite(options: Options, served: SuiteTag | None = None) -> Choice:
    """`served` is the suite that the server at `fhir_api_base` names, if it names one."""
    if options.test_data_path and options.suite not in (None, "official"):
        raise UsageError(f"test_data_path brings its own tasks, so it can't go with suite={options.suite}. Drop one")
    if options.test_data_path:
        return _published_format(options)
    name = options.suite or (served.name if served else "official" if options.fhir_api_base else "builtin")
    if options.suite and name not in (*FROZEN, "official", "train"):
        raise UsageError(f"Bad value for suite: there is no suite {name!r}. Give builtin, official, extended or train")
    if name == "custom":
        raise UsageError("The server has stand-in charts for a file of tasks. Give that file as test_data_path")
    if name not in (*FROZEN, "official", "train"):
        raise UsageError(f"The server's charts are for the suite {name}, which this release lacks. Upgrade it")
    if name == "official":
        choice = _published_format(options)
    else:
        suite = _train(options, served) if name == "train" else frozen_suite(name, options.tasks)
        choice = Choice(suite, {"paper": f"the paper's grader knows only its own tasks, not suite {name}"})
    if served and served.name == name and str(served.version) != choice.suite.version:
        raise UsageError(
            f"The server has version {served.version} of suite {name}, and this release has version "
            f"{choice.suite.version}. Run the same release on both sides"
        )
    return choice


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


def _train(options: Options, served: SuiteTag | None) -> TrainSuite:
    if not served or served.name != "train":
        return TrainSuite(options.seed, options.train_size, options.tasks)
    if options.seed not in (0, served.seed):
        raise UsageError(f"The server has the train charts of seed {served.seed}, not {options.seed}. Give that seed")
    return TrainSuite(served.seed, options.train_size, options.tasks, among_first=served.train_size)
