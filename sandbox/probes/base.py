"""The interface between `capture` and a probe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from worldseal.sandbox.evidence import Evidence, Frame, ScriptError
from worldseal.sandbox.probes import EvidenceFields
from worldseal.sandbox.recording import Recording
from worldseal.sandbox.run import AfterRun, Run, Runner
from worldseal.sandbox.settings import RunSettings
from worldseal.sandbox.shots import ScheduledCall, Shot

Settings = TypeVar("Settings", bound=RunSettings)


@dataclass(frozen=True)
class Findings:
    """What a probe adds to the evidence: values for its fields, and PNG files by name."""

    fields: EvidenceFields | list[EvidenceFields] = field(default_factory=EvidenceFields)
    pictures: Mapping[str, bytes] = field(default_factory=dict)
    errors: Sequence[ScriptError] = ()  # what the page threw in the probe's own runs
    frames: Sequence[Frame] = ()  # and the frames that it took in them
    recording: Recording | None = None


class Probe(Generic[Settings]):
    """One probe's part in one trial. The steps come in this order; override those that you need."""

    after_run: AfterRun | None = None  # may use the scout's page once the scout has finished
    # Whether its shots must wait for a second run. If no probe's must, the scout takes those that
    # would be chosen with no notes, and they are taken again only if others are chosen after all.
    shoots_apart = False

    def __init__(self, settings: Settings, seed: str) -> None:
        self.settings, self.seed = settings, seed

    def scout_calls(self) -> list[ScheduledCall]:
        """Calls to make in the scout run. Their results are in its `answers`."""
        return []

    def read_note(self, raw: object) -> object | None:
        """Validate a result of the probe's `note` control for the scout's `notes`, or drop it."""
        return None

    def choose_shots(self, scout: Run) -> list[Shot]:
        """The shots that checks decide on. Not asked for if the page drew nothing."""
        return []

    def extra_shots(self, scout: Run, chosen: Sequence[Shot]) -> list[Shot]:
        """Further shots, placed between those that are chosen. They get no long lead-in."""
        return []

    def shoot_calls(self, chosen: Sequence[Shot]) -> list[ScheduledCall]:
        """Calls to make in the run that takes the shots. `chosen` lacks the extra ones."""
        return []

    def make_own_runs(self, runner: Runner) -> None:
        """Cold runs of its own that need nothing from the others. It may be called at any time
        before `conclude`, and in another thread."""

    def conclude(self, runner: Runner, scout: Run, shoot: Run, evidence: Evidence) -> Findings:
        """What the probe found. With `runner.open()` it can drive further cold runs of its own."""
        return Findings()
