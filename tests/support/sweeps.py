"""Long sweeps run a sample. ``MEDAGENTBENCH_SWEEP=all pytest -m slow`` runs them whole."""

import os


def sweep(*, sample, whole):
    """How much a sweep covers: ``sweep(sample=500, whole=20_000)``, or ``sweep(sample=tasks[::10], whole=tasks)``."""
    return whole if os.environ.get("MEDAGENTBENCH_SWEEP") == "all" else sample
