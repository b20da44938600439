"""The real harness commands, run from the built wheel outside the checkout, and what they saved."""

import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from medagentbench.runs.harness_record import HarnessRecord
from tests.support.venvs import venv_with

KEY = "scripted-key"
# Frameworks that can share a venv do, as each venv is installed and compiled apart.
_VENVS = {
    "prime": ["prime==0.7.7"],
    "medarc": ["medarc-verifiers==0.1.0"],
    "verifiers-0.3": ["verifiers==0.3.1", "inspect-ai", "openenv"],
    "verifiers-0.4": ["verifiers==0.4.0"],
}


def venv_named(name):
    return venv_with(name, *_VENVS[name], wheel=True)


def call(venv_name, command, folder, model):
    variables = confined(venv_named(venv_name), folder, model.origin)
    return subprocess.run(shlex.split(command), cwd=folder, env=variables, capture_output=True, text=True, timeout=600)


def confined(venv, home, origin):
    """Variables under which a program can reach nothing but loopback: `origin` stands in for every service."""
    services = ("PRIME_API_BASE_URL", "PRIME_FRONTEND_URL", "PRIME_TRACES_URL", "HTTP_PROXY", "HTTPS_PROXY")
    return {
        **dict.fromkeys(services, origin),
        **{name: os.environ[name] for name in ["MEDAGENTBENCH_DATA"] if name in os.environ},
        "NO_PROXY": "127.0.0.1,localhost",
        "PATH": f"{venv / 'bin'}:{os.defpath}",
        "HOME": str(home),
        "COLUMNS": "200",
        "MODEL_KEY": KEY,
        "MODEL_API_KEY": KEY,
        "PRIME_API_KEY": KEY,
        "PRIME_INFERENCE_URL": f"{origin}/v1",
        "PRIME_DISABLE_VERSION_CHECK": "1",
        "PRIME_RUNS_MODE": "disabled",
        "HF_HUB_OFFLINE": "1",
    }


@dataclass(frozen=True)
class Harness:
    """`command` lacks only the options, which `spelling` says how to write, and `-n`."""

    venv_name: str
    command: str
    spelling: str
    temperature_0: str

    @property
    def is_v1(self):
        return self.spelling == "--env.taskset."

    def call(self, command, folder, model):
        return call(self.venv_name, command, folder, model)

    def evaluate(self, folder, model, flags, **options):
        """The command's outcome, whatever it was."""
        return self.call(f"{self.command.format(url=model.url)} {flags} {self._spell(options)}", folder, model)

    def run(self, folder, model, flags, **options):
        done = self.evaluate(folder, model, flags, **options)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return (read_v1 if self.is_v1 else read_v0)(folder / "outputs", done.stdout + done.stderr)

    def _spell(self, options):
        if self.spelling == "-a":
            return shlex.join(["-a", json.dumps(options)])
        words = []
        for name, value in options.items():
            flag = self.spelling + name.replace("_", "-")
            if isinstance(value, dict):
                value = json.dumps(value) if self.is_v1 else [f"{key}={each}" for key, each in value.items()]
            values = list(map(str, value if isinstance(value, list) else [value]))
            words += [flag, *values] if self.is_v1 else [word for each in values for word in (flag, each)]
        return shlex.join(words)


_V0 = 'medagentbench -m "openai/gpt-5-mini" -s -b {url} -k MODEL_KEY'
_V1 = "medagentbench -m M --client.base-url {url} --client.api-key-var MODEL_KEY --no-push"
_V1_FLAGS = ("--env.taskset.", "--sampling.temperature 0")
HARNESSES = {
    "prime": Harness("prime", f"prime eval run {_V0}", "-a", "-T 0"),
    "medarc": Harness("medarc", f"medarc-eval {_V0}", "--", "-T 0"),
    "0.3.1-v0": Harness("verifiers-0.3", f"vf-eval {_V0}", "-a", "-T 0"),
    "0.3.1-v1": Harness("verifiers-0.3", f"eval {_V1}", *_V1_FLAGS),
    "0.4.0": Harness("verifiers-0.4", f"vf-eval {_V1}", *_V1_FLAGS),
}


@dataclass
class Rollout:
    """As the harness saved it."""

    record: HarnessRecord
    errored: bool
    reward: float | None
    metrics: dict


@dataclass
class Saved:
    """`means` are v0's own. v1 saves none, so there they are taken over the traces that have each key."""

    folder: Path
    rollouts: list[Rollout]
    means: dict
    printed: str


def _lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_v0(outputs, printed=""):
    (results,) = outputs.rglob("results.jsonl")
    rollouts = [
        Rollout(HarnessRecord.from_info(row["info"]), bool(row.get("error")), row["reward"], row["metrics"])
        for row in _lines(results)
    ]
    metadata = json.loads((results.parent / "metadata.json").read_text())
    means = metadata["avg_metrics"] | {"reward": metadata["avg_reward"], "error": metadata["avg_error"]}
    return Saved(results.parent, rollouts, means, printed)


def read_v1(outputs, printed=""):
    (path,) = outputs.rglob("traces.jsonl")
    rollouts, values = [], {}
    for line in _lines(path):
        (trace,) = line["traces"]
        rewards = {name: reward["score"] for name, reward in trace["rewards"].items() if reward}
        reward = sum(rewards.values()) if rewards else None
        rollouts.append(Rollout(HarnessRecord.from_info(trace["info"]), not trace["ok"], reward, trace["metrics"]))
        for name, value in (trace["metrics"] | rewards | {"reward": reward, "error": not trace["ok"]}).items():
            if value is not None:
                values.setdefault(name, []).append(float(value))
    return Saved(path.parent, rollouts, {name: mean(each) for name, each in values.items()}, printed)
