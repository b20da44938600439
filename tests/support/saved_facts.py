"""A workflow's saved facts as plain dictionaries, for second solvers. It uses no code of the kit."""

from collections import defaultdict
from datetime import datetime

at = datetime.fromisoformat


class SavedPatient:
    def __init__(self, rows, patient, start):
        self.start, self.rows = start, defaultdict(list)
        for row in rows:
            if row.get("patient", patient) == patient:
                self.rows[row["fact"].partition(".")[2]].append(row)
        self.who = self.rows["Registered"][0]

    def known(self, kind, now):
        return [row for row in self.rows[kind] if "time" not in row or at(row["time"]) <= now]

    def last(self, kind, now, field):
        rows = sorted(self.known(kind, now), key=lambda row: at(row.get("time", "1900-01-01T00:00Z")))
        return rows[-1][field] if rows else None

    def policy(self, kind, unit=None):
        current = [row for row in self.known(kind, self.start) if "until" not in row or at(row["until"]) > self.start]
        own = [row for row in current if (unit or self.who["unit"]) in row.get("units", ())]
        rows = own or [row for row in current if not row.get("units")]
        return max(rows, key=lambda row: row.get("time", "")) if rows else None

    def levels(self, analyte):
        rows = [row for row in self.rows["LabResult"] if row["analyte"] == analyte]
        return sorted(rows, key=lambda row: at(row["drawn"]))


def patients_in(rows, start, kind=SavedPatient):
    return [
        kind(rows, row["patient"], start) for row in rows if row["fact"].endswith(".Registered") and "time" not in row
    ]
