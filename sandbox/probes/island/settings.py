"""The key of `[shots]` that asks for the survey."""

from typing import Self

from pydantic import model_validator

from worldseal.sandbox.probes.island.atlas import Atlas
from worldseal.sandbox.probes.island.evidence import SPECKS
from worldseal.sandbox.settings import RunSettings

_SHOTS = {"survey", "plan", "orbit", "underside", "burst", "cliff", "hour", "sun", "map", "contact"}
_HOURS = {"noon", "dusk", "midnight", "morning"}
_MIN_HORIZON_S = 20


class IslandSettings(RunSettings):
    atlas: Atlas | None = None

    @model_validator(mode="after")
    def _check_survey(self) -> Self:
        if self.atlas and (self.scene != "three" or self.horizon_s < _MIN_HORIZON_S):
            raise ValueError(
                f'an atlas needs scene = "three" and a horizon of {_MIN_HORIZON_S} s or more'
            )
        for biome in self.atlas.biomes if self.atlas else ():
            for name in (f"{SPECKS}-{biome.id}", f"{SPECKS}-{biome.id}-next"):
                if name in self.at_s:
                    raise ValueError(f"the shot name {name} is reserved for a frame of the survey")
        return self

    def probe_names(self) -> frozenset[str]:
        return super().probe_names() | ({"island"} if self.atlas else set())

    def selectors(self) -> set[str]:
        return super().selectors() | (_HOURS if self.atlas else set())

    def reserved_names(self) -> set[str]:
        return super().reserved_names() | (_SHOTS | _HOURS if self.atlas else set())
