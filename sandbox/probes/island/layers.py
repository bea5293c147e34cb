"""The survey's layers, how they are stored as pictures, and how cells are selected from them.

Lengths are in hundredths of the island's width: the diameter of a disc of its area.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Field = NDArray[np.float32]

# What a cell can be. docs/island.md says what each means.
FLAGS = (
    *("island", "land", "sea", "river", "pool", "islet", "lava", "bedded", "hollow"),
    *("prop", "crown", "afloat", "veil", "fall", "fragment"),
    *("tilted", "tilted-prop", "fighting"),
)
NAMED = ("ground", "cover", "under", "water")
HEIGHTS = ("height", "thickness", "tall", "level", "depth")
DERIVED = ("rise", "inland", "inside", "slope", "bank", "drop")
_STEPS = 100  # a stored height counts hundredths of the unit, from -_LOWEST
_LOWEST = 300
_MAX_SIDE = 1024
_TERM = re.compile(r"(!?)([a-z|-]+)(?::([a-z0-9|-]+)|([<>~])(-?\d+(?:\.\d+)?))?")


@dataclass(frozen=True)
class Vocabulary:
    """The names of a survey's colours and biomes.

    A selection is terms with spaces between, all of which a cell must meet, or several such with
    ` or ` between. A term is a flag or biome (`a|b` for either), a named layer with colours
    (`cover:pink|white`), a height with a bound (`tall>2`), or a flag or biome with a distance
    (`sea~3`). `!` before a term denies it.
    """

    colours: tuple[str, ...]
    biomes: tuple[str, ...]

    def check(self, selection: str) -> None:
        """Raise ValueError, naming the term, unless the selection can be made."""
        for term in selection.replace(" or ", " ").split() or [""]:
            match = _TERM.fullmatch(term)
            _, head, colours, sign, _ = match.groups() if match else ("",) * 5
            if colours:
                known = head in NAMED and set(colours.split("|")) <= set(self.colours)
            elif sign in ("<", ">"):
                known = head in HEIGHTS + DERIVED
            else:
                known = set(head.split("|")) <= {*FLAGS, *self.biomes}
            if not known:
                raise ValueError(f"{term!r} in {selection!r} is no flag, biome, colour or height")


@dataclass
class Layers:
    """Square arrays over the island, with x along a row and z down a column.

    `colour` is what shows from above. `biome` is 0 for none, else 1 + an index into the biomes.
    `cell` is the width of a cell.
    """

    words: Vocabulary
    cell: float
    flags: dict[str, Mask]
    named: dict[str, NDArray[np.uint8]]
    heights: dict[str, Field]
    colour: NDArray[np.uint8]
    biome: NDArray[np.uint8]
    _derived: dict[str, Field] = field(default_factory=dict)

    def select(self, selection: str) -> Mask:
        """The cells that a selection names; see `Vocabulary`."""
        either = [[self._term(term) for term in part.split()] for part in selection.split(" or ")]
        chosen: Mask = np.logical_or.reduce([np.logical_and.reduce(terms) for terms in either])
        return chosen

    def height(self, name: str) -> Field:
        """One of HEIGHTS or DERIVED."""
        if name in self.heights:
            return self.heights[name]
        if name not in self._derived:
            self._derived[name] = self._derive(name)
        return self._derived[name]

    def distance(self, mask: Mask) -> Field:
        """How far each cell is from the nearest of the mask."""
        cells = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return np.asarray(np.minimum(cells * self.cell, 1000), np.float32)

    def blur(self, values: NDArray[Any], within: Mask, radius: float) -> Field:
        """The mean of the values around each cell, over the cells of the mask alone."""
        box = (2 * round(radius / self.cell) + 1,) * 2
        total, weight = (
            cv2.blur(cv2.blur((part * within).astype(np.float32), box), box) for part in (values, 1)
        )
        return (total / np.maximum(weight, 1e-3)).astype(np.float32)

    def _derive(self, name: str) -> Field:
        land, height = self.flags["land"], self.heights["height"]
        if name == "inland":
            return self.distance(self.flags["sea"] | ~self.flags["island"])
        if name == "rise":
            return height - np.float32(np.quantile(height[land], 0.25) if land.any() else 0)
        if name == "inside":
            regions = (self.biome == number for number in np.unique(self.biome))
            return np.asarray(sum(self.distance(~region) for region in regions), np.float32)
        level, wet = self.heights["level"], self.flags["island"] & ~land
        if name == "bank":
            return self.blur(height, land, 2) - level
        if name == "drop":
            near = np.ones((2 * round(0.8 / self.cell) + 1,) * 2, np.uint8)
            lowest = cv2.erode(np.where(wet, level, np.float32(1000)), near)
            return ((level - lowest) * wet).astype(np.float32)
        slope: Field = np.hypot(*np.gradient(self.blur(height, land, 1), self.cell))
        return slope

    def _term(self, term: str) -> Mask:
        denied, head, colours, sign, number = _TERM.findall(term)[0]
        if colours:
            wanted = [self.words.colours.index(name) for name in colours.split("|")]
            mask = np.isin(self.named[head], wanted)
        elif sign in ("<", ">"):
            values = self.height(head)
            mask = values < float(number) if sign == "<" else values > float(number)
        else:
            mask = np.logical_or.reduce([self._named(name) for name in head.split("|")])
            if sign:
                mask = self.distance(mask) <= float(number)
        return ~mask if denied else mask

    def _named(self, name: str) -> Mask:
        if name in self.flags:
            return self.flags[name]
        region: Mask = self.biome == 1 + self.words.biomes.index(name)
        return region

    def pictures(self) -> dict[str, bytes]:
        """The layers as PNG files, by name."""
        bits = sum(self.flags[name].astype(np.uint32) << bit for bit, name in enumerate(FLAGS))
        arrays: dict[str, NDArray[Any]] = {
            "colour": self.colour[..., ::-1],
            "flags": np.dstack([np.asarray(bits) >> s & 255 for s in (0, 8, 16)]).astype(np.uint8),
            "names": np.vstack([self.named[name] for name in NAMED]),
            "biomes": self.biome,
        }
        for name in HEIGHTS:
            stored = np.rint((self.heights[name] + _LOWEST) * _STEPS)
            arrays[name] = stored.clip(0, 65535).astype(np.uint16)
        return {f"survey.{name}.png": encode(array) for name, array in arrays.items()}

    @classmethod
    def read(cls, words: Vocabulary, cell: float, pictures: Mapping[str, bytes]) -> Self:
        """The layers from their pictures."""

        def array(name: str) -> NDArray[Any]:
            data = pictures[f"survey.{name}.png"]
            small = max(int.from_bytes(data[16:20]), int.from_bytes(data[20:24]) // 4) <= _MAX_SIDE
            sound = small and data.startswith(b"\x89PNG")
            image = cv2.imdecode(np.frombuffer(data, np.uint8), -1) if sound else None
            if image is None:
                raise ValueError(f"the layer {name} is not a PNG of at most {_MAX_SIDE} a side")
            return image

        bits = array("flags")
        return cls(
            words,
            cell,
            {name: bits[..., bit // 8] >> bit % 8 & 1 > 0 for bit, name in enumerate(FLAGS)},
            dict(zip(NAMED, np.vsplit(array("names"), len(NAMED)), strict=True)),
            {name: (array(name) / _STEPS - _LOWEST).astype(np.float32) for name in HEIGHTS},
            array("colour")[..., ::-1],
            array("biomes"),
        )


def encode(image: NDArray[Any]) -> bytes:
    """A PNG of an array in OpenCV's order of channels."""
    return cv2.imencode(".png", image, [cv2.IMWRITE_PNG_COMPRESSION, 4])[1].tobytes()
