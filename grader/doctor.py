"""What works on this machine, what is missing, and how to get it."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from worldseal.sandbox import isolation
from worldseal.sandbox.browser.canary import draw_canary
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.errors import InfrastructureError, Unavailable
from worldseal.sandbox.isolation import image
from worldseal.sandbox.mirror import Mirror


@dataclass(frozen=True)
class Diagnosis:
    """One part of the set-up. Grading needs one sandbox, and every other part."""

    part: str
    ok: bool
    detail: str
    is_sandbox: bool = False


def examine(kind: isolation.Kind, rasteriser: Rasteriser, store: Path) -> Iterator[Diagnosis]:
    """Draw the canary in each sandbox that `kind` allows, then look at the mirror and the store."""
    kinds: tuple[isolation.Kind, ...] = ("docker", "bubblewrap") if kind == "auto" else (kind,)
    for one in kinds:
        try:
            yield Diagnosis(one, True, _try(one, rasteriser), is_sandbox=True)
        except InfrastructureError as error:
            yield Diagnosis(one, False, str(error), is_sandbox=True)

    cache = Mirror().folder
    if shutil.which("npm"):
        yield Diagnosis("mirror", _writable(cache), f"npm fills {cache}{_hint(cache, 'CACHE')}")
    else:
        advice = f"npm is missing, so only what {cache} holds is served; run `apt-get install npm`"
        yield Diagnosis("mirror", (cache / "blobs").is_dir(), advice)
    yield Diagnosis("store", _writable(store), f"{store}{_hint(store, 'STORE')}")


def can_grade(diagnoses: list[Diagnosis]) -> bool:
    """Whether at least one sandbox works, and so does every other part."""
    sandboxes = [part.ok for part in diagnoses if part.is_sandbox]
    return any(sandboxes) and all(part.ok for part in diagnoses if not part.is_sandbox)


def _try(kind: isolation.Kind, rasteriser: Rasteriser) -> str:
    if kind == "docker" and image.find(image.connect()) is None:
        raise Unavailable("the engine answers but has no image yet; run `worldseal image build`")
    sandbox = isolation.choose(kind)
    canary = draw_canary(BrowserSetup(sandbox, rasteriser))
    environment = canary.environment
    return (
        f"drew the canary with {environment.browser} on {rasteriser} ({environment.driver}); "
        f"caps by {sandbox.describe()['caps']}; CPU budgets times {canary.scale:.1f}"
    )


def _writable(folder: Path) -> bool:
    nearest = next(p for p in (folder, *folder.absolute().parents) if os.access(p, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def _hint(folder: Path, variable: str) -> str:
    return "" if _writable(folder) else f", which cannot be written; set WORLDSEAL_{variable}"
