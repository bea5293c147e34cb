"""Takes the scout's notes, and seals them to show why the shots fall where they do."""

from worldseal.sandbox.evidence import Evidence
from worldseal.sandbox.probes.base import Findings, Probe
from worldseal.sandbox.probes.samples.evidence import Sample, SampleEvidence
from worldseal.sandbox.probes.samples.notes import Notes
from worldseal.sandbox.probes.samples.sky import read_sky
from worldseal.sandbox.run import Run, Runner
from worldseal.sandbox.settings import RunSettings


def notes_of(scout: Run) -> list[Notes]:
    """The notes that this probe took in the scout run."""
    return scout.notes.get("samples", [])


class SamplesProbe(Probe[RunSettings]):
    def read_note(self, raw: object) -> Notes | None:
        return Notes.read(raw)

    def conclude(self, runner: Runner, scout: Run, shoot: Run, evidence: Evidence) -> Findings:
        if not (notes := notes_of(scout)):
            return Findings()
        sky = read_sky(notes)
        samples = tuple(
            Sample(
                time_s=self.settings.time_at(note.step),
                light=round(float(sky.level[index]), 3) if note.lights else None,
                sun_height=None if sky.sun is None else round(float(sky.height[index]), 3),
                season=sky.seasons[index],
                activity=note.activity,
            )
            for index, note in enumerate(notes)
        )
        return Findings(SampleEvidence(samples=samples))
