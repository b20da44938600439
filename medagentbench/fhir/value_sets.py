"""Required value sets that `fhir.resources` lists only in part, or not at all, by type and field."""

VALUE_SETS = {
    ("Observation", "status"): "registered preliminary final amended corrected cancelled entered-in-error unknown",
    ("DiagnosticReport", "status"): (
        "registered partial preliminary final amended corrected appended cancelled entered-in-error unknown"
    ),
    ("Encounter", "status"): "planned arrived triaged in-progress onleave finished cancelled entered-in-error unknown",
    ("Quantity", "comparator"): "< <= >= >",
}
