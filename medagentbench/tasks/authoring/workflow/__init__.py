"""The kit that workflow families are written with. `medagentbench.authoring` exports its public names."""

__all__: list[str] = []
