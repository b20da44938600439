"""Test and train language-model agents on clinical work in a FHIR health record."""
