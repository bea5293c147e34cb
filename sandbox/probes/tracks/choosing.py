"""Which candidates are a look's bodies, and why there are too few if there are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from worldseal.sandbox.probes.tracks.candidates import Candidate
from worldseal.sandbox.probes.tracks.colours import UNKNOWN, Array
from worldseal.sandbox.probes.tracks.confirming import Sighting, is_seen
from worldseal.sandbox.probes.tracks.settings import Look

# One more thing is "just like" a body if it ranks with it and is nearly as large.
_ALIKE_SIZE = 0.8
_NOUNS = {"any": "thing", "sphere": "ball or disc"}


@dataclass(frozen=True)
class Found:
    """A confirmed candidate: the frames that show it, and the samples at which it is in view."""

    candidate: Candidate
    seen: tuple[str, ...]
    in_view: Array


@dataclass(frozen=True)
class Choice:
    """A look's bodies in the order of their ids, and why any that are left were not found."""

    bodies: list[Found]
    more_alike: int
    why_missing: str


def choose(
    look: Look,
    candidates: Sequence[Candidate],
    sightings: Sequence[Sighting],
    window: tuple[int, int],
    taken: Sequence[Candidate],
) -> Choice:
    """The best candidates that frames confirm. Those `taken` for other looks are passed over."""
    wanted, doubts = len(look.ids), []
    found: list[Found] = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.rank, reverse=True):
        if len(found) >= wanted and not _is_like(candidate, found[wanted - 1].candidate):
            continue
        if any(candidate.goes_with(other.candidate) for other in found) or any(
            _is_same(candidate, other) for other in taken
        ):
            continue
        verdict = _confirm(look, candidate, sightings, window)
        if isinstance(verdict, Found):
            found.append(verdict)
        elif candidate.level != UNKNOWN:
            doubts.append(verdict)
    for copy in found[::-1]:
        others = (other.candidate for other in found if other is not copy)
        if len(found) > wanted and any(map(copy.candidate.trails, others)):
            found = [other for other in found if other is not copy]
    noun = f"polygon with {look.sides} sides" if look.sides else _NOUNS.get(look.shape, look.shape)
    what = f"{noun} of the colour {look.colour}"
    why = f"only {len(found)} of {wanted} were found that are a {what}"
    if not found:
        why = f"no {what} was found"
    if doubts:
        why += f" ({'another' if found else 'there is one, but it'} {doubts[0]})"
    return Choice(sorted(found[:wanted], key=_start), max(0, len(found) - wanted), why)


def _confirm(
    look: Look, candidate: Candidate, sightings: Sequence[Sighting], window: tuple[int, int]
) -> Found | str:
    """The candidate as a body, or what speaks against it."""
    if look.size and not look.size[0] <= candidate.width <= look.size[1]:
        return f"is {candidate.width:.3g} long, not {look.size[0]:g} to {look.size[1]:g}"
    in_view = candidate.in_view(*window)
    due = [sighting for sighting in sightings if in_view[sighting.sample]]
    if not due:
        return f"is in view in none of the {len(sightings)} frames"
    seen = tuple(sighting.name for sighting in due if is_seen(candidate, look.rgb, sighting))
    # A page can foresee the other frames, so they decide only for what has left the view since.
    deciding = [sighting.name for sighting in due if sighting.seeded] or [one.name for one in due]
    if 2 * (count := len(set(seen) & set(deciding))) < len(deciding):
        return f"shows where it should be in only {count} of {len(deciding)} frames"
    return Found(candidate, seen, in_view)


def _is_like(candidate: Candidate, body: Candidate) -> bool:
    sizes = sorted([candidate.width, body.width])
    same_kind = candidate.rank[:-1] == body.rank[:-1] and candidate.full == body.full
    return same_kind and sizes[0] >= _ALIKE_SIZE * sizes[1]


def _is_same(candidate: Candidate, other: Candidate) -> bool:
    if candidate.anchor:
        return candidate.anchor is other.anchor
    return candidate.goes_with(other) and _is_like(candidate, other)


def _start(found: Found) -> tuple[float, ...]:
    candidate = found.candidate
    return tuple(
        np.round(candidate.position[candidate.shown][0] / candidate.width, 2) * candidate.width
    )
