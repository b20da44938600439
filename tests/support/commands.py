"""Run the command line, in this process or in another, and script a model from one of the package's agents."""

import json
import subprocess
import sys

from typer.testing import CliRunner

from medagentbench.agents.scripted import scripted_reply
from medagentbench.cli.main import app


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def spawn(*arguments, **settings):
    command = [sys.executable, "-m", "medagentbench", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **settings)


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def model_playing(benchmark, agent_for=lambda task: "reference"):
    """A script for `ModelServer`. It knows each task by its prompt."""
    tasks = {benchmark.prompt(task)[-1]["content"]: task for task in benchmark.tasks}
    position = len(benchmark.prompt(benchmark.tasks[0])) - 1

    def script(request):
        task = tasks[request["messages"][position]["content"]]
        return scripted_reply(agent_for(task), benchmark, task, request["messages"])

    return script
