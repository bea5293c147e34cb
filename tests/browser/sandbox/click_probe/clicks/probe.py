from worldseal.sandbox.probes.base import Findings, Probe
from worldseal.sandbox.probes.clicks.evidence import ClickEvidence
from worldseal.sandbox.shots import ScheduledCall, Shot

TITLE = ScheduledCall(60, "clicks.title")


class ClickProbe(Probe):
    def scout_calls(self):
        return [TITLE]

    def conclude(self, runner, scout, shoot, evidence):
        with runner.open(calls=[TITLE]) as page:
            page.wait(self.settings.click_at_s)
            page.tab.click(100, 100)
            picture = page.take(Shot("clicked", TITLE.step, ())).pictures["scene"]
            clicked = page.report()
        titles = {"control": scout.answers[TITLE], "clicked": clicked.answers[TITLE]}
        return Findings(ClickEvidence(titles=titles), {"clicked.png": picture}, clicked.errors)
