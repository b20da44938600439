"""Generated searches must give the same ids as sekmet-fhir, except where HAPI is known to differ from it."""

import asyncio
import random
from collections import Counter, defaultdict
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import urlencode

import pytest
import requests

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.files import open_source
from medagentbench.ehr.synthetic.checksum import chart_records
from medagentbench.ehr.synthetic.people import draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.record import id_order
from tests.support.fhir_server import FhirServer
from tests.support.lab_records import ids_in, next_link
from tests.support.server_process import sekmet_serving
from tests.support.sweeps import sweep

pytestmark = pytest.mark.slow

SEARCHES = sweep(sample=150, whole=600)
RECORDS_OF_A_KIND = sweep(sample=60, whole=250)
NOW = datetime(2023, 11, 13, 10, 15, tzinfo=UTC)
PREFIXES = ["", "eq", "ne", "gt", "lt", "ge", "le", "sa", "eb"]
# For each type: its token parameter and field, and its date parameter and fields.
CLINICAL = {
    "Observation": ("code", "code", "date", ["effectiveDateTime"]),
    "Condition": ("code", "code", "onset-date", ["onsetDateTime"]),
    "MedicationRequest": ("code", "medicationCodeableConcept", "authoredon", ["authoredOn"]),
    "Procedure": ("code", "code", "date", ["performedDateTime", "performedPeriod"]),
    "Encounter": ("type", "type", "date", ["period"]),
    "Immunization": ("vaccine-code", "vaccineCode", "date", ["occurrenceDateTime"]),
    "DiagnosticReport": ("code", "code", "date", ["effectiveDateTime"]),
}


def first(value):
    return value[0] if isinstance(value, list) else value


def times_of(resource):
    values = [resource[field] for field in CLINICAL[resource["resourceType"]][3] if field in resource]
    return [time for value in values for time in (value.values() if isinstance(value, dict) else [value])]


def token(draw, name, concept, other):
    coding, alternative = (first(first(each or {}).get("coding", {})) for each in (concept, other))
    if not coding:
        return f"{name}:text", first(concept or {}).get("text", "none")[:4]
    system, code = coding["system"], coding["code"]
    values = [
        code,
        code,
        f"{system}|{code}",
        f"{system}|",
        f"|{code}",
        code.lower(),
        f"{code},{alternative.get('code', 'x')}",
    ]
    label = (coding.get("display") or code)[:5].split(",")[0].strip().upper()
    return draw.choice([*[(name, value) for value in values], (f"{name}:not", code), (f"{name}:text", label)])


def clinical_search(draw, resource, other):
    """Criteria made from a stored record, so that most searches find something."""
    token_name, token_field, date_name, _ = CLINICAL[resource["resourceType"]]
    patient = resource.get("subject", resource.get("patient"))["reference"]
    owners = [("patient", patient), ("patient", patient.split("/")[1]), ("patient._id", patient.split("/")[1])]
    pairs = [draw.choice(owners + [("subject", patient)] * ("subject" in resource))]
    if draw.random() < 0.7:
        pairs.append(token(draw, token_name, resource.get(token_field), other.get(token_field)))
    if draw.random() < 0.6 and (times := times_of(resource)):
        pairs.append((date_name, draw.choice(PREFIXES) + times[0][: draw.choice([4, 7, 10, None])]))
        if draw.random() < 0.3 and (times := times_of(other)):
            pairs.append((date_name, draw.choice(["ge", "le"]) + times[0][: draw.choice([10, None])]))
    elif draw.random() < 0.2:
        pairs.append((f"{date_name}:missing", draw.choice(["true", "false"])))
    if draw.random() < 0.3 and resource["resourceType"] == "Observation":
        pairs.append(token(draw, "category", resource.get("category"), other.get("category")))
    if draw.random() < 0.4 and "valueQuantity" in resource:
        value = draw.choice([resource["valueQuantity"]["value"], round(resource["valueQuantity"]["value"])])
        pairs.append(("value-quantity", f"{draw.choice(['', 'gt', 'lt', 'ge', 'le'])}{value}"))
    if draw.random() < 0.2 and "status" in resource:
        pairs.append((draw.choice(["status", "status:not"]), resource["status"]))
    if draw.random() < 0.5:
        pairs.append(("_sort", draw.choice([date_name, f"-{date_name}"])))
    return pairs


def patient_search(draw, patient, other):
    family, given, identifier = patient["name"][0]["family"], patient["name"][0]["given"][0], patient["identifier"][0]
    choices = [
        ("name", given[:2].lower()),
        ("name", f"{given} {family}"),
        ("family", family.upper()),
        ("family:exact", draw.choice([family, family.lower()])),
        ("given:contains", given[1:3]),
        ("birthdate", draw.choice(PREFIXES) + patient["birthDate"][: draw.choice([4, 7, 10])]),
        ("gender", patient["gender"]),
        ("identifier", identifier["value"]),
        ("identifier", f"{identifier.get('system', '')}|{identifier['value']}"),
        ("_id", f"{patient['id']},{other['id']}"),
    ]
    return [*draw.sample(choices, draw.choice([1, 1, 2])), ("_sort", draw.choice(["birthdate", "-birthdate"]))]


def all_ids(http, base, resource_type, pairs):
    ids, url = [], f"{base}{resource_type}?{urlencode([*pairs, ('_count', 1000)])}"
    while url:
        response = http.get(url, headers={"Prefer": "handling=strict"})
        assert response.status_code == 200, f"{url}: {response.text}"
        page = response.json()
        ids, url = ids + ids_in(page), next_link(page)
    return ids


def with_implicit_ranges(pairs):
    """R4 reads `4` as 3.5 up to 4.5, and so does HAPI. The peer wants exactly 4."""
    for name, value in pairs:
        if name == "value-quantity" and not value[0].isalpha():
            half = Decimal(5).scaleb(Decimal(value).as_tuple().exponent - 1)
            yield from [(name, f"ge{Decimal(value) - half}"), (name, f"lt{Decimal(value) + half}")]
        else:
            yield name, value


def day_decides(resource, pairs):
    """HAPI compares a day with the date as the record wrote it. The peer moves the record to UTC first."""
    days = [value.lstrip("abeglnqst") for name, value in pairs if name == CLINICAL[resource["resourceType"]][2]]
    return any(
        time.startswith(day) != datetime.fromisoformat(time).astimezone(UTC).isoformat().startswith(day)
        for time in times_of(resource)
        for day in days
        if "T" in time and "T" not in day
    )


@pytest.fixture
def records(samples):
    """Generated charts, and real exports whose times have offsets. The peer is slow, so each type is thinned."""
    plans = [ChartPlan(draw_person(Rng("peer", n), f"S100000{n}", NOW, "train"), NOW, seed=n) for n in range(3)]
    made = [record.resource for plan in plans for record in chart_records(plan)]
    exported = LocalEhr(open_source([samples / "fhir"]))
    found = []
    for resource_type in ["Patient", *CLINICAL]:
        generated = [resource for resource in made if resource["resourceType"] == resource_type]
        for resources in (generated, asyncio.run(exported.find(resource_type))):
            found += resources[:: len(resources) // RECORDS_OF_A_KIND + 1]
    # The peer lists records in the order in which they were loaded.
    return sorted(found, key=lambda resource: id_order(resource["id"]))


def test_generated_searches_agree_with_an_independent_server(records, tmp_path):
    (path := tmp_path / "records.ndjson").write_text("".join(f"{dumps(each)}\n" for each in records), encoding="utf-8")
    by_type = defaultdict(dict)
    for resource in records:
        by_type[resource["resourceType"]][resource["id"]] = resource
    draw, tally, unexplained = random.Random(0), Counter(), []
    with FhirServer(LocalEhr(open_source([path]))) as server, sekmet_serving(path) as peer, requests.Session() as http:
        for _ in range(SEARCHES):
            resource_type = draw.choice(["Patient", "Observation", "Observation", *CLINICAL])
            make = patient_search if resource_type == "Patient" else clinical_search
            pairs = make(draw, *draw.sample(list(by_type[resource_type].values()), 2))
            ours, theirs = (all_ids(http, base, resource_type, pairs) for base in (server.base, peer))
            if ours == theirs:
                tally["same" if ours else "both empty"] += 1
                continue
            theirs = all_ids(http, peer, resource_type, with_implicit_ranges(pairs))
            moved = {each for each in {*ours} ^ {*theirs} if day_decides(by_type[resource_type][each], pairs)}
            if [each for each in ours if each not in moved] == [each for each in theirs if each not in moved]:
                tally["day as written" if moved else "implicit range"] += 1
            else:
                unexplained.append((resource_type, pairs, len(ours), len(theirs), sorted({*ours} ^ {*theirs})[:3]))
    print(f"{len(records)} records: {dict(tally)}")
    assert not unexplained, "\n".join(map(str, unexplained))
    assert tally["same"] >= SEARCHES / 2
