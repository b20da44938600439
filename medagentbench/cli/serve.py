"""`medagentbench serve`."""

from typing import TYPE_CHECKING, Annotated

import typer

from medagentbench.cli.flags import option_flags

if TYPE_CHECKING:
    from medagentbench.options import Options


@option_flags("suite", "suite_version", "seed", "train_size", "test_data_path", "ehr")
def serve(
    options: "Options",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8080,
    host: Annotated[str, typer.Option(help="Anyone who can reach this address can read and write.")] = "127.0.0.1",
) -> None:
    """Serve a suite's charts, or your own, as a FHIR R4 server. Prints its address."""
    from medagentbench.ehr.embedded import LocalEhr
    from medagentbench.loopback import address_of, listen, run_server
    from medagentbench.serve.fhir import ROOT, create_app
    from medagentbench.tasks.suites.charts import served_charts

    with listen(host, port) as listener:
        source, suite = served_charts(options)
        app = create_app(LocalEhr(source), suite)
        charts = f"the charts of the {suite.name} suite" if suite else "the charts"
        typer.echo(f"Serving {charts} until Ctrl-C. Writes are kept in memory only.", err=True)
        typer.echo(f"{address_of(listener)}{ROOT}/")
        run_server(app, listener)
