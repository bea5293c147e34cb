"""What a pack tells the survey: the names of colours, and how each biome looks and is called."""

import re
from functools import lru_cache
from typing import Annotated, Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes.island.layers import Vocabulary

Word = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,23}$")]
Range = tuple[float, float]
OTHER = "other"


class Colour(Model):
    """A box of hue (degrees; it may wrap), saturation and value. The first that fits names it."""

    name: Word
    h: Range = (0, 360)
    s: Range = (0, 1)
    v: Range = (0, 1)


class Biome(Model):
    """`looks` weighs selections of cells; a place is the biome whose looks weigh most around it.

    `words` are sought in legend entries, the likeliest first. `allows` are the cells that may be
    this biome if its legend entry leads there.
    """

    id: Word
    words: tuple[str, ...] = Field(min_length=1)
    swatch: Annotated[str, Field(pattern=r"^#[0-9a-f]{6}$")]
    looks: dict[str, float] = Field(min_length=1)
    allows: str
    scattered: bool = False


class Atlas(Model):
    """The lists of colour names say which may be water, swamp water, lava, cloud, the underside
    of ground, and foliage. `overview` has the words of the legend's entry for the whole island."""

    colours: tuple[Colour, ...] = Field(min_length=1, max_length=200)
    water: tuple[Word, ...]
    murky: tuple[Word, ...] = ()
    molten: tuple[Word, ...] = ()
    vapour: tuple[Word, ...] = ()
    soil: tuple[Word, ...] = ()
    leaves: tuple[Word, ...] = ()
    overview: tuple[str, ...] = ()
    biomes: tuple[Biome, ...] = Field(min_length=1, max_length=16)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        used = {*self.water, *self.murky, *self.molten, *self.vapour, *self.soil, *self.leaves}
        if unknown := used - set(self.names):
            raise ValueError(f"no colour is called {', '.join(sorted(unknown))}")
        if len({biome.id for biome in self.biomes}) < len(self.biomes):
            raise ValueError("two biomes have one id")
        for biome in self.biomes:
            for selection in (*biome.looks, biome.allows):
                Vocabulary(self.names, ()).check(selection)
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """The colours' names. A layer holds indices into them."""
        return (OTHER, *dict.fromkeys(colour.name for colour in self.colours))

    @property
    def vocabulary(self) -> Vocabulary:
        """The words from which a selection of cells can be made."""
        return Vocabulary(self.names, tuple(biome.id for biome in self.biomes))

    def name(self, packed: NDArray[Any]) -> NDArray[np.uint8]:
        """The index of the name of each colour, given as 0xRRGGBB."""
        if not packed.size:
            return np.zeros(packed.shape, np.uint8)
        distinct = np.unique(packed)
        shown = unpack(distinct)[None].astype(np.float32) / 255
        h, s, v = cv2.cvtColor(shown, cv2.COLOR_RGB2HSV)[0].T.round(3)
        found = np.zeros(len(distinct), np.uint8)
        names = self.names
        for colour in reversed(self.colours):
            hue = (h - colour.h[0]) % 360 <= ((colour.h[1] - colour.h[0]) % 360 or 360)
            fits = hue & (colour.s[0] <= s) & (s <= colour.s[1]) & (colour.v[0] <= v)
            found[fits & (v <= colour.v[1])] = names.index(colour.name)
        return found[np.searchsorted(distinct, packed)]

    def among(self, indices: NDArray[np.uint8], *groups: tuple[str, ...]) -> NDArray[np.bool_]:
        """Which of these colours have one of the names."""
        names = self.names
        wanted = {name for group in groups for name in group}
        return np.array([name in wanted for name in names])[indices]


def unpack(packed: NDArray[Any]) -> NDArray[np.uint8]:
    """Colours given as 0xRRGGBB, with a last axis of red, green and blue."""
    return np.stack([packed >> shift & 255 for shift in (16, 8, 0)], axis=-1).astype(np.uint8)


@lru_cache(maxsize=4096)
def first_word(words: tuple[str, ...], text: str) -> int | None:
    """The rank of the first of the words with which a word of the text begins."""
    found = (n for n, word in enumerate(words) if re.search(rf"\b{re.escape(word)}", text, re.I))
    return next(found, None)
