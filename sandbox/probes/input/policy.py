"""The interface of a policy: a way to play that steers by what it sees."""

import inspect
import pkgutil
from abc import abstractmethod
from collections.abc import Callable
from importlib import import_module
from typing import Protocol

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes import EvidenceFields
from worldseal.sandbox.probes.input import policies
from worldseal.sandbox.probes.input.evidence import Play
from worldseal.sandbox.probes.input.player import Player


class Session(Protocol):
    """Makes the cold runs of one entry of `shots.inputs`."""

    name: str

    def run(self, act: Callable[[Player], object], suffix: str = "") -> Play:
        """Play a fresh page, and seal that as NAME or NAME-suffix.

        If a frame needed a draw that was skipped, `act` is called again on another fresh page.
        """

    def control(self, play: Play, *, frames: bool = True, steps: int | None = None) -> Play:
        """Run the page as in `play` but with its setup alone, for all its steps or for these."""

    def add(self, fields: EvidenceFields) -> None:
        """Seal the fields of another probe too."""


class Policy(Model):
    """Its fields are the parameters that a pack may set. It must decide alike in every run."""

    use: str

    @abstractmethod
    def play(self, session: Session) -> None:
        """Make the runs."""

    def probe_names(self) -> frozenset[str]:
        """Further probes whose page scripts it calls."""
        return frozenset()


def find_policy(name: object) -> type[Policy]:
    """The policy in the file of this name. Raises ValueError, naming those there are."""
    files = {file.name.replace("_", "-"): file for file in pkgutil.iter_modules(policies.__path__)}
    if not isinstance(name, str) or name not in files:
        raise ValueError(f"`use` must name a policy: {', '.join(sorted(files))}")
    module = import_module(f"{policies.__name__}.{files[name].name}")
    return next(
        defined
        for _, defined in inspect.getmembers(module, inspect.isclass)
        if issubclass(defined, Policy) and defined.__module__ == module.__name__
    )
