"""A chart as a whole, for freezing it and for checking it."""

from collections.abc import Iterator
from hashlib import sha256

from medagentbench.ehr.synthetic.chart import Chart
from medagentbench.ehr.synthetic.demographics import patient
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.record import Record


def chart_records(plan: ChartPlan) -> Iterator[Record]:
    """The patient, then every other record."""
    yield Record.of(patient(plan))
    chart = Chart(plan)
    for series in chart.series:
        yield from chart.make(series)


def chart_checksum(plan: ChartPlan) -> str:
    """The SHA-256 of every record's text, as a model would see it."""
    digest = sha256()
    for record in chart_records(plan):
        digest.update(record.text.encode())
    return digest.hexdigest()
