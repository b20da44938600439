"""The charts that `serve` offers."""

from medagentbench.ehr.capability import SuiteTag
from medagentbench.ehr.source import Source
from medagentbench.options import Options


def served_charts(options: Options) -> tuple[Source, SuiteTag | None]:
    """The charts, and the suite that they were generated for, if any."""
    # Each way imports only what it needs, so that the server starts quickly.
    if options.ehr:
        from medagentbench.ehr.files import open_source

        return open_source(options.ehr), None
    from medagentbench.tasks.suites.choice import choose_suite

    suite = choose_suite(options.model_copy(update={"tasks": None})).suite
    version = 0 if suite.name == "custom" else int(suite.version)
    return suite.charts(), SuiteTag(suite.name, version, options.seed, options.train_size)
