"""A SceneSpec: JSON that our own runtime draws."""

import json
from typing import Any

from worldseal.grader.kinds.document import Document, evidence_of_flaws
from worldseal.packs import TaskInstance
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.flaws import Invalid
from worldseal.sandbox.scenespec import pages
from worldseal.sandbox.scenespec.shoot import shoot
from worldseal.sandbox.scenespec.validation import read_spec
from worldseal.sandbox.shots import Shots

_EMPTY = {
    "scenespec": 1,
    "background": "#000000",
    "camera": {"position": [0, 0, 5]},
    **{key: [] for key in ("lights", "materials", "objects")},
    "timeline": [{"id": name, "duration": 3, "actions": []} for name in ("first", "second")],
}


class Spec(Document):
    """Only a valid one reaches a sandbox."""

    general_pack = "scenes"
    sandboxes = 1

    def examine(self, instance: TaskInstance, data: bytes, limits: Limits) -> Evidence | None:
        try:
            read_spec(data)
        except Invalid as error:
            return evidence_of_flaws(error, limits)
        return None

    def draw(
        self, setup: BrowserSetup, data: bytes, seed: str, shots: Shots, limits: Limits
    ) -> Evidence:
        return shoot(setup, read_spec(data), seed, shots, limits)

    def empty(self, instance: TaskInstance) -> str:
        return json.dumps(_EMPTY)

    def runtime(self) -> dict[str, Any]:
        return pages.identity()


KIND = Spec()
