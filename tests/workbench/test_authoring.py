import sqlite3
from contextlib import closing

import pytest

from medagentbench.ehr.importer.build import import_files
from medagentbench.errors import UsageError
from tests.support.workbench import PATIENT, Refused, answer_is, workbench


async def clinic(api, *datasets):
    environment = await api("environments", "create", name="Clinic")
    simulator = await api("simulators", "create", type="fhir", name="EHR")
    await api("environments", "addSimulator", id=environment["id"], simulatorId=simulator["id"])
    for fields in datasets:
        dataset = await api("datasets", "create", name="Data", **fields)
        await api("environments", "addDataset", id=environment["id"], datasetId=dataset["id"])
    return await api("environments", "get", id=environment["id"])


async def fhir_url(api, environment):
    return (await api("playgrounds", "create", environmentId=environment["id"]))["sandboxes"][0]["url"]


async def ids_found(api, url):
    return [entry["resource"]["id"] for entry in (await api.request("GET", url)).json().get("entry", [])]


async def test_every_authored_entity_is_created_read_updated_and_deleted(api):
    made = {}

    async def make(tool, prefix, **fields):
        made[tool] = entity = await api(tool, "create", name="Old", description="Note", **fields)
        assert entity["id"].startswith(f"{prefix}_")
        assert await api(tool, "get", id=entity["id"]) == entity
        return entity["id"]

    await make("simulators", "sim", type="PAYER", config={"name": "Plan"})
    await make("datasets", "ds", resources=[PATIENT])
    benchmark = await make("benchmarks", "bm", environmentId=await make("environments", "env"), timeout=5)
    await make(
        "evals", "eval", taskId=await make("tasks", "task", benchmarkId=benchmark, instruction="Do"), **answer_is(1)
    )
    assert made["simulators"]["type"] == "Payer"
    for tool, old in reversed(made.items()):
        new = await api(tool, "update", id=old["id"], name="New", description=None)
        assert {name for name in old | new if old.get(name) != new.get(name)} == {"name", "description", "updatedAt"}
        assert [item["name"] for item in await api.items(tool)] == ["New"]
        await api(tool, "delete", id=old["id"])
        with pytest.raises(Refused, match="404 not_found"):
            await api(tool, "get", id=old["id"])


async def test_pages_miss_nothing_when_an_item_is_deleted_between_them(api):
    ids = [(await api("environments", "create", name=str(n)))["id"] for n in range(4)]
    first = await api("environments", "list", limit=2)
    await api("environments", "delete", id=ids[1])
    second = await api("environments", "list", limit=2, cursor=first["nextCursor"])
    assert [item["id"] for item in first["items"] + second["items"]] == ids
    assert second["nextCursor"] is None


async def test_what_is_linked_or_in_use_is_a_conflict(api):
    environment = await clinic(api, {"resources": [PATIENT]})
    (simulator,), (dataset,) = environment["simulatorIds"], environment["datasetIds"]
    other = await api("simulators", "create", type="FHIR", name="Second")
    playground = await api("playgrounds", "create", environmentId=environment["id"])
    for tool, action, fields in [
        ("environments", "addSimulator", {"id": environment["id"], "simulatorId": simulator}),
        ("environments", "addSimulator", {"id": environment["id"], "simulatorId": other["id"]}),
        ("environments", "addDataset", {"id": environment["id"], "datasetId": dataset}),
        ("environments", "delete", {"id": environment["id"]}),
        ("simulators", "delete", {"id": simulator}),
        ("simulators", "update", {"id": simulator, "type": "Payer"}),
        ("datasets", "delete", {"id": dataset}),
    ]:
        with pytest.raises(Refused, match="409 conflict"):
            await api(tool, action, **fields)
    await api("environments", "removeSimulator", id=environment["id"], simulatorId=simulator)
    await api("simulators", "delete", id=simulator)
    await api("playgrounds", "teardown", id=playground["id"])
    await api("environments", "delete", id=environment["id"])


async def test_deleting_a_benchmark_leaves_no_orphan(api):
    await api("benchmarks", "delete", id=await api.benchmark([[answer_is(1)]]))
    assert await api.items("tasks") == await api.items("evals") == []


@pytest.mark.parametrize(
    ("tool", "fields", "message"),
    [
        ("simulators", {"type": "Fax"}, "400.*FHIR, Payer"),
        ("simulators", {"type": "Payer", "config": {"rules": [{"decision": "maybe"}]}}, "400.*rules.0.decision"),
        ("environments", {"colour": "red"}, "400.*The fields are"),
        ("benchmarks", {"environmentId": "env_0"}, "404.*List environments"),
        ("evals", {"taskId": "task_0"}, "400.*either assert or criterion"),
        ("datasets", {"resources": [{"resourceType": "Patiant"}]}, r"400.*resources\[0\].*Patiant"),
        ("datasets", {"resources": [PATIENT | {"birthDate": "04/09/1961"}]}, "400.*birthDate must be a date"),
        ("datasets", {"resources": [{"resourceType": "Condition", "subject": "Patient/1"}]}, "400.*subject is a Ref"),
        ("datasets", {"resources": [PATIENT, PATIENT | {"gender": "male"}]}, "409.*Patient/p1 is given twice"),
    ],
)
async def test_a_bad_definition_is_refused_by_cause_and_not_kept(api, tool, fields, message):
    with pytest.raises(Refused, match=message):
        await api(tool, "create", name="Bad", **fields)
    assert await api.items(tool) == []


async def test_inline_generated_and_stored_records_are_one_chart(tmp_path):
    (tmp_path / "in.ndjson").write_text('{"resourceType": "Patient", "id": "stored", "identifier": [{"value": "7"}]}')
    import_files([tmp_path / "in.ndjson"], tmp_path / "charts.db")
    entries = [
        {"fullUrl": "urn:uuid:a", "resource": PATIENT},
        {"resource": {"resourceType": "Condition", "id": "c1", "subject": {"reference": "urn:uuid:a"}}},
        {"resource": {"resourceType": "Condition", "id": "c2", "subject": {"reference": "Patient?identifier=7"}}},
    ]
    bundle = {"resourceType": "Bundle", "type": "transaction", "entry": entries}
    async with workbench(tmp_path, data_folders=[tmp_path]) as api:
        environment = await clinic(api, {"bundle": bundle}, {"generated": {"patients": 2}}, {"store": "charts.db"})
        url = await fhir_url(api, environment)
        assert await ids_found(api, f"{url}Patient") == ["S1000000", "S1000001", "p1", "stored"]
        assert await ids_found(api, f"{url}Patient?_offset=3") == ["stored"]
        assert await ids_found(api, f"{url}Condition?patient=p1,stored") == ["c1", "c2"]
        assert len(await ids_found(api, f"{url}Observation?patient=S1000001")) == 20
        with pytest.raises(Refused, match=r"409.*Patient/stored is given twice"):
            await api("datasets", "update", id=environment["datasetIds"][0], resources=[PATIENT | {"id": "stored"}])
        assert "resources" not in await api("datasets", "get", id=environment["datasetIds"][0])


async def test_a_store_outside_the_allowed_folders_is_refused(tmp_path):
    (tmp_path / "in.ndjson").write_text('{"resourceType": "Patient", "id": "1"}')
    import_files([tmp_path / "in.ndjson"], outside := tmp_path / "charts.db")
    (allowed := tmp_path / "allowed").mkdir()
    (allowed / "link.db").symlink_to(outside)
    async with workbench(tmp_path, data_folders=[allowed]) as api:
        for name in (str(outside), "../charts.db", "link.db", "missing.db"):
            with pytest.raises(Refused, match=r"400.*--allow-folder"):
                await api("datasets", "create", name="Store", store=name)


async def test_playgrounds_share_nothing_and_keep_their_events(api):
    environment = await clinic(api, {"resources": [PATIENT]})
    first = await api("playgrounds", "create", environmentId=environment["id"])
    sandbox = first["sandboxes"][0]
    written = await api(
        "sandboxes", "request", id=sandbox["id"], method="put", path="Patient/p2", body=PATIENT | {"id": "p2"}
    )
    assert written["status"] == 201
    await api("datasets", "update", id=environment["datasetIds"][0], resources=[PATIENT | {"id": "p3"}])
    assert await ids_found(api, f"{sandbox['url']}Patient") == ["p1", "p2"]
    assert await ids_found(api, f"{await fhir_url(api, environment)}Patient") == ["p3"]
    assert (await api("playgrounds", "teardown", id=first["id"]))["status"] == "Ended"
    assert (await api.request("GET", f"{sandbox['url']}Patient")).status_code == 404
    events = (await api("sandboxes", "events", id=sandbox["id"]))["items"]
    assert [(each["method"], each["path"], each["resources"]) for each in events] == [
        ("PUT", "/Patient/p2", ["Patient/p2"]),
        ("GET", "/Patient", ["Patient/p1", "Patient/p2"]),
    ]


async def test_a_decimal_keeps_its_precision(api):
    body = '{"name": "D", "resources": [{"resourceType": "Observation", "id": "o", "valueQuantity": {"value": 1.50}}]}'
    dataset = (await api.request("POST", "/v1/datasets", content=body)).json()
    environment = await clinic(api)
    await api("datasets", "update", id=dataset["id"], name="Renamed")
    await api("environments", "addDataset", id=environment["id"], datasetId=dataset["id"])
    assert '"value": 1.50' in (await api.request("GET", f"{await fhir_url(api, environment)}Observation/o")).text


@pytest.mark.slow
async def test_a_file_that_is_newer_foreign_or_in_use_is_refused_and_left_alone(tmp_path):
    async def refused(message):
        with pytest.raises(UsageError, match=message):
            async with workbench(tmp_path):
                pass

    path = tmp_path / "workbench.db"
    async with workbench(tmp_path):
        await refused("Another workbench")
    for pragma, message in (("user_version = 9", "format 9"), ("application_id = 1", "not a workbench database")):
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(f"PRAGMA {pragma}")
        await refused(message)
    path.write_text("My notes, which are no database at all.")
    await refused("not a database")
    assert path.read_text().startswith("My notes")


async def test_an_interaction_may_name_its_simulator_by_id(api):
    await api.benchmark([[]])
    (task,), (simulator,) = await api.items("tasks"), await api.items("simulators")
    criterion = {"type": "interaction", "simulator": simulator["id"]}
    created = await api("evals", "create", taskId=task["id"], name="Looks", criterion=criterion)
    assert created["criterion"]["simulator"] == "FHIR"
    with pytest.raises(Refused, match=r"404.*sim_gone"):
        await api("evals", "update", id=created["id"], criterion=criterion | {"simulator": "sim_gone"})


async def test_a_fhir_simulator_takes_its_version_and_points_records_to_datasets(api):
    await api("simulators", "create", type="FHIR", name="EHR", config={"version": "r4"})
    for config, message in [({"version": "R5"}, "R4"), ({"resources": [PATIENT]}, "addDataset")]:
        with pytest.raises(Refused, match=f"400.*{message}"):
            await api("simulators", "create", type="FHIR", name="EHR", config=config)
