"""Shots for any page: pairs of frames, less than a second apart, in which motion can show."""

from worldseal.sandbox.probes.base import Probe
from worldseal.sandbox.probes.pairs.settings import PairSettings
from worldseal.sandbox.probes.samples.probe import notes_of
from worldseal.sandbox.run import Run
from worldseal.sandbox.shots import Shot

# Unequal gaps, so that no rhythm returns to the same pose in every pair.
_GAPS_S = (0.95, 0.55, 0.7)


class PairsProbe(Probe[PairSettings]):
    def choose_shots(self, scout: Run) -> list[Shot]:
        """Pairs at growing intervals up to the horizon, and one where brief motion was noted."""
        settings, notes = self.settings, notes_of(scout)
        last = settings.horizon_s - 1
        starts = [last ** ((index + 1) / settings.pairs) for index in range(settings.pairs)]
        active = [settings.time_at(note.step) for note in notes if note.activity]
        if (
            starts
            and active
            and not any(0 < time_s - start <= 0.5 for start in starts for time_s in active)
        ):
            busiest = max(notes, key=lambda note: note.activity)
            starts.append(min(last, max(0.1, settings.time_at(busiest.step) - 0.5)))
        shots = []
        for index, start in enumerate(sorted(starts)):
            name = f"pair-{index + 1}"
            end = settings.step_at(start + _GAPS_S[index % len(_GAPS_S)])
            shots.append(Shot(f"{name}a", settings.step_at(start), ("pair",)))
            shots.append(Shot(f"{name}b", end, ("pair",), as_visitor=True, follows=f"{name}a"))
        return shots
