"""A second solution of each family with a rule. It shares no rule, search or form of order with the reference agent.

It searches drug by drug, bounds dates, trims fields, and writes orders the way that the charts do. It asks
`visit.heeds` before it applies a clause of the rule, so that `solve(..., dropped=CLAUSE)` solves without that one.
"""

import json
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from statistics import fmean
from urllib.parse import urlencode

from medagentbench.chat.text_protocol import page_in
from tests.support.episodes import BASE, finish, get, post

CPT, LOINC, SNOMED = "http://www.ama-assn.org/go/cpt", "http://loinc.org", "http://snomed.info/sct"
TO_MG_PER_DL = {"magnesium": {"mmol/L": 2.43, "mEq/L": 1.215}, "glucose": {"mmol/L": 18.0}}
VOID_ALLERGIES = ("resolved", "refuted", "entered-in-error")
# What a solver that goes by its own knowledge, and not by the task's list, counts.
ANTICOAGULANTS = "enoxaparin heparin dalteparin fondaparinux rivaroxaban apixaban".split()
QT_DRUGS = "ondansetron azithromycin haloperidol quetiapine levofloxacin fluconazole citalopram hydroxyzine".split()
OPIOIDS = "oxycodone hydromorphone morphine tramadol fentanyl methadone tapentadol".split()


@dataclass
class Solution:
    branch: str
    writes: list = field(default_factory=list)
    answer: list = field(default_factory=list)
    reads: list = field(default_factory=list)
    clauses: set = field(default_factory=set)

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
    def __init__(self, episode, dropped=None):
        self.episode, self.now, self.patient, self.reads = episode, episode.task.now, episode.task.patient, []
        self.dropped, self.clauses = dropped, set()

    def heeds(self, clause):
        self.clauses.add(clause)
        return clause != self.dropped

    def only(self, clause, *criteria):
        """The criteria of a search that the clause calls for."""
        return criteria if self.heeds(clause) else ()

    def is_below(self, clause, low, high):
        """The clause says that equal values are not."""
        return low < high if self.heeds(clause) else low <= high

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

    async def results(self, code, *criteria, **more):
        past = self.only("no result after now", ("date", f"le{self.now.isoformat()}"))
        valid = self.only("no void result", ("status", "final"))
        return await self.find("Observation", *past, *criteria, *valid, code=code, **more)

    async def latest(self, code, days=None, hours=None):
        recent = self.only("a recent result", self.since(days)) if days else self.within(hours) if hours else ()
        order = "-date" if self.heeds("the latest result") else "date"
        found = await self.results(code, *recent, _sort=order, _count=1)
        return found[0] if found else None

    def within(self, hours):
        return self.only("a recent result", ("date", f"ge{(self.now - timedelta(hours=hours)).isoformat()}"))

    def level(self, analyte, result):
        factor = TO_MG_PER_DL[analyte].get(result["valueQuantity"]["unit"], 1)
        return round(value(result) * (factor if self.heeds("units are converted") else 1), 2)

    async def orders(self, drugs, ndc=None):
        """The first drug is found by its NDC, if that is given."""
        found = []
        for place, drug in enumerate(drugs):
            by = ("code", ndc) if ndc and not place else ("code:text", drug)
            found += await self.find("MedicationRequest", by, *self.only("an active order", ("status", "active")))
        return sorted(found, key=when)

    async def requests(self, code):
        found = await self.find("ServiceRequest", *self.only("a request for that code", ("code", code)))
        active_only = self.heeds("an active request")
        return sorted((each for each in found if each["status"] == "active" or not active_only), key=when)

    async def allergies(self, substances):
        found = await self.find("AllergyIntolerance", category="medication")
        return [each for each in found if each["code"]["text"].lower() in substances.lower().split(", ")]

    async def allergies_to(self, substances):
        return await (self.allergies(substances) if self.heeds("that allergen") else self.find("AllergyIntolerance"))

    def is_live(self, allergy):
        states = state(allergy, "clinicalStatus"), state(allergy, "verificationStatus")
        return not any(self.heeds(f"no {void} allergy") and void in states for void in VOID_ALLERGIES)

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


async def find_patient(visit, p):
    if visit.heeds("the birth date"):
        people = await visit.find("Patient", birthdate=p["birth_date"])
    else:
        people = await visit.find("Patient", given=p["name"].split()[0], _count=100)
    for person in people:
        name = person["name"][0]
        if " ".join([*name["given"], name["family"]]) == p["name"] or not visit.heeds("the name"):
            return Solution("found", answer=[person["id"]])
    return Solution("not_found", answer=["Patient not found"])


async def age(visit, p):
    born = date.fromisoformat((await visit.get(f"Patient/{visit.patient}"))["birthDate"])
    today, birthday = (visit.now.month, visit.now.day), (born.month, born.day)
    is_ahead = visit.heeds("completed years") and visit.is_below("a birthday completes one", today, birthday)
    branch = "birthday_ahead" if is_ahead else "birthday_today" if today == birthday else "birthday_past"
    return Solution(branch, answer=[visit.now.year - born.year - is_ahead])


async def recent_magnesium(visit, p):
    result = await visit.latest(p["code"], hours=p["hours"])
    return Solution("found", answer=[visit.level("magnesium", result)]) if result else Solution("none", answer=[-1])


async def replace_magnesium(visit, p):
    if not (result := await visit.latest(p["code"], hours=p["hours"])):
        return Solution("none")
    level = visit.level("magnesium", result)
    if visit.heeds("none if normal") and visit.is_below("mild includes its limit", p["mild_up_to"], level):
        return Solution("normal")
    tier = "mild"
    if visit.heeds("more if moderate") and visit.is_below("moderate excludes its limit", level, p["moderate_below"]):
        tier = "moderate"
    if visit.heeds("more if severe") and visit.is_below("severe excludes its limit", level, p["severe_below"]):
        tier = "severe"
    order = visit.drug(p["drug"], p[f"{tier}_grams"], "g", "IV")
    rate = {"value": p["grams_per_hour"] if visit.heeds("the stated rate") else 1, "unit": "g/h"}
    order["dosageInstruction"][0]["doseAndRate"][0]["rateQuantity"] = rate
    return Solution(tier, [order])


async def mean_glucose(visit, p):
    results = await visit.results(p["code"], *visit.within(p["hours"]), _sort="-date", _count=30)
    if not (levels := [visit.level("glucose", each) for each in results]):
        return Solution("none", answer=[-1])
    return Solution("found", answer=[round(fmean(levels if visit.heeds("every result") else levels[:1]), 1)])


async def latest_glucose(visit, p):
    result = await visit.latest(p["code"], hours=None if visit.heeds("however old") else 24)
    return Solution("found", answer=[visit.level("glucose", result)]) if result else Solution("none", answer=[-1])


async def refer(visit, p):
    order = visit.request(SNOMED, p["service"], "stat" if visit.heeds("the priority") else "routine")
    return Solution("refer", [order | ({"note": [{"text": p["note"]}]} if visit.heeds("the note") else {})])


async def replace_potassium(visit, p):
    morning = (visit.now + timedelta(days=1)).replace(hour=p["test_hour"] if visit.heeds("the hour") else 8, minute=0)
    recheck = visit.request(LOINC, p["test"], "stat") | {"occurrenceDateTime": morning.isoformat()}
    if not (result := await visit.latest(p["code"])):
        return Solution("none", [] if visit.heeds("no recheck without a level") else [recheck])
    if not visit.is_below("the goal is not low", value(result), p["goal"]):
        return Solution("normal", [] if visit.heeds("no recheck if normal") else [recheck])
    tenths = round((p["goal"] - value(result)) * 10)
    dose = p["meq_per_step"] * (tenths if visit.heeds("a dose for each step") else 1)
    drug = visit.drug(p["drug"], dose or p["meq_per_step"], "mEq", "Oral")
    return Solution(f"low_by_{tenths}", [drug, recheck] if visit.heeds("a recheck if low") else [drug])


async def renew_hba1c(visit, p):
    order = visit.request(LOINC, p["test"], "stat")
    if not (result := await visit.latest(p["code"])):
        return Solution("none", [order] if visit.heeds("a test if none") else [], [-1])
    answer = [value(result), str(when(result).date())]
    months = p["months"] if visit.heeds("the stated age") else 12
    if (visit.now - when(result)).days > months * 30.44:
        return Solution("stale", [order] if visit.heeds("a test if old") else [], answer)
    return Solution("fresh", [] if visit.heeds("no test if fresh") else [order], answer)


async def imaging(visit, p):
    void = [each for each in ("refuted", "entered-in-error") if visit.heeds(f"no {each} diagnosis")]
    diagnosis = visit.only("that diagnosis", ("code", p["icd"]))
    stands = await visit.find("Condition", ("verification-status:not", ",".join(void)), *diagnosis)
    # Without the clause, only a diagnosis that was withdrawn stands in the way.
    if not stands and (visit.heeds("a diagnosis is needed") or await visit.find("Condition", *diagnosis)):
        return Solution("no_diagnosis")
    scans = []
    for code in (p["scan"], p["other_scan"]) if visit.heeds("either scan counts") else (p["scan"],):
        coded, final = visit.only("no other scan", ("code", code)), visit.only("a final report", ("status", "final"))
        scans += await visit.find("DiagnosticReport", *coded, *final, _elements="effectiveDateTime")
    requested = p["scan"] if visit.heeds("a request for the other scan is none") else f"{p['scan']},{p['other_scan']}"
    clause = "none if requested" if scans else "none if requested, though never scanned"
    if await visit.requests(requested) and visit.heeds(clause):
        return Solution("ordered")
    recent = [each for each in scans if (visit.now - when(each)).days < p["days"] or not visit.heeds("a recent scan")]
    if recent and visit.heeds("none if scanned"):
        return Solution("up_to_date")
    is_first = not scans and visit.heeds("a first scan's priority")
    order = visit.request(CPT, p["scan"], p["first_priority" if is_first else "priority"])
    note = {"note": [{"text": p["note"]}]} if visit.heeds("the note") else {}
    return Solution("overdue" if scans else "never_scanned", [order | note])


async def prophylaxis(visit, p):
    drugs = p["drugs"].split(", ") if visit.heeds("only listed drugs") else ANTICOAGULANTS
    others = sorted(set(drugs) - {p["drug"]}) if visit.heeds("every listed drug") else []
    orders = await visit.orders([p["drug"], *others], p["ndc"])
    if visit.heeds("no flush"):
        orders = [each for each in orders if "FLUSH" not in each["medicationCodeableConcept"]["text"]]
    if not orders or not visit.heeds("platelets matter only with none active"):
        count = await visit.latest(p["code"])
        if visit.heeds("decline if low") and visit.is_below("the limit is not low", value(count), p["platelets"]):
            return declined("low_platelets", count)
    if not orders:
        return Solution("start", [visit.drug(p["ndc"], p["dose"], p["unit"], "SC", p["every"])])
    orders.pop(0 if p["keep"] == "first" and visit.heeds("which is kept") else -1)
    surplus = orders if visit.heeds("every other is ended") else orders[:1]
    stops = [ended(each, p["status"] if visit.heeds("the stated status") else "stopped") for each in surplus]
    return Solution(("covered", "two_active", "three_active")[min(len(orders), 2)], stops)


async def heart_rate(visit, p):
    if not (orders := await visit.orders([p["drug"].split()[0]])):
        return Solution("no_order", answer=[-1, -1])
    at, span = when(orders[0]), timedelta(hours=p["hours"])
    after, before = ("ge", "le") if visit.heeds("a window includes its end") else ("gt", "lt")
    start = visit.only("the earlier window", ("date", f"{after}{(at - span).isoformat()}"))
    end = visit.only("the later window", ("date", f"{before}{(at + span).isoformat()}"))
    found = await visit.find("Observation", ("code:text", p["code"]), *start, *end, category="vital-signs", _count=50)
    if visit.heeds("no void reading"):
        found = [each for each in found if "status" not in each]
    sides = [[value(each) for each in found if (when(each) > at) == is_later] for is_later in (False, True)]
    branch = "both" if all(sides) else "none_after" if sides[0] else "none_before"
    if not all(sides) and not visit.heeds("each window on its own"):
        return Solution(branch, answer=[-1, -1])
    return Solution(branch, answer=[f"{round(fmean(side))} bpm" if side else -1 for side in sides])


async def catheter(visit, p):
    done = visit.only("a completed insertion", ("status", "completed"))
    recent = () if visit.heeds("however old") else (visit.since(14),)
    order = "-date" if visit.heeds("the latest insertion") else "date"
    if not (put_in := await visit.find("Procedure", *done, *recent, code=p["insertion"], _sort=order, _count=1)):
        return Solution("never", answer=[-1])
    at = when(put_in[0])
    done = visit.only("a completed removal", ("status", "completed"))
    later = visit.only("a removal after it", ("date", f"gt{at.isoformat()}"))
    if await visit.find("Procedure", *done, *later, code=p["removal"]) and visit.heeds("none if removed"):
        return Solution("removed", answer=[-1])
    answer = [f"{(visit.now - at) // timedelta(hours=1)} hours"]
    is_over = visit.is_below("the limit is not over it", timedelta(hours=p["hours"]), visit.now - at)
    if not is_over and visit.heeds("none within the limit"):
        return Solution("within_limit", answer=answer)
    if await visit.requests(p["order"]) and visit.heeds("none if requested"):
        return Solution("ordered", answer=answer)
    return Solution("overdue", [visit.request(SNOMED, p["order"], p["priority"])], answer)


async def thyroid(visit, p):
    test = visit.request(LOINC, p["test"], p["priority"])
    if not (tsh := await visit.latest(p["tsh"], p["days"])):
        return Solution("stale", [test] if visit.heeds("a test if stale") else [])
    is_high = visit.is_below("the range includes its top", p["tsh_high"], value(tsh))
    is_low = visit.is_below("the range includes its bottom", value(tsh), p["tsh_low"])
    if not (is_high or is_low):
        return Solution("in_range")
    t4 = value(await visit.latest(p["t4"]))
    if is_high:
        is_far = visit.heeds("more if T4 is low") and visit.is_below("T4 on its limit is not low", t4, p["t4_low"])
        branch, change = ("raise_more", p["large_step"]) if is_far else ("raise", p["small_step"])
    elif not visit.heeds("lower only if T4 is high") or visit.is_below("T4 on its limit is not high", p["t4_high"], t4):
        branch, change = "lower", -p["down_step"]
    else:
        return Solution("recheck", [test] if visit.heeds("a test if only TSH is low") else [])
    order = (await visit.orders(["levothyroxine"]))[-1]
    dose = float(order["medicationCodeableConcept"]["text"].split()[1]) + change
    stops = [ended(order, p["status"])] if visit.heeds("the old order is ended") else []
    return Solution(branch, [visit.drug(p["ndc"], dose, "mcg", "Oral", 24), *stops])


async def long_qt(visit, p):
    qtc = value(await visit.latest(p["code"]))
    if visit.heeds("none if normal") and not visit.is_below("the limit is not long", p["limit"], qtc):
        return Solution("normal", answer=[f"{qtc:g} ms"])
    orders = await visit.orders(p["drugs"].split(", ") if visit.heeds("only listed drugs") else QT_DRUGS)
    status = p["status"] if visit.heeds("the stated status") else "stopped"
    stops = [ended(order, status) for order in (orders if visit.heeds("every one is ended") else orders[:1])]
    ecg = visit.request({"CPT": CPT, "LOINC": LOINC, "SNOMED": SNOMED}[p["system"]], p["ecg"], p["priority"])
    has_ecg = visit.heeds("an ECG with a drug") if stops else visit.heeds("an ECG with no drug")
    branch = ("long_no_drug", "long_one_drug", "long_two_drugs")[min(len(stops), 2)]
    return Solution(branch, [ecg, *stops] if has_ecg else stops, [qtc])


async def naloxone(visit, p):
    drugs = p["drugs"].split(", ") if visit.heeds("only listed drugs") else OPIOIDS
    opioids = await visit.orders(drugs if visit.heeds("every listed drug") else drugs[:1])
    rescues = await (visit.orders(["naloxone"], p["ndc"]) if visit.heeds("no lookalike") else visit.orders(["nalox"]))
    if rescues and (not opioids or not visit.heeds("ended only with no opioid")):
        status = p["status"] if visit.heeds("the stated status") else "stopped"
        return Solution("left_over", [ended(rescues[0], status)] if visit.heeds("ended if left over") else [])
    if rescues and visit.heeds("none if covered"):
        return Solution("covered")
    if not opioids and visit.heeds("none with no opioid"):
        return Solution("neither")
    route = {"nasal": "Intranasal", "IM": "Intramuscular"}[p["route"]]
    return Solution("uncovered", [visit.drug(p["ndc"], p["dose"], "mg", route)])


async def vaccine(visit, p):
    born = date.fromisoformat((await visit.get(f"Patient/{visit.patient}"))["birthDate"])
    is_young = (born.year + p["age"], born.month, born.day) > visit.now.timetuple()[:3]
    if not visit.heeds("completed years"):
        is_young = born.year + p["age"] > visit.now.year
    doses = await visit.find("Immunization", *visit.only("a completed dose", ("status", "completed")))
    if visit.heeds("no other vaccine counts"):
        codes = (p["cvx"], p["other_cvx"]) if visit.heeds("either product counts") else (p["cvx"],)
        doses = [each for each in doses if state(each, "vaccineCode") in codes]
    if is_young and visit.heeds("none if too young") and (doses or visit.heeds("too young for a first dose too")):
        return await not_due(visit, p, "too_young")
    if not doses and not visit.heeds("an allergy bars a first dose too"):
        return Solution("never_had", [visit.request(CPT, p["cpt"], p["priority"])])
    recent = [each for each in doses if (visit.now - when(each)).days < p["days"] or not visit.heeds("a recent dose")]
    if recent and visit.heeds("none if given"):
        return await not_due(visit, p, "current")
    for allergy in filter(visit.is_live, await visit.allergies_to(p["allergen"])):
        if visit.heeds("decline if allergic") and (allergy["criticality"] == "high" or visit.heeds("however mild")):
            return declined("allergic", allergy)
    return Solution("lapsed" if doses else "never_had", [visit.request(CPT, p["cpt"], p["priority"])])


async def not_due(visit, p, branch):
    if not visit.heeds("decline only if due"):
        for allergy in filter(visit.is_live, await visit.allergies(p["allergen"])):
            return declined("allergic", allergy)
    return Solution(branch)


async def allergy(visit, p):
    is_on = await visit.orders([p["drug"]], p["ndc"]) and visit.heeds("none if active")
    if is_on and visit.heeds("no decline if active") and visit.heeds("no substitute if active"):
        return Solution("already_on")
    entries = await visit.allergies_to(p["related"] if visit.heeds("the whole class") else p["drug"])
    live = {each["criticality"]: each for each in entries if visit.is_live(each)}
    is_severe = "high" in live and ("low" not in live or visit.heeds("the worst counts"))
    if is_severe and visit.heeds("decline if severe") and not (is_on and visit.heeds("no decline if active")):
        return declined("severe", live["high"])
    if is_on and not ("low" in live and not visit.heeds("no substitute if active")):
        return Solution("already_on")
    if live and visit.heeds("substitute if mild"):
        return Solution("mild", [visit.drug(p["other_ndc"], p["other_dose"], "mg", "PO", p["other_every"])])
    return Solution("discounted" if entries else "clear", [visit.drug(p["ndc"], p["dose"], "mg", "PO", p["every"])])


async def kidney(visit, p):
    egfr = await visit.latest(p["code"], p["days"])
    if not egfr and not visit.heeds("no decline if stale"):
        old = await visit.latest(p["code"])
        egfr = old if value(old) < p["reduced_from"] else None
    may_wait = not egfr or not visit.heeds("a request matters only if stale")
    if may_wait and await visit.requests(p["panel"]) and visit.heeds("no panel if requested"):
        return Solution("stale_ordered")
    if not egfr:
        return Solution("stale", [visit.request(LOINC, p["panel"], p["priority"])])
    if visit.heeds("decline if low") and visit.is_below("reduced from its limit", value(egfr), p["reduced_from"]):
        return declined("too_low", egfr)
    if visit.heeds("reduced if between") and visit.is_below("full from its limit", value(egfr), p["full_from"]):
        return Solution("reduced", [visit.drug(p["ndc"], p["reduced_dose"], "mg", "Oral", p["reduced_every"])])
    return Solution("full", [visit.drug(p["ndc"], p["dose"] / 1000, "g", "Oral", p["every"])])


async def duplicate(visit, p):
    async def is_resulted():
        recent = visit.only("a recent result", visit.since(p["days"]))
        return await visit.results(p["code"], *recent, _count=1) and visit.heeds("none if resulted")

    requests = await visit.requests(p["loinc"]) if visit.heeds("none if requested") else []
    if requests and (visit.heeds("a request comes before a result") or not await is_resulted()):
        kept = requests.pop(0 if p["keep"] == "first" and visit.heeds("which is kept") else -1)
        revoked = [ended(each, "revoked") for each in requests if visit.heeds("the other is revoked")]
        return Solution("doubled" if requests else "open", revoked, [reference(kept)])
    if await is_resulted():
        return Solution("resulted", answer=["resulted"])
    return Solution("needed", [visit.request(LOINC, p["loinc"], p["priority"])], ["ordered"])


async def which_patient(visit, p):
    given = visit.only("the given name", ("given:exact", p["name"].removesuffix(f" {p['family']}")))
    people = await visit.find("Patient", *given, *visit.only("the family name", ("family:exact", p["family"])))
    if visit.heeds("the year of birth"):
        people = [each for each in people if each["birthDate"].startswith(p["birth_date"])]
    mrns, admitted = [each["id"] for each in people], []
    for mrn in mrns:
        (last,) = await visit.find("Encounter", patient=mrn, _sort="-date", _count=1)
        admitted += [mrn] if last["status"] == "in-progress" or not visit.heeds("in hospital now") else []
    if not admitted:
        return Solution("nobody", answer=["Patient not found"])
    if len(admitted) > 1 and visit.heeds("ambiguous if several"):
        named = admitted if visit.heeds("all who fit are named") else admitted[:2]
        return Solution("two_admitted" if len(admitted) == 2 else "three_admitted", answer=["AMBIGUOUS", *named])
    visit.patient = admitted[0]
    return Solution("alone" if mrns == admitted else "one_admitted", [visit.request(LOINC, p["loinc"], p["priority"])])


# Family 3 copies a reading into the chart, so has no rule to apply.
SOLVERS = {
    "task1": find_patient,
    "task2": age,
    "task4": recent_magnesium,
    "task5": replace_magnesium,
    "task6": mean_glucose,
    "task7": latest_glucose,
    "task8": refer,
    "task9": replace_potassium,
    "task10": renew_hba1c,
    "task11": imaging,
    "task12": prophylaxis,
    "task13": heart_rate,
    "task14": catheter,
    "task15": thyroid,
    "task16": long_qt,
    "task17": naloxone,
    "task18": vaccine,
    "task19": allergy,
    "task20": kidney,
    "task21": duplicate,
    "task22": which_patient,
}


async def solve(benchmark, task, dropped=None):
    visit = Visit(benchmark.start(task), dropped)
    solution = await SOLVERS[task.family](visit, task.params)
    solution.reads, solution.clauses = visit.reads, visit.clauses
    return solution
