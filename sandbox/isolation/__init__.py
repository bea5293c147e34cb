"""The sandboxes, and the choice between them."""

from collections.abc import Callable
from typing import Literal

from worldseal.sandbox.errors import InfrastructureError, Unavailable
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.base import Sandbox, SandboxProcess
from worldseal.sandbox.isolation.bubblewrap import Bubblewrap
from worldseal.sandbox.isolation.unconfined import Unconfined

__all__ = ["Bubblewrap", "Kind", "Sandbox", "SandboxProcess", "Unconfined", "choose"]

Kind = Literal["auto", "docker", "bubblewrap", "none"]


def choose(kind: Kind, say: Callable[[str], None] = lambda _: None) -> Sandbox:
    """The sandbox of that kind. `auto` is Docker, else bubblewrap, and never `none`."""
    if kind == "none":
        return Unconfined()
    if kind == "bubblewrap":
        return Bubblewrap()
    from worldseal.sandbox.isolation.container import Docker  # its SDK is slow to import

    if kind == "docker":
        return Docker(say)
    try:
        docker = Docker(say)
        docker.start(["--version"], Limits()).close()  # an engine may answer and start nothing
        return docker
    except InfrastructureError as no_docker:
        try:
            return Bubblewrap()
        except Unavailable as no_bubblewrap:
            raise Unavailable(f"no sandbox: {no_docker}. Or: {no_bubblewrap}") from None
