"""The two pages that hold the runtime: the sandbox's stage, and a preview for people."""

import base64
import html
import json
from functools import cache
from importlib.resources import files
from string import Template

from blake3 import blake3

from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.mirror import Mirror
from worldseal.sandbox.scenespec.expansion import expand
from worldseal.sandbox.scenespec.model import SceneSpec

# Raise it with any change that can alter how a spec is drawn or recorded.
REVISION = 1
LIBRARIES = {
    "three": "https://unpkg.com/three@0.160.0/build/three.module.min.js",
    "animejs": "https://unpkg.com/animejs@3.2.2/lib/anime.es.js",
}

_RUNTIME = files("worldseal.sandbox.scenespec") / "runtime"
_IMPORTS = 'import * as THREE from "three";\nimport anime from "animejs";'


@cache
def stage() -> bytes:
    """The page that the sandbox loads. It holds no spec: one is handed to it as data."""
    return _fill("stage.html", LIBRARIES).encode()


def identity() -> dict[str, object]:
    """The runtime, as a grading's configuration records it."""
    return {"revision": REVISION, "digest": blake3(stage()).hexdigest(), "libraries": LIBRARIES}


def preview(spec: SceneSpec, title: str, mirror: Mirror) -> str:
    """A page that plays a spec. The libraries are inside it, so it needs no network."""
    inlined = {}
    for name, url in LIBRARIES.items():
        if not (body := mirror.answer(url).body):
            raise InfrastructureError(f"the mirror has no {url}")
        inlined[name] = f"data:text/javascript;base64,{base64.b64encode(body).decode()}"
    script = json.dumps(expand(spec)).replace("<", "\\u003c")
    return _fill("preview.html", inlined, title=html.escape(title), script=script)


def _fill(page: str, libraries: dict[str, str], **values: str) -> str:
    scripts = sorted(_RUNTIME.iterdir(), key=lambda file: file.name)
    sources = (file.read_text(encoding="utf-8") for file in scripts if file.name.endswith(".js"))
    return Template((_RUNTIME / page).read_text(encoding="utf-8")).substitute(
        values, imports=json.dumps({"imports": libraries}), runtime="\n".join([_IMPORTS, *sources])
    )
