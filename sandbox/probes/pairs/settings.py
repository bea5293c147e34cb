"""The keys of `[shots]` that ask for pairs."""

from typing import Literal

from pydantic import Field

from worldseal.sandbox.settings import RunSettings


class PairSettings(RunSettings):
    """`choose` names the probe that places the pairs."""

    choose: Literal["pairs", "daylight"] = "pairs"
    pairs: int = Field(default=3, ge=0, le=16)

    def probe_names(self) -> frozenset[str]:
        return super().probe_names() | {self.choose}

    def selectors(self) -> set[str]:
        return super().selectors() | ({"pair"} if self.choose == "pairs" else set())

    def reserved_names(self) -> set[str]:
        return super().reserved_names() | {"pair"}
