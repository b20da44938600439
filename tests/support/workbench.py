"""A real workbench on loopback, and a client that asks it for actions over REST."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx

from medagentbench.serve.workbench import serving
from medagentbench.workbench.actions import action_named
from medagentbench.workbench.settings import Settings
from tests.support.prior_auth import EXAMPLE

API_KEY = "the-operators-key"
PATIENT = {"resourceType": "Patient", "id": "p1", "name": [{"family": "Lee"}]}


class Refused(Exception):
    def __init__(self, response):
        super().__init__(f"{response.status_code} {response.json()['error']}: {response.json()['message']}")


class Client:
    def __init__(self, address, token=API_KEY, http=None):
        self.address, self.token = address, token
        self._http = http or httpx.AsyncClient(base_url=address, verify=False, trust_env=False, timeout=60)

    def holding(self, token):
        return Client(self.address, token, self._http)

    async def close(self):
        await self._http.aclose()

    async def request(self, method, url, **more):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return await self._http.request(method, url, headers=headers | more.pop("headers", {}), **more)

    async def __call__(self, tool, action, /, **fields):
        found = action_named(tool, action)
        path = re.sub(r"\{(\w+)\}", lambda name: fields.pop(name[1]), found.path)
        response = await self.request(found.method, path, **{"params" if found.method == "GET" else "json": fields})
        if response.is_error:
            raise Refused(response)
        return response.json()

    async def items(self, tool, **fields):
        return (await self(tool, "list", **fields))["items"]

    async def benchmark(self, tasks, resources=(PATIENT,), **fields):
        """The id of a new benchmark over an EHR. `tasks` has the evals of each."""
        file = {
            "format": 1,
            "name": "Test",
            "environment": {
                "name": "Clinic",
                "simulators": [{"name": "EHR", "type": "fhir"}],
                "datasets": [{"name": "Charts", "resources": list(resources)}],
            },
            "tasks": [
                {"name": f"Task {n}", "instruction": f"Do {n}", "evals": [{"name": "Check"} | each for each in evals]}
                for n, evals in enumerate(tasks)
            ],
        }
        return (await self("benchmarks", "import", yaml=json.dumps(file | fields)))["id"]

    async def example(self):
        return (await self("benchmarks", "import", yaml=EXAMPLE.read_text()))["id"]

    async def run(self, benchmark_id):
        """A new run, and its task runs."""
        run = await self("benchmark_runs", "create", benchmarkId=benchmark_id)
        return run, await self.items("task-runs", runId=run["id"])

    async def ended(self, run):
        return await ended(self, run)


async def ended(call, run):
    async with asyncio.timeout(120):
        while (run := await call("benchmark_runs", "get", id=run["id"]))["status"] == "Running":
            await asyncio.sleep(0.02)
    return run


def answer_is(expected, **fields):
    return {"criterion": {"type": "answer", "expected": expected}, **fields}


@asynccontextmanager
async def workbench(folder, **settings):
    async with serving(folder / "workbench.db", Settings(**settings), API_KEY) as bench:
        client = Client(bench.address)
        try:
            yield client
        finally:
            await client.close()


@contextmanager
def workbench_process(folder, *flags, api_key=API_KEY):
    """`medagentbench workbench` and its address. What it prints next is still to be read from its stderr."""
    command = [sys.executable, "-m", "medagentbench", "workbench", "--db", folder / "workbench.db", "--port", "0"]
    environment = os.environ | {"MEDAGENTBENCH_API_KEY": api_key}
    with subprocess.Popen([*command, *flags], env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+", line)
            assert address, line + process.stderr.read()
            yield process, address[0]
        finally:
            process.kill()
