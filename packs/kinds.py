"""The kinds of submission, and the evidence that each gives its checks."""

from dataclasses import dataclass

from worldseal.checks.motion.scoring import SpecScoring
from worldseal.checks.score import Scoring
from worldseal.sandbox.probes.tracks.settings import TrackSettings
from worldseal.sandbox.shots import Shots


@dataclass(frozen=True)
class Kind:
    """`supplies` names evidence as a check's `NEEDS` does.

    With `runs_probes`, a task's shots add the evidence of their probes. With `has_suite`, the
    tasks come from a suite file and not from `pack.toml`.
    """

    supplies: tuple[str, ...]
    scoring: type[Scoring] = Scoring
    runs_probes: bool = False
    has_suite: bool = False

    def evidence(self, shots: Shots) -> set[str]:
        """The evidence that a task with these shots gets."""
        probes = shots.probe_names() if self.runs_probes else frozenset()
        if "tracks" in probes:
            probes |= {"recording", "hold"} if shots.of(TrackSettings).hold else {"recording"}
        return {*self.supplies, *probes}

    def selectors(self, shots: Shots) -> set[str]:
        """The names and tags of the frames that a task with these shots gets."""
        return shots.selectors() if self.runs_probes else {"fixed", *shots.at_s}


KINDS = {
    "page": Kind(("browser", "frames"), runs_probes=True),
    "scenespec": Kind(("document", "browser", "frames", "recording", "labels"), SpecScoring),
    "plan": Kind(("document", "plan"), has_suite=True),
}
