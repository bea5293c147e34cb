"""Shots for any page: pairs of frames, less than a second apart, in which motion can show."""

from collections.abc import Sequence

from worldseal.sandbox.shots.model import Notes, Shot, Shots

# Unequal gaps, so that no rhythm returns to the same pose in every pair.
_GAPS_S = (0.95, 0.55, 0.7)


def early_shots(settings: Shots) -> list[Shot]:
    """The two instants that both cold runs draw."""
    first = Shot("early-1", settings.step_at(0.2), ("early",))
    second = Shot("early-2", settings.step_at(1), ("early",), as_visitor=True, follows=first.name)
    return [first, second]


def pair_shots(settings: Shots, notes: Sequence[Notes]) -> list[Shot]:
    """Pairs at ever longer intervals up to the horizon, and one where brief motion was noted."""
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
