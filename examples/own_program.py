"""Run a benchmark file on a workbench with a program of your own as the agent, and print the results."""

import os
import sys
from pathlib import Path

import requests

WORKBENCH = os.environ.get("WORKBENCH_URL", "http://127.0.0.1:8765")


class Client:
    def __init__(self, base, token):
        self._base = base
        self._headers = {"Authorization": f"Bearer {token}"}

    def __call__(self, path, body=None):
        """GET, or with a body, POST."""
        method = "GET" if body is None else "POST"
        try:
            response = requests.request(method, self._base + path, json=body, headers=self._headers, timeout=120)
        except requests.ConnectionError:
            sys.exit(f"Nothing answers at {WORKBENCH}. Start `medagentbench workbench`, or set WORKBENCH_URL.")
        if not response.ok:
            sys.exit(f"{method} {path}: {response.text}")
        return response.json()


def run(file, agent):
    """Calls `agent(sandboxes, instruction)` for each task, with the run's token. Exits with 1 unless it passes."""
    operator = Client(f"{WORKBENCH}/v1/", os.environ.get("MEDAGENTBENCH_API_KEY", ""))
    benchmark = operator("benchmarks/import", {"yaml": Path(file).read_text(encoding="utf-8-sig")})
    created = operator("benchmark-runs", {"benchmarkId": benchmark["id"], "external": True})
    sandboxes = Client(f"{WORKBENCH}/v1/benchmark-runs/{created['id']}/", created["token"])
    tasks = Client(f"{WORKBENCH}/v1/task-runs", created["token"])
    for task in tasks(f"?runId={created['id']}&limit=500")["items"]:
        agent(sandboxes, tasks(f"/{task['id']}/start", {})["instruction"])
        tasks(f"/{task['id']}/complete", {})
        for result in operator(f"eval-runs?taskRunId={task['id']}")["items"]:
            why = "" if result["result"] == "pass" else f": {result['reasoning']}"
            print(f"{result['result']}  {result['name']}{why}")
    ended = operator(f"benchmark-runs/{created['id']}")
    if ended["status"] != "Completed":
        sys.exit(f"{ended['status']}: {ended.get('reason')}")
    print(f"{ended['verdict']}, with a score of {ended['score']:g}")
    sys.exit(ended["verdict"] != "Pass")
