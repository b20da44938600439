"""The morning replacement round: potassium, magnesium and phosphate, with rechecks through the day."""

__all__: list[str] = []
