"""Choosing the few instants that are drawn. The scout only proposes; pixels decide."""

from collections.abc import Sequence

from worldseal.sandbox.evidence import Sample
from worldseal.sandbox.shots.daylight import daylight_shots
from worldseal.sandbox.shots.model import Errand, Notes, Shot, Shots
from worldseal.sandbox.shots.pairs import early_shots, pair_shots
from worldseal.sandbox.shots.sky import read_sky

__all__ = ["Errand", "Notes", "Shot", "Shots", "choose", "early_shots", "samples"]


def choose(settings: Shots, notes: Sequence[Notes]) -> list[Shot]:
    """The shots of the second run, besides the two early ones."""
    fixed = [
        Shot(name, settings.step_at(time_s), ("fixed",), as_visitor=True)
        for name, time_s in settings.at_s.items()
    ]
    chooser = daylight_shots if settings.choose == "daylight" else pair_shots
    return chooser(settings, notes) + fixed


def samples(settings: Shots, notes: Sequence[Notes]) -> tuple[Sample, ...]:
    """The notes as they are sealed, to show why the shots fall where they do."""
    if not notes:
        return ()
    sky = read_sky(notes)
    return tuple(
        Sample(
            time_s=settings.time_at(note.step),
            light=round(float(sky.level[index]), 3) if note.lights else None,
            sun_height=None if sky.sun is None else round(float(sky.height[index]), 3),
            season=sky.seasons[index],
            activity=note.activity,
        )
        for index, note in enumerate(notes)
    )
