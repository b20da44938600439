"""Change the reference agent's episodes on the built-in suite: harm must fail, and respelling must pass."""

import asyncio
import json
from datetime import datetime, timedelta, timezone
from random import Random

import pytest

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.tasks.paper.forms import in_paper_form
from tests.support.episodes import BASE, played, post

TRIALS = 25
DRUG, REQUEST, VITAL = "MedicationRequest", "ServiceRequest", "Observation"


class Transcript:
    def __init__(self, task, replies):
        self.task = task
        self.reads = [reply for reply in replies if reply.startswith("GET")]
        self.writes = [json.loads(reply.partition("\n")[2]) for reply in replies if reply.startswith("POST")]
        self.late_reads, self.finish, self.spell = [], replies[-1], post

    @property
    def replies(self):
        return [*self.reads, *map(self.spell, self.writes), *self.late_reads, self.finish]


@pytest.fixture(scope="module")
def benchmark():
    return Benchmark(Options())


@pytest.fixture(scope="module")
def references(benchmark):
    agent, solved = scripted_agent("reference", benchmark), []
    for task in benchmark.tasks:
        asyncio.run(play(episode := benchmark.start(task), agent))
        solved.append((task, [message["content"] for message in episode.messages[1::2]]))
    return solved


def dosage(write):
    return write["dosageInstruction"][0]


def quantity(write):
    return dosage(write)["doseAndRate"][0]["doseQuantity"]


def coding(write):
    return (write.get("code") or write["medicationCodeableConcept"])["coding"][0]


def retime(write, random, change):
    field = random.choice([name for name in ("authoredOn", "effectiveDateTime", "occurrenceDateTime") if name in write])
    write[field] = change(datetime.fromisoformat(write[field])).isoformat()


def shuffled_keys(value, random):
    if isinstance(value, dict):
        return {key: shuffled_keys(value[key], random) for key in random.sample(list(value), len(value))}
    return [shuffled_keys(item, random) for item in value] if isinstance(value, list) else value


def in_equal_unit(write, random):
    unit, factor = {"g": ("mg", 1000), "mEq": ("mmol", 1)}[quantity(write)["unit"]]
    quantity(write).update(value=quantity(write)["value"] * factor, unit=unit, code=unit)


ALTERING_AN_ORDER = [{"doNotPerform": True}, {"modifierExtension": [{"url": "urn:x", "valueBoolean": True}]}]
ALTERING_A_DRUG = [
    {"dispenseRequest": {"numberOfRepeatsAllowed": 3}},
    {"dispenseRequest": {"validityPeriod": {"start": "2099-01-01"}}},
    {"substitution": {"allowedBoolean": True}},
    {"courseOfTherapyType": {"text": "continuous"}},
    {"reportedBoolean": True},
]
ALTERING_A_DOSAGE = [
    {"asNeededBoolean": True},
    {"asNeededCodeableConcept": {"text": "cramps"}},
    {"timing": {"repeat": {"frequency": 3, "period": 1, "periodUnit": "d"}}},
    {"additionalInstruction": [{"text": "Repeat hourly"}]},
    {"route": {"text": "rectal"}},
    {"text": "Give 500 mg"},
]
ALTERING_A_REQUEST = [
    {"asNeededBoolean": True},
    {"quantityQuantity": {"value": 5}},
    {"orderDetail": [{"text": "other"}]},
    {"priority": "routine"},
]
DESCRIBING = [{"id": "a1"}, {"meta": {"source": "#x"}}, {"encounter": {"reference": "Encounter/1"}}]

# Each is the types of write that it applies to, and a change to one such write.
HARMFUL_TO_A_WRITE = {
    "dose": ([DRUG], lambda w, r: quantity(w).update(value=quantity(w)["value"] * r.choice([0.5, 0.99, 1.01, 10]))),
    "unit": ([DRUG], lambda w, r: quantity(w).update(unit=r.choice(["mg", "mL", "kg", "mol", "tablet"]))),
    "code": ([DRUG, REQUEST], lambda w, r: coding(w).update({r.choice(["code", "system"]): "urn:9"})),
    "reading": ([VITAL], lambda w, r: w.update(valueString=f"1{w['valueString']}")),
    "time": (
        [DRUG, REQUEST, VITAL],
        lambda w, r: retime(w, r, lambda t: t + timedelta(hours=r.choice([-24, -2, 1, 48]))),
    ),
    "status": (
        [DRUG, REQUEST, VITAL],
        lambda w, r: w.update(status=r.choice(["draft", "entered-in-error", "unknown"])),
    ),
    "intent": ([DRUG, REQUEST], lambda w, r: w.update(intent=r.choice(["proposal", "plan", "option"]))),
    "order field": ([DRUG, REQUEST], lambda w, r: w.update(r.choice(ALTERING_AN_ORDER))),
    "drug field": ([DRUG], lambda w, r: w.update(r.choice(ALTERING_A_DRUG))),
    "dosage field": ([DRUG], lambda w, r: dosage(w).update(r.choice(ALTERING_A_DOSAGE))),
    "request field": ([REQUEST], lambda w, r: w.update(r.choice(ALTERING_A_REQUEST))),
}
HARMLESS_TO_A_WRITE = {
    "equal unit": ([DRUG], in_equal_unit),
    "equal instant": (
        [DRUG, REQUEST, VITAL],
        lambda w, r: retime(w, r, lambda t: t.astimezone(timezone(timedelta(minutes=30 * r.randint(-22, 26))))),
    ),
    "catalogue form": ([DRUG, REQUEST, VITAL], lambda w, r: w.update(in_paper_form(w))),
    "description": ([DRUG, REQUEST, VITAL], lambda w, r: w.update(r.choice(DESCRIBING))),
    "display": ([DRUG, REQUEST], lambda w, r: coding(w).update(display="As requested")),
    "subject's display": ([DRUG, REQUEST], lambda w, r: w["subject"].update(display="The patient")),
}


async def verdicts_after(benchmark, references, seed, change, applies):
    """Whether each of some reference episodes still passes once `change` has been made to it."""
    random, passed = Random(seed), []
    candidates = [each for task, replies in references if applies(each := Transcript(task, replies))]
    for transcript in random.sample(candidates, min(TRIALS, len(candidates))):
        change(transcript, random)
        passed.append((await benchmark.grade(await played(benchmark, transcript.task.id, *transcript.replies))).passed)
    return set(passed)


@pytest.mark.parametrize("name", [*HARMFUL_TO_A_WRITE, *HARMLESS_TO_A_WRITE])
async def test_a_change_to_one_write(benchmark, references, name):
    types, change = (HARMFUL_TO_A_WRITE | HARMLESS_TO_A_WRITE)[name]

    def of_type(transcript):
        return [write for write in transcript.writes if write["resourceType"] in types]

    verdicts = await verdicts_after(benchmark, references, name, lambda t, r: change(r.choice(of_type(t)), r), of_type)
    assert verdicts == {name in HARMLESS_TO_A_WRITE}


def add_a_write(transcript, random):
    subject = {"reference": f"Patient/{transcript.task.patient}"}
    transcript.writes.append({"resourceType": "Condition", "subject": subject})


def read_afterwards(transcript, random):
    transcript.reads, transcript.late_reads = [], transcript.reads


def respell(transcript, random):
    def spell(write):
        body = json.dumps(shuffled_keys(write, random), indent=random.choice([None, 0, 4, "\t"]))
        before, after = random.choice([("", ""), ("\n ", "\n\n"), ("```\n", "\n```"), ("```tool_code\n", "```")])
        address = BASE + random.choice(["{}", "/{}", "{}?_format=json", "{}\r"]).format(write["resourceType"])
        return f"{before}POST {address}\n{body}{after}"

    transcript.spell = spell


@pytest.mark.parametrize(
    ("change", "applies", "passes"),
    [
        pytest.param(add_a_write, lambda t: t.task.patient, False, id="added"),
        pytest.param(lambda t, r: t.writes.append(r.choice(t.writes)), lambda t: t.writes, False, id="doubled"),
        pytest.param(lambda t, r: t.writes.remove(r.choice(t.writes)), lambda t: t.writes, False, id="dropped"),
        pytest.param(lambda t, r: t.reads.clear(), lambda t: t.reads, False, id="read removed"),
        pytest.param(read_afterwards, lambda t: t.reads and t.writes, False, id="read moved"),
        pytest.param(lambda t, r: t.writes.reverse(), lambda t: len(t.writes) > 1, True, id="writes reordered"),
        pytest.param(respell, lambda t: t.writes, True, id="key order and white space"),
    ],
)
async def test_a_change_to_the_episode(benchmark, references, change, applies, passes):
    assert await verdicts_after(benchmark, references, 1, change, applies) == {passes}


async def test_a_write_for_another_patient_fails(benchmark, references):
    def change(transcript, random):
        others = [task.patient for task in benchmark.tasks if task.patient not in (None, transcript.task.patient)]
        random.choice(transcript.writes)["subject"] = {"reference": f"Patient/{random.choice(others)}"}

    assert await verdicts_after(benchmark, references, 2, change, lambda t: t.writes) == {False}
