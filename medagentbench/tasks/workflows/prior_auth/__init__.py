"""Get MRI studies authorised: coverage, the plan's criteria, evidence from the chart, and the plan's answers."""

__all__: list[str] = []
