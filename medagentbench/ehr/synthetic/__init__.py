"""Charts made on demand from a `ChartPlan`, the same bytes in every process."""

__all__: list[str] = []
