"""Clicks each entry of a page's legend, and notes where the camera goes."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import TypeAdapter, ValidationError

from worldseal.sandbox.base import Model
from worldseal.sandbox.browser.tab import Tab
from worldseal.sandbox.probes.island.atlas import Atlas, first_word
from worldseal.sandbox.probes.samples.notes import Vector
from worldseal.sandbox.run import RunningPage

OVERVIEW = "overview"
_LOOK_S = 0.5
_MAX_LOOKS = 10
_TRIES = 2
# As shares of the way flown: a camera that has all but stopped, and one that has not set out.
_AT_REST = 0.03
_MIN_FLIGHT = 0.02


class _Label(Model):
    text: str
    pointer: bool


_LABELS = TypeAdapter(list[_Label])


class View(Model):
    """Where a camera is, which way it faces, and the point it was told to look at, if any."""

    eye: Vector
    ahead: Vector
    pivot: Vector | None


@dataclass(frozen=True)
class Flight:
    """A click on the entry with this text. `view` is None if the camera stayed where it was."""

    text: str
    view: View | None


@dataclass
class Navigator:
    """Runs after the scout. `flights` holds what was found, even if the page stopped part-way."""

    atlas: Atlas
    flights: dict[str, Flight] = field(default_factory=dict)

    def __call__(self, page: RunningPage) -> None:
        self.flights.clear()
        # The overview comes last, when the camera has somewhere to come back from.
        wanted = {biome.id: biome.words for biome in self.atlas.biomes}
        wanted[OVERVIEW] = self.atlas.overview
        for name in wanted:
            for attempt in range(_TRIES):
                labels = _LABELS.validate_python(page.tab.control("island.legend.list"))
                found = _candidates(labels, name, wanted)
                if attempt >= len(found):
                    break
                view = _fly(page, found[attempt])
                if view or not attempt:
                    self.flights[name] = Flight(labels[found[attempt]].text, view)
                if view:
                    break


def _candidates(labels: list[_Label], name: str, wanted: dict[str, tuple[str, ...]]) -> list[int]:
    """The labels that may be this entry, the likeliest first. A label is the entry of whichever
    biome it names best: "desert mountains" is a worse name for the mountains than "mountains"."""
    ranked = []
    for index, label in enumerate(labels):
        ranks = {other: first_word(words, label.text) for other, words in wanted.items()}
        if (best := ranks.pop(name)) is not None:
            rivals = sum(rank is not None and rank <= best for rank in ranks.values())
            ranked.append((not label.pointer, rivals, best, index))
    return [index for *_, index in sorted(ranked)]


def _fly(page: RunningPage, label: int) -> View | None:
    tab = page.tab
    start, point = _view(tab), tab.control("island.legend.reveal", label)
    if start is None or point is None:
        return None
    tab.click(*point)
    reach = float(np.linalg.norm(start.eye)) or 1.0
    view, flown = start, 0.0
    for look in range(_MAX_LOOKS):
        page.wait(_LOOK_S)
        before, view = view, _view(tab) or view
        flown = _apart(start, view, reach)
        if look and _apart(before, view, reach) <= _AT_REST * flown:
            break
    return view if flown >= _MIN_FLIGHT else None


def _apart(view: View, other: View, reach: float) -> float:
    moved = np.linalg.norm(np.subtract(view.eye, other.eye)) / reach
    return float(moved + np.linalg.norm(np.subtract(view.ahead, other.ahead)))


def _view(tab: Tab) -> View | None:
    try:
        return View.model_validate(tab.control("island.legend.view"))
    except ValidationError:
        return None
