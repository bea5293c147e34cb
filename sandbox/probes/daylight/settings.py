"""The frames that `choose = "daylight"` gives."""

from worldseal.sandbox.probes.pairs.settings import PairSettings

_TAGS = {"held", "day", "night", "season"}


class DaylightSettings(PairSettings):
    def selectors(self) -> set[str]:
        return super().selectors() | (_TAGS if self.choose == "daylight" else set())

    def reserved_names(self) -> set[str]:
        return super().reserved_names() | _TAGS | {"spread"}
