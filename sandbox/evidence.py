"""What a trial's sandbox returns: the only input of checks.

Nothing here may vary between two runs of one submission with one seed in one environment,
because all of it is sealed under the trial id. Probes add fields to `Evidence` and `Frame`.
"""

from typing import Any, Literal

from pydantic import Field

from worldseal.sandbox.base import Extensible
from worldseal.sandbox.base import Model as Model
from worldseal.sandbox.flaws import Flaw
from worldseal.sandbox.probes import EvidenceFields, FrameFields, with_probe_fields
from worldseal.sandbox.recording import Recording

Breach = Literal[
    "stall", "cpu", "memory", "hang", "crash", "requests", "navigation", "interference"
]
RequestOutcome = Literal["served", "not-found", "unlisted", "no-such-version", "refused"]


class Limits(Model):
    """What one cold run may use. CPU seconds are those of the reference machine."""

    stall_cpu_s: float = Field(default=60, gt=0, le=3600)
    run_cpu_s: float = Field(default=600, gt=0, le=36000)
    idle_s: float = Field(default=20, ge=4, le=600)
    memory_mb: int = Field(default=3072, ge=512, le=65536)
    processes: int = Field(default=512, ge=256, le=8192)
    tmp_mb: int = Field(default=512, ge=64, le=8192)
    requests: int = Field(default=2000, ge=1, le=100_000)


class Environment(Model):
    """Everything outside the verifier that can change a pixel, libraries aside."""

    browser: str
    rasteriser: str
    renderer: str
    driver: str
    fonts: str
    architecture: str


class ScriptError(Model):
    """An uncaught error. `line` counts from 1 in `file`; it came at or before `time_s`."""

    message: str
    file: str | None = None
    line: int | None = None
    time_s: float


class Request(Model):
    """A URL that the page asked for, and the answer it got.

    `blocked` is why the browser would not use that answer.
    """

    url: str
    script: bool
    outcome: RequestOutcome
    package: str | None = None
    blake3: str | None = None
    blocked: str | None = None


class Box(Model):
    """The part of a frame that one of the scene's canvases covers, in pixels."""

    x: int
    y: int
    width: int
    height: int
    opacity: float = 1


@with_probe_fields("evidence", FrameFields)
class Frame(Extensible):
    """One instant. The picture fields name PNG files in `Evidence.pictures`.

    `scene` shows the canvases alone, `visitor` the whole page, and `hud` the page without its
    scene. `rerun` is `scene` as the other run drew it. `follows` names the frame, at most a
    second earlier, with which this one makes a pair. If CSS has moved or changed the canvases since
    that one, the frame is `restyled`, and `steady` shows the scene with that undone, if it can be.
    """

    name: str
    time_s: float
    tags: tuple[str, ...]
    canvases: tuple[Box, ...]
    scene: str
    visitor: str | None = None
    hud: str | None = None
    rerun: str | None = None
    follows: str | None = None
    restyled: bool = False
    steady: str | None = None
    camera_held: bool = False


@with_probe_fields("evidence", EvidenceFields)
class Evidence(Extensible):
    """All that was observed. After a breach only the breach is kept: the rest would vary."""

    limits: Limits
    breach: Breach | None = None
    errors: tuple[ScriptError, ...] = ()
    failed_modules: tuple[str, ...] = ()
    cut_off_script: int | None = None  # the line of a script inside which the page ends
    requests: tuple[Request, ...] = ()
    console: tuple[str, ...] = ()
    drew: bool = False
    lacks_webgpu: bool = False  # it was refused an adapter, and did not fall back on WebGL
    # Whether it then ran well with a fake adapter. None if it was not tried, as in release 0.1.0.
    runs_with_webgpu: bool | None = None
    lead_in_steps: int = 0
    rerun_is_cold: bool = True  # whether the frames' `rerun` is from a sandbox of its own
    frames: tuple[Frame, ...] = ()
    flaws: tuple[Flaw, ...] | None = None  # None for a page, which has no format to follow
    recording: Recording | None = None
    plan: dict[str, Any] | None = Field(default=None, exclude=True, repr=False)
    pictures: dict[str, bytes] = Field(default_factory=dict, exclude=True, repr=False)

    def tagged(self, tag: str | None) -> list[Frame]:
        """The frames with this tag or name, in order of time; all of them for None."""
        return [f for f in self.frames if tag is None or tag in f.tags or tag == f.name]

    def frame(self, name: str) -> Frame:
        """The frame of this name."""
        return {frame.name: frame for frame in self.frames}[name]
