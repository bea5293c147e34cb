"""Every task takes samples, because the other probes choose their shots from them."""

from worldseal.sandbox.settings import RunSettings


class SampleSettings(RunSettings):
    def probe_names(self) -> frozenset[str]:
        return super().probe_names() | {"samples"}
