from datetime import UTC, datetime
from importlib import import_module

import pytest

from medagentbench.fhir.parameters import TYPES_WITH_PARAMETERS, parameters_of
from medagentbench.fhir.resource import FhirError
from medagentbench.fhir.search import parse_search

PATIENT = {
    "resourceType": "Patient",
    "id": "p",
    "meta": {"lastUpdated": "2024-12-30T20:00:00.000+00:00", "tag": [{"code": "t"}], "profile": ["urn:profile"]},
    "active": True,
    "identifier": [{"system": "urn:mrn", "value": "a,b|c", "type": {"text": "Medical record"}}, {"value": "S1"}],
    "name": [{"family": "Müller", "given": ["Ada", "Mae"]}],
    "telecom": [{"system": "phone", "value": "555"}],
    "gender": "female",
    "birthDate": "1961-04-09",
    "address": [{"line": ["1 Sample Street"], "city": "Sampleton", "postalCode": "90000"}],
}
OBSERVATION = {
    "resourceType": "Observation",
    "id": "o",
    "code": {"coding": [{"system": "http://loinc.org", "code": "K", "display": "Potassium"}]},
    "subject": {"reference": "Patient/p/_history/2", "identifier": {"value": "S1"}},
    "effectiveDateTime": "2023-11-12T23:30:00-08:00",
    "valueQuantity": {"value": 3.54, "unit": "mEq/L", "system": "urn:ucum", "code": "mmol/L"},
    "component": [{"code": {"coding": [{"code": "part"}]}}],
}
ENCOUNTER = {"resourceType": "Encounter", "id": "e", "class": {"code": "IMP"}, "period": {"start": "2023-01-21"}}
ORDER = {"resourceType": "ServiceRequest", "id": "s", "occurrenceTiming": {"event": ["2023-01-05", "2023-01-09"]}}
BELOW_ONE = {"resourceType": "Observation", "id": "b", "valueQuantity": {"value": 1.0, "comparator": "<"}}
SLOT = {
    "resourceType": "Slot",
    "id": "s",
    "schedule": {"reference": "Schedule/1"},
    "status": "free",
    "start": "2024-03-01T09:00:00Z",
}
VISIT = {
    "resourceType": "Appointment",
    "id": "a",
    "start": "2024-03-01T09:00:00Z",
    "slot": [{"reference": "Slot/s"}],
    "participant": [{"actor": {"reference": "Practitioner/d"}}, {"actor": {"reference": "Patient/p"}}],
}
ROTA = {"resourceType": "Schedule", "id": "1", "actor": [{"reference": "Practitioner/d"}], "active": True}

# For each resource: queries that find it, and queries that don't.
CASES = [
    (PATIENT, "name=mul family=MÜLLER given=mae family:exact=Müller name:contains=LLE name=x,ad", "name=Ada+M"),
    (
        PATIENT,
        "address=1%20sam address-city=sam address-postalcode=900",
        "address=Street family:exact=muller name=ller",
    ),
    (PATIENT, r"identifier=S1 identifier=|S1 identifier=urn:mrn| identifier=urn:mrn|a\,b\|c", "identifier=s1"),
    (PATIENT, "identifier:text=medical identifier:not=S2", "identifier=S identifier=urn:mrn|S1 identifier:not=S2,S1"),
    (PATIENT, "gender=http://hl7.org/fhir/administrative-gender|female active=true", "gender=Female active=false"),
    (PATIENT, "telecom=555 phone=555 email:missing=true", "email=555 phone:missing=true"),
    (PATIENT, "birthdate=1961 birthdate=1961-04-09 birthdate=le1961-04", "birthdate=lt1961-04-09"),
    (PATIENT, "_id=q,p _tag=t _profile=urn:profile _lastUpdated=gt2024-01", "_id=P _tag=u _lastUpdated=gt2025"),
    (PATIENT, "name= birthdate=&gender=female _unknown=1 _format=json&_format=json", "given=Ada&given=Bea"),
    (OBSERVATION, "code=K code=MG,K code=http://loinc.org|K code:text=pot", "code=k code=|K code=2823-3 code=part"),
    (OBSERVATION, "combo-code=part component-code=part status:not=final", "status=final status:missing=false"),
    (OBSERVATION, "patient=p patient=Patient/p subject=p subject:Patient=p", "subject=Group/p subject:Group=p"),
    (OBSERVATION, "patient=http://localhost/fhir/Patient/p patient:identifier=S1", "patient=S1 patient.identifier=S2"),
    (OBSERVATION, "date=2023-11-12 date=lt2023-11-13 date=2023-11-13T07:30:00Z", "date=2023-11-13 date=ge2023-11-13"),
    (OBSERVATION, "date=2023-11-13T08:30:00+01:00 date=2023-11-13T07:30", "date=gt2023-11-13T07:30:00%2B00:00"),
    (OBSERVATION, "date=ge2023&date=le2023 date=sa2022 date=eb2024 date=ne2022", "date=sa2023 date=eb2023 date=ne2023"),
    (OBSERVATION, "value-quantity=3.5 value-quantity=gt3.5 value-quantity=ap3.3", "value-quantity=3.50"),
    (OBSERVATION, "value-quantity=4||mEq/L value-quantity=lt4|urn:ucum|mmol/L", "value-quantity=4|urn:ucum|mEq/L"),
    (ENCOUNTER, "class=IMP date=ge2030 date=le2023-01-21 date=sa2022", "date=2023 date=eb2030 date=lt2023-01-21"),
    (ORDER, "occurrence=2023-01 occurrence=gt2023-01-08", "occurrence=2023-01-05"),
    (BELOW_ONE, "value-quantity=lt1.0 value-quantity=lt0.5 value-quantity=eb1.0", "value-quantity=1.0"),
    (BELOW_ONE, "value-quantity=ne1.0 value-quantity=gt0.5", "value-quantity=ge1.0 value-quantity=eb0.5"),
    (PATIENT, "deceased=false deceased:not=true", "deceased=true"),
    (PATIENT | {"deceasedBoolean": False}, "deceased=false", "deceased=true"),
    (PATIENT | {"deceasedBoolean": True}, "deceased=true", "deceased=false"),
    (PATIENT | {"deceasedDateTime": "2020"}, "deceased=true", "deceased=false"),
    (SLOT, "schedule=Schedule/1 status=free start=2024-03-01", "status=busy start=gt2024-03-02"),
    (VISIT, "patient=p practitioner=d actor=Patient/p slot=s date=2024-03", "patient=d location=d date=2023"),
    (ROTA, "actor=Practitioner/d active=true", "actor=e date=2024"),
]


@pytest.mark.parametrize(("resource", "finding", "missing"), CASES, ids=range(len(CASES)))
def test_what_a_query_matches(resource, finding, missing):
    queries = [*finding.split(), *missing.split()]
    found = [query for query in queries if parse_search(f"{resource['resourceType']}?{query}").matches(resource)]
    assert found == finding.split()


@pytest.mark.parametrize(
    ("target", "status", "words"),
    [
        ("Patient?legal-sex=male", 400, "HAPI-0524.*legal-sex.*birthdate, "),
        ("Condition?date=2023", 400, "HAPI-0524.*recorded-date"),
        ("Observation?_sort=-effective", 400, "HAPI-1194.*effective.*date, "),
        ("Observation?date=2023-02-30", 400, "2023-02-30"),
        ("Observation?date=11/13/2023", 400, "Invalid date"),
        ("Observation?date=ap2023", 400, "eq, ne, gt"),
        ("Observation?date=2022,2023", 400, "not a list"),
        ("Observation?date=2022/2023", 400, "twice"),
        ("Observation?date=2022&date=2023", 400, "no prefix"),
        ("Observation?value-quantity=high", 400, "Invalid quantity"),
        ("Observation?code:below=K", 400, "code:below.*:not, :text"),
        ("Observation?code:missing=maybe", 400, "true or false"),
        ("Observation?code.text=K", 400, "chain"),
        ("Observation?patient.mrn=1", 400, 'HAPI-0524.*"mrn".*"Patient"'),
        ("Observation?subject:Patient=Group/1", 400, "id of a Patient"),
        ("Observation?_count=-1", 400, "_count"),
        ("Observation?_offset=x", 400, "_offset"),
        ("Observation?_total=all", 400, "accurate"),
        ("Observation?_summary=true", 400, "_summary=true"),
        ("Observation?_include=Observation:code", 400, "Observation:patient"),
        ("Observation?_include:iterate=Observation:patient", 400, "_include:iterate"),
        ("Patient?_has:Observation:patient:code=K", 400, "_has"),
        ("Patient?_content=x", 400, "_content"),
        ("Patient?_format=xml", 406, "json"),
        ("Patient/1", 400, "not a search"),
        ("observation?code=K", 404, "Unknown resource type"),
        ("Patient?" + "name=a&" * 21, 400, "limit of 20"),
        ("Patient?name=" + "a," * 51, 400, "limit of 50"),
        ("Patient?name=" + "é" * 8200, 414, "16 KB"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_refusal_names_the_cause(target, status, words):
    with pytest.raises(FhirError, match=words) as refusal:
        parse_search(target)
    assert refusal.value.status == status


def test_a_parsed_search_shows_what_was_asked():
    search = parse_search("Observation?patient.identifier=S1&date=ge2023-11&_sort=-date,code&_count=9999&_offset=3")
    chain, date = search.criteria
    assert (chain.name, chain.chain, chain.chained_searches) == ("patient", "identifier", ("Patient?identifier=S1",))
    assert (date.values[0].prefix, date.values[0].end) == ("ge", datetime(2023, 12, 1, tzinfo=UTC))
    assert (search.sort, search.count, search.offset) == ((("date", True), ("code", False)), 5000, 3)


@pytest.mark.parametrize("resource_type", TYPES_WITH_PARAMETERS)
def test_every_parameter_reads_an_element_that_r4_defines(resource_type):
    models = import_module(f"fhirclient.models.{resource_type.lower()}")
    for name, parameter in parameters_of(resource_type).items():
        for path in parameter.paths:
            model = getattr(models, resource_type)
            for step in path:
                fields = {json_name: kind for _, json_name, kind, *_ in model().elementProperties()}
                assert step in fields, name
                model = fields[step]
            assert (model.__name__ == "FHIRReference") == (parameter.kind == "reference"), name
            is_time = model.__name__.startswith(("FHIRDate", "FHIRInstant", "Period", "Timing"))
            assert is_time == (parameter.kind == "date") or parameter.is_flag, name
