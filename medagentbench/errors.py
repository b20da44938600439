"""Errors, named after the boundary that failed."""


class MedAgentBenchError(Exception):
    """Any error that this package raises on purpose."""


class UsageError(MedAgentBenchError, ValueError):
    """A user's mistake. The message names the cause and the remedy."""


class MissingPackageError(UsageError):
    """A saved episode's tasks come from an outside package that is not installed."""


class InfrastructureError(MedAgentBenchError):
    """A fault that is not the model's. Its episode ends as `error` and is never scored."""


class EhrError(InfrastructureError):
    """The EHR is down, or lacks what a task rests on."""


class ProviderError(InfrastructureError):
    """The model's provider failed."""


class FilteredError(ProviderError):
    """The provider's content filter refused a prompt or withheld a reply."""


class ContextLimitError(MedAgentBenchError):
    """The conversation outgrew the model's context. That is the model's doing, so it is scored."""
