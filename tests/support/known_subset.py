"""A script for `ModelServer` that solves a known subset of a benchmark's tasks, and gives up on the rest."""

import zlib

from medagentbench.agents.scripted import scripted_reply


def request_in(messages):
    return next(message["content"] for message in messages if message["role"] == "user")


class KnownSubset:
    def __init__(self, benchmark, solves=None):
        self.benchmark = benchmark
        self.solves = solves or (lambda task: zlib.crc32(task.instruction.encode()) % 3 > 0)
        self._tasks = {request_in(benchmark.prompt(task)): task for task in benchmark.tasks}

    def task_of(self, request):
        """None for a harness's own probe."""
        return self._tasks.get(request_in(request["messages"]))

    def __call__(self, request):
        task = self.task_of(request)
        if task is None or not self.solves(task):
            return "I would rather not say."
        return scripted_reply("reference", self.benchmark, task, request["messages"])
