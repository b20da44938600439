"""A program on the FHIR client fhirpy, with no model. It reports a patient's latest glucose.

pip install fhirpy
medagentbench run --tasks task7 --agent-command "python $PWD/examples/fhir_agent.py"
"""

import os
import re
import sys
from datetime import datetime

import requests
from fhirpy import SyncFHIRClient

TO_MG_DL = {"mg/dL": 1, "mmol/L": 18}

task = sys.stdin.read().rpartition("Context:")[2]
mrn = re.search(r"S\d{7}", task)[0]
code = re.search(r'code "(.+?)"', task)[1]
now = re.search(r"\d{4}-\d\d-\d\dT[\d:]+[+-]\d\d:\d\d", task)[0]

ehr = SyncFHIRClient(os.environ["MEDAGENTBENCH_FHIR_URL"].rstrip("/"))
patient = ehr.resources("Patient").search(identifier=mrn).get()
results = [
    result
    for result in ehr.resources("Observation").search(patient=patient.id, code=code).limit(20).fetch_all()
    if result.status not in ("entered-in-error", "cancelled")
    and "valueQuantity" in result
    and datetime.fromisoformat(result.effectiveDateTime) <= datetime.fromisoformat(now)
]
answer = -1
if results:
    latest = max(results, key=lambda result: datetime.fromisoformat(result.effectiveDateTime)).valueQuantity
    answer = latest.value * TO_MG_DL[latest.unit]
requests.post(os.environ["MEDAGENTBENCH_FINISH_URL"], json={"answer": [answer]}, timeout=60).raise_for_status()
