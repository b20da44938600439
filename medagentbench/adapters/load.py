"""The entry point of verifiers v0. It is imported with the package, so it imports the rest only when it is called."""

from inspect import Parameter, Signature
from typing import Any

from medagentbench.option_fields import OPTIONS

_POSITIONAL = list(OPTIONS)[: list(OPTIONS).index("suite")]
_HINTS = {name: each.type | each.entry_type if each.entry_type else each.type for name, each in OPTIONS.items()}
# `medarc-eval` refuses an argument that is hinted as a dict, so it is offered the form `NAME=X`. Both are taken.
_HINTS |= {name: list[str] | None for name, each in OPTIONS.items() if each.is_table}
_SIGNATURE = Signature(
    [
        *(
            Parameter(
                name,
                Parameter.POSITIONAL_OR_KEYWORD if name in _POSITIONAL else Parameter.KEYWORD_ONLY,
                default=option.default,
                annotation=_HINTS[name],
            )
            for name, option in OPTIONS.items()
        ),
        Parameter("unknown", Parameter.VAR_KEYWORD, annotation=Any),
    ]
)


def load_environment(*leading: Any, **options: Any) -> Any:
    from medagentbench.adapters.versions import require_v0

    require_v0()
    from medagentbench.adapters.rollout import announce
    from medagentbench.adapters.v0 import MedAgentBenchMultiTurnEnv
    from medagentbench.benchmark import Benchmark
    from medagentbench.options import Options

    given = _SIGNATURE.bind(*leading, **options).arguments
    unknown = given.pop("unknown", {})
    benchmark = Benchmark(Options(**given, **unknown))
    announce(benchmark.setup)
    return MedAgentBenchMultiTurnEnv(benchmark)


# `medarc-eval` makes its flags from the signature, the hints and the docstring.
load_environment.__signature__ = _SIGNATURE  # type: ignore[attr-defined]
load_environment.__annotations__ = _HINTS
load_environment.__doc__ = (
    "The benchmark as a verifiers v0 `MultiTurnEnv`, for `prime eval run` and `medarc-eval`.\n\nArgs:\n"
    + "".join(f"    {name}: {option.about.text}\n" for name, option in OPTIONS.items())
)
