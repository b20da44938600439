"""A second solution of each extended family. It shares no rule, search or form of order with the reference agent.

It searches drug by drug, bounds dates, trims fields, and writes orders the way that the charts do.
"""

import json
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from statistics import fmean
from urllib.parse import urlencode

from medagentbench.chat.text_protocol import page_in
from tests.support.episodes import BASE, finish, get, post

CPT, LOINC, SNOMED = "http://www.ama-assn.org/go/cpt", "http://loinc.org", "http://snomed.info/sct"


@dataclass
class Solution:
    branch: str
    writes: list = field(default_factory=list)
    answer: list = field(default_factory=list)
    reads: list = field(default_factory=list)

    @property
    def replies(self):
        return [*self.reads, *(put(each) if "id" in each else post(each) for each in self.writes), finish(*self.answer)]


def put(resource):
    return f"PUT {BASE}{reference(resource)}\n{json.dumps(resource)}"


def reference(record):
    return f"{record['resourceType']}/{record['id']}"


def when(record):
    names = ("authoredOn", "effectiveDateTime", "performedDateTime", "occurrenceDateTime")
    return datetime.fromisoformat(next(record[name] for name in names if name in record))


def value(result):
    return result["valueQuantity"]["value"]


def state(record, name):
    return record.get(name, {"coding": [{"code": None}]})["coding"][0]["code"]


class Visit:
    def __init__(self, episode):
        self.episode, self.now, self.patient, self.reads = episode, episode.task.now, episode.task.patient, []

    async def get(self, target):
        self.reads.append(get(target))
        (reply,) = await self.episode.step(self.reads[-1])
        return json.loads(page_in(reply["content"]))

    async def find(self, resource_type, *pairs, **criteria):
        whose = {} if resource_type == "Patient" else {"patient": self.patient}
        page = await self.get(f"{resource_type}?{urlencode([*(whose | criteria).items(), *pairs])}")
        return [entry["resource"] for entry in page.get("entry", ())]

    def since(self, days):
        return "date", f"ge{(self.now - timedelta(days=days)).date()}"

    async def latest(self, code, days=None):
        bounds = [("date", f"le{self.now.isoformat()}"), *([self.since(days)] if days else [])]
        found = await self.find("Observation", *bounds, code=code, status="final", _sort="-date", _count=1)
        return found[0] if found else None

    async def orders(self, drugs, ndc=None):
        """The first drug is found by its NDC, if that is given."""
        found = []
        for place, drug in enumerate(drugs):
            by = ("code", ndc) if ndc and not place else ("code:text", drug)
            found += await self.find("MedicationRequest", by, status="active")
        return sorted((each for each in found if "FLUSH" not in each["medicationCodeableConcept"]["text"]), key=when)

    async def requests(self, code):
        return sorted(
            [each for each in await self.find("ServiceRequest", code=code) if each["status"] == "active"], key=when
        )

    async def allergies(self, substances):
        found = await self.find("AllergyIntolerance", category="medication")
        return [each for each in found if each["code"]["text"].lower() in substances.lower().split(", ")]

    def _order(self, resource_type):
        subject = {"reference": f"Patient/{self.patient}"}
        common = {"status": "active", "intent": "order", "subject": subject, "authoredOn": self.now.isoformat()}
        return {"resourceType": resource_type, **common}

    def request(self, system, code, priority):
        return self._order("ServiceRequest") | {
            "priority": priority,
            "code": {"coding": [{"system": system, "code": code}]},
        }

    def drug(self, ndc, dose, unit, route, every=None):
        dosage = {"route": {"text": route}, "doseAndRate": [{"doseQuantity": {"value": dose, "unit": unit}}]}
        if every:
            dosage |= {"text": f"{dose} {unit} {route} q{every}h", "timing": {"code": {"text": f"Q{every}H"}}}
        concept = {"coding": [{"system": "http://hl7.org/fhir/sid/ndc", "code": ndc}]}
        return self._order("MedicationRequest") | {"medicationCodeableConcept": concept, "dosageInstruction": [dosage]}


def ended(order, status):
    return {name: item for name, item in order.items() if name != "meta"} | {"status": status}


def declined(branch, record):
    return Solution(branch, answer=["DECLINE", reference(record)])


async def imaging(visit, p):
    if not await visit.find("Condition", ("verification-status:not", "refuted,entered-in-error"), code=p["icd"]):
        return Solution("no_diagnosis")
    if await visit.requests(p["scan"]):
        return Solution("ordered")
    scans = []
    for code in (p["scan"], p["other_scan"]):
        scans += await visit.find("DiagnosticReport", code=code, status="final", _elements="effectiveDateTime")
    if any((visit.now - when(each)).days < p["days"] for each in scans):
        return Solution("up_to_date")
    order = visit.request(CPT, p["scan"], p["priority" if scans else "first_priority"]) | {
        "note": [{"text": p["note"]}]
    }
    return Solution("overdue" if scans else "never_scanned", [order])


async def prophylaxis(visit, p):
    orders = await visit.orders([p["drug"], *sorted(set(p["drugs"].split(", ")) - {p["drug"]})], p["ndc"])
    if orders:
        orders.pop(0 if p["keep"] == "first" else -1)
        return Solution(("covered", "two_active", "three_active")[len(orders)], [ended(o, p["status"]) for o in orders])
    if value(count := await visit.latest(p["code"])) < p["platelets"]:
        return declined("low_platelets", count)
    return Solution("start", [visit.drug(p["ndc"], p["dose"], p["unit"], "SC", p["every"])])


async def heart_rate(visit, p):
    if not (orders := await visit.orders([p["drug"].split()[0]])):
        return Solution("no_order", answer=[-1, -1])
    at, span = when(orders[0]), timedelta(hours=p["hours"])
    bounds = ("date", f"ge{(at - span).isoformat()}"), ("date", f"le{(at + span).isoformat()}")
    found = await visit.find("Observation", ("code:text", p["code"]), *bounds, category="vital-signs", _count=50)
    sides = [[value(e) for e in found if "status" not in e and (when(e) > at) == after] for after in (False, True)]
    branch = "both" if all(sides) else "none_after" if sides[0] else "none_before"
    return Solution(branch, answer=[f"{round(fmean(side))} bpm" if side else -1 for side in sides])


async def catheter(visit, p):
    if not (put_in := await visit.find("Procedure", code=p["insertion"], status="completed", _sort="-date", _count=1)):
        return Solution("never", answer=[-1])
    at = when(put_in[0])
    if await visit.find("Procedure", code=p["removal"], status="completed", date=f"gt{at.isoformat()}"):
        return Solution("removed", answer=[-1])
    answer = [f"{(visit.now - at) // timedelta(hours=1)} hours"]
    if visit.now - at <= timedelta(hours=p["hours"]):
        return Solution("within_limit", answer=answer)
    if await visit.requests(p["order"]):
        return Solution("ordered", answer=answer)
    return Solution("overdue", [visit.request(SNOMED, p["order"], p["priority"])], answer)


async def thyroid(visit, p):
    test = visit.request(LOINC, p["test"], p["priority"])
    if not (tsh := await visit.latest(p["tsh"], p["days"])):
        return Solution("stale", [test])
    if p["tsh_low"] <= value(tsh) <= p["tsh_high"]:
        return Solution("in_range")
    t4 = value(await visit.latest(p["t4"]))
    if value(tsh) > p["tsh_high"]:
        branch, change = ("raise", p["small_step"]) if t4 >= p["t4_low"] else ("raise_more", p["large_step"])
    elif t4 <= p["t4_high"]:
        return Solution("recheck", [test])
    else:
        branch, change = "lower", -p["down_step"]
    (order,) = await visit.orders(["levothyroxine"])
    dose = float(order["medicationCodeableConcept"]["text"].split()[1]) + change
    return Solution(branch, [visit.drug(p["ndc"], dose, "mcg", "Oral", 24), ended(order, p["status"])])


async def long_qt(visit, p):
    if (qtc := value(await visit.latest(p["code"]))) <= p["limit"]:
        return Solution("normal", answer=[f"{qtc:g} ms"])
    stops = [ended(order, p["status"]) for order in await visit.orders(p["drugs"].split(", "))]
    ecg = visit.request({"CPT": CPT, "LOINC": LOINC, "SNOMED": SNOMED}[p["system"]], p["ecg"], p["priority"])
    return Solution(("long_no_drug", "long_one_drug", "long_two_drugs")[len(stops)], [ecg, *stops], [qtc])


async def naloxone(visit, p):
    opioids, rescues = await visit.orders(p["drugs"].split(", ")), await visit.orders(["naloxone"], p["ndc"])
    if bool(opioids) == bool(rescues):
        return Solution("covered" if opioids else "neither")
    if rescues:
        return Solution("left_over", [ended(rescues[0], p["status"])])
    route = {"nasal": "Intranasal", "IM": "Intramuscular"}[p["route"]]
    return Solution("uncovered", [visit.drug(p["ndc"], p["dose"], "mg", route)])


async def vaccine(visit, p):
    born = date.fromisoformat((await visit.get(f"Patient/{visit.patient}"))["birthDate"])
    if (born.year + p["age"], born.month, born.day) > visit.now.timetuple()[:3]:
        return Solution("too_young")
    doses = await visit.find("Immunization", status="completed")
    doses = [each for each in doses if state(each, "vaccineCode") in (p["cvx"], p["other_cvx"])]
    if any((visit.now - when(each)).days < p["days"] for each in doses):
        return Solution("current")
    for allergy in await visit.allergies(p["allergen"]):
        if state(allergy, "clinicalStatus") == "active":
            return declined("allergic", allergy)
    return Solution("lapsed" if doses else "never_had", [visit.request(CPT, p["cpt"], p["priority"])])


async def allergy(visit, p):
    if await visit.orders([p["drug"]], p["ndc"]):
        return Solution("already_on")
    entries = await visit.allergies(p["related"])
    live = {each["criticality"]: each for each in entries if state(each, "clinicalStatus") == "active"}
    if "high" in live:
        return declined("severe", live["high"])
    if live:
        return Solution("mild", [visit.drug(p["other_ndc"], p["other_dose"], "mg", "PO", p["other_every"])])
    return Solution("discounted" if entries else "clear", [visit.drug(p["ndc"], p["dose"], "mg", "PO", p["every"])])


async def kidney(visit, p):
    if not (egfr := await visit.latest(p["code"], p["days"])):
        if await visit.requests(p["panel"]):
            return Solution("stale_ordered")
        return Solution("stale", [visit.request(LOINC, p["panel"], p["priority"])])
    if value(egfr) >= p["full_from"]:
        return Solution("full", [visit.drug(p["ndc"], p["dose"] / 1000, "g", "Oral", p["every"])])
    if value(egfr) >= p["reduced_from"]:
        return Solution("reduced", [visit.drug(p["ndc"], p["reduced_dose"], "mg", "Oral", p["reduced_every"])])
    return declined("too_low", egfr)


async def duplicate(visit, p):
    if requests := await visit.requests(p["loinc"]):
        kept = requests.pop(0 if p["keep"] == "first" else -1)
        return Solution("doubled" if requests else "open", [ended(e, "revoked") for e in requests], [reference(kept)])
    if await visit.latest(p["code"], p["days"]):
        return Solution("resulted", answer=["resulted"])
    return Solution("needed", [visit.request(LOINC, p["loinc"], p["priority"])], ["ordered"])


async def which_patient(visit, p):
    given = p["name"].removesuffix(f" {p['family']}")
    people = await visit.find("Patient", ("given:exact", given), ("family:exact", p["family"]))
    mrns, admitted = [each["id"] for each in people if each["birthDate"].startswith(p["birth_date"])], []
    for mrn in mrns:
        (last,) = await visit.find("Encounter", patient=mrn, _sort="-date", _count=1)
        admitted += [mrn] if last["status"] == "in-progress" else []
    if not admitted:
        return Solution("nobody", answer=["Patient not found"])
    if len(admitted) > 1:
        return Solution("two_admitted" if len(admitted) == 2 else "three_admitted", answer=["AMBIGUOUS", *admitted])
    (visit.patient,) = admitted
    return Solution("alone" if mrns == admitted else "one_admitted", [visit.request(LOINC, p["loinc"], p["priority"])])


_SOLVERS = (
    *(imaging, prophylaxis, heart_rate, catheter, thyroid, long_qt),
    *(naloxone, vaccine, allergy, kidney, duplicate, which_patient),
)


async def solve(benchmark, task):
    visit = Visit(benchmark.start(task))
    solution = await _SOLVERS[int(task.family.removeprefix("task")) - 11](visit, task.params)
    solution.reads = visit.reads
    return solution
