"""Every option, defined once. `Options`, the flags and the harnesses' arguments are derived from this.

It needs only the standard library, because `--help` must not wait for pydantic to load.
"""

from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

Rules = Literal["paper", "clinical"]


class About(NamedTuple):
    text: str
    metavar: str | None = None  # Where the choices don't give it.
    least: int | None = None


class OptionFields:
    fhir_api_base: Annotated[str | None, About("A FHIR server to read from.", "URL")] = None
    funcs_path: Annotated[str | None, About("A function catalogue, in place of the suite's.", "FILE")] = None
    test_data_path: Annotated[str | None, About("A file of tasks in the published format.", "FILE")] = None
    max_turns: Annotated[int | None, About("Replies per episode. Each task has a default.", "N", least=1)] = None
    tasks: Annotated[list[str] | None, About("Families (task1) or single tasks (task1_7) to run.", "NAME")] = None
    use_think: Annotated[bool, About("Drop <think> reasoning before a reply is parsed.")] = True
    suite: Annotated[
        str | None,
        About("builtin (the default), official, extended, train, workflows, workflows-train, or a package's.", "NAME"),
    ] = None
    rules: Annotated[Rules | None, About("The paper's grader, or the clinical rules. Each suite has a default.")] = None
    ehr: Annotated[list[str] | None, About("A store, or NDJSON or Bundle files, to use as charts.", "PATH")] = None
    protocol: Annotated[Literal["text", "tools"], About("Text actions, or native function calls.")] = "text"
    seed: Annotated[int, About("Picks the stream of an endless suite.", "N", least=0)] = 0
    train_size: Annotated[int, About("Bounds an endless suite where a finite one is needed.", "N", least=1)] = 10_000
    weights: Annotated[
        dict[str, float] | None,
        About("How often an endless suite gives a family (task1=3) or level (level5=0). Others weigh 1.", "NAME=X"),
    ] = None
    reward: Annotated[Literal["binary", "partial"], About("Partial credit needs clinical rules.")] = "binary"
    max_observation_chars: Annotated[
        int | None,
        About("Longest page shown to the model: 100,000 under clinical rules, else 0, which is no limit.", "N", 0),
    ] = None
    sparse_metrics: Annotated[bool, About("In harnesses, emit each success rate on its own episodes only.")] = True
    benchmark: Annotated[str | None, About("A benchmark file to run in place of a suite.", "FILE")] = None
    judge_model: Annotated[str | None, About("The model that judges that file's asserts.", "NAME")] = None
    judge_base_url: Annotated[str | None, About("The judge's OpenAI-compatible endpoint.", "URL")] = None
    suite_version: Annotated[int | None, About("An earlier version of the suite than its newest.", "N", least=1)] = None
    pages: Annotated[
        Literal["full", "compact"] | None, About("Show a search as FHIR JSON, or as a table. Each suite has a default.")
    ] = None
    level: Annotated[list[int] | None, About("Levels to run, in a suite that has them.", "N", least=1)] = None
    prompt: Annotated[
        Literal["full", "short"] | None, About("The usual prompt, or a short one with the same rules, for training.")
    ] = None


class Option(NamedTuple):
    type: Any
    default: Any
    about: About

    @property
    def given_type(self) -> Any:
        """Its type, less None."""
        return get_args(self.type)[0] if type(None) in get_args(self.type) else self.type

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.given_type) if get_origin(self.given_type) is Literal else ()

    @property
    def entry_type(self) -> Any:
        """Of a list, which may also be given as one entry. None for any other option."""
        return get_args(self.given_type)[0] if get_origin(self.given_type) is list else None

    @property
    def is_table(self) -> bool:
        """Whether it has a number for each of some names, which may also be given as text: `NAME=X`."""
        return get_origin(self.given_type) is dict


OPTIONS = {
    name: Option(hint.__origin__, getattr(OptionFields, name), hint.__metadata__[0])
    for name, hint in OptionFields.__annotations__.items()
}
