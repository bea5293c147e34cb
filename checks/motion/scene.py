"""A recording as arrays, with one row for each sampled instant."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldseal.sandbox.evidence import Evidence
from worldseal.sandbox.probes.tracks.evidence import TrackEvidence
from worldseal.sandbox.recording import Body, Lamp, Recording

Array = NDArray[Any]

# The axes along which a shape is round. Along the others it is taken to be square.
_ROUND = {"sphere": [0, 1, 2], "cylinder": [0, 2], "cone": [0, 2], "torus": [0, 1], "gear": [0, 1]}


class Absent(Exception):
    """There is nothing to measure."""


def length(vectors: Array) -> Array:
    """The length of each vector along the last axis."""
    lengths: Array = np.linalg.norm(vectors, axis=-1)
    return lengths


class Scene:
    """The objects and lights of a recording, by id."""

    def __init__(self, evidence: Evidence, recording: Recording) -> None:
        self.evidence = evidence
        self.recording = recording
        self.tracks = evidence.of(TrackEvidence).tracks  # None for a SceneSpec
        self.times: Array = np.array(recording.times_s)
        self.actors: dict[str, Lamp] = {
            one.id: one for one in (*recording.bodies, *recording.lamps)
        }

    def body(self, name: str) -> Body:
        """The object of this id."""
        if not isinstance(found := self.actors.get(name), Body):
            why = self.tracks and self.tracks.missing.get(name)
            raise Absent(f"{name} is missing: {why}" if why else f"there is no object {name}")
        return found

    def during(self, from_s: float, to_s: float | None) -> Array:
        """Which instants lie in a stretch of time, its ends included."""
        within = (self.times >= from_s) & (self.times <= (np.inf if to_s is None else to_s))
        if not within.any():
            raise Absent(f"nothing was sampled at {from_s:g} s")
        return within

    def track(self, name: str, quantity: str) -> Array:
        """A recorded quantity, or `size`, which is that of the bounding box in the world."""
        if quantity == "size":
            return 2 * self.reach(name)
        of_lights = quantity in Lamp.model_fields and name in self.actors
        rows = np.atleast_2d(getattr(self.actors[name] if of_lights else self.body(name), quantity))
        return np.broadcast_to(rows.astype(float), (len(self.times), rows.shape[1]))

    def position(self, name: str) -> Array:
        """Its centre in the world."""
        return self.track(name, "position")

    def edges(self, name: str) -> Array:
        """The three edges of its own box, as vectors in the world."""
        axes = self.track(name, "basis").reshape(-1, 3, 3)
        edges: Array = axes * np.array(self.body(name).size)[:, None]
        return edges

    def reach(self, name: str) -> Array:
        """How far it extends from its centre along the world's axes."""
        halves = self.edges(name) / 2
        curved = _ROUND.get(self.body(name).type, [])
        straight = [axis for axis in range(3) if axis not in curved]
        reach: Array = np.sqrt((halves[:, curved] ** 2).sum(1)) + abs(halves[:, straight]).sum(1)
        return reach
