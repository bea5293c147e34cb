"""Every task reads bitmaps, because any check of motion needs them."""

from worldseal.sandbox.settings import RunSettings


class BitmapSettings(RunSettings):
    def probe_names(self) -> frozenset[str]:
        return super().probe_names() | {"bitmaps"}
