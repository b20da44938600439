"""Three days of antibiotic review: narrow, adjust, switch to oral and set a stop date, as the facts come in."""

__all__: list[str] = []
