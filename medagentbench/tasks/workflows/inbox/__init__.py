"""A clinician's results inbox: incidental findings in reports, abnormal blood tests, and what is already booked."""

__all__: list[str] = []
