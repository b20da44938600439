"""Check the configs in `examples/prime-rl/` against prime-rl's own classes, and load their tasks as it does.

    pip install . PRIME_RL_CHECKOUT/packages/prime-rl-configs    # Python 3.12; it needs no GPU
    python -m benchmarks.prime_rl

That package is on no registry, so the tests check only the configs' `env` tables.
"""

from itertools import islice
from pathlib import Path

import verifiers.v1 as vf
from prime_rl.configs.evals import EvalsConfig
from prime_rl.configs.rl import RLConfig
from prime_rl.utils.config import cli, dump_resolved_config

FOLDER = Path(__file__).parents[1] / "examples" / "prime-rl"


def main() -> None:
    evals = cli(EvalsConfig, args=["@", str(FOLDER / "eval.toml")])
    training = cli(RLConfig, args=["@", str(FOLDER / "train.toml")])
    # The launcher passes each part on as JSON, with every default written out.
    orchestrator = type(training.orchestrator).model_validate(dump_resolved_config(training.orchestrator))
    lengths = orchestrator.seq_len, training.trainer.model.seq_len, training.inference.vllm.max_model_len
    print("Tokens in the orchestrator, the trainer and the server:", *lengths)
    for source in (*evals.eval.source, *orchestrator.train.source, *orchestrator.eval.source):
        taskset = vf.load_taskset(source.env.taskset)
        tasks = list(islice(taskset, 3) if type(taskset).INFINITE else taskset)
        size = "endless" if type(taskset).INFINITE else f"{len(tasks)} tasks"
        print(f"{source.resolved_name}: {size}, from {tasks[0].data.name}, in a {source.env.agent.runtime.type}")


if __name__ == "__main__":
    main()
