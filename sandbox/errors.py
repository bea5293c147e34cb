"""The ways a run can end without evidence, kept apart by whose fault they may be."""

from worldseal.sandbox.evidence import Breach


class InfrastructureError(Exception):
    """Our side failed. Never scored against a submission."""


class Unavailable(InfrastructureError):
    """Something is not installed or not running, so trying again cannot help."""


class Cancelled(Exception):
    """The operator stopped the run."""


class PageStopped(Exception):
    """The run ended early, and the page may be to blame."""

    def __init__(self, breach: Breach, detail: str = "") -> None:
        super().__init__(f"{breach}: {detail}" if detail else breach)
        self.breach: Breach = breach
