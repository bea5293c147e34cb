from worldseal.sandbox.settings import RunSettings


class ClickSettings(RunSettings):
    click_at_s: float | None = None

    def probe_names(self):
        return super().probe_names() | ({"clicks"} if self.click_at_s else set())
