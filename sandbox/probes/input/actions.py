"""One line of an input script."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes.input.evidence import Button, Point, Vector
from worldseal.sandbox.probes.input.keys import Key, label_of
from worldseal.sandbox.probes.input.player import Player
from worldseal.sandbox.settings import RunSettings, ShotName

Label = Annotated[str, Field(min_length=1, max_length=80)]
Pixels = Annotated[float, Field(ge=-10_000, le=10_000)]
Seconds = Annotated[float, Field(gt=0, le=3600)]

# Each verb, and the further keys that it takes.
_VERBS = {
    "wait_s": (),
    "frame": (),
    "keys": ("for_s",),
    "key_down": (),
    "key_up": (),
    "click": ("button", "holding"),
    "click_world": ("button", "holding"),
    "move": ("holding",),
    "look": ("holding",),
    "drag": ("button", "holding", "for_s"),
    "wheel": ("holding",),
    "set": ("to",),
}
# A click on the scene waits this long before the press and before the release, since a page may
# look up what is under the pointer once a frame.
_AIM_STEPS = 2


class Action(Model):
    """One verb. `name` names its span in the evidence, which by default has the verb's name."""

    wait_s: Seconds | None = None
    frame: ShotName | None = None
    keys: tuple[Key, ...] | None = Field(default=None, min_length=1, max_length=8)
    key_down: Key | None = None
    key_up: Key | None = None
    click: Point | Label | None = None
    click_world: Vector | None = None
    move: Point | None = None
    look: tuple[Pixels, Pixels] | None = None
    drag: tuple[Point, Point] | None = None
    wheel: Pixels | None = None
    set: Label | None = None

    for_s: Seconds = 0.1
    button: Button = "left"
    holding: tuple[Key, ...] = Field(default=(), max_length=8)
    to: bool | float | Annotated[str, Field(max_length=200)] | None = None
    name: ShotName | None = None

    @model_validator(mode="after")
    def _check_verb(self) -> Self:
        stated = self.model_dump(exclude_defaults=True).keys()
        verbs = [verb for verb in _VERBS if verb in stated]
        if len(verbs) != 1:
            found = " and ".join(verbs) or "none"
            raise ValueError(f"an action needs one of {', '.join(_VERBS)}; this has {found}")
        if unused := stated - {verbs[0], "name", *_VERBS[verbs[0]]}:
            raise ValueError(f"{verbs[0]} does not take {', '.join(sorted(unused))}")
        if self.set and self.to is None:
            raise ValueError("set needs a value in `to`")
        return self

    @property
    def verb(self) -> str:
        """The key that says what it does."""
        return next(verb for verb in _VERBS if getattr(self, verb) is not None)

    def points(self) -> list[Point]:
        """The points of the window that it names."""
        return [at for at in (self.click, self.move, *(self.drag or ())) if isinstance(at, tuple)]

    def steps(self, settings: RunSettings) -> int:
        """How many steps it takes."""
        if self.click_world:
            return 2 * _AIM_STEPS
        seconds = self.for_s if self.keys or self.drag else self.wait_s
        return settings.step_at(seconds) if seconds else int(self.frame is not None)

    def events(self, settings: RunSettings) -> int:
        """The most events that it sends."""
        counts = {"wait_s": 0, "frame": 0, "keys": 0, "click": 3, "click_world": 3, "set": 3}
        own = counts.get(self.verb, 1)
        keys = 2 * len((*self.holding, *(self.keys or ())))
        return keys + (3 + self.steps(settings) if self.drag else own)

    def describe(self) -> str:
        """What it does, in plain words."""
        at = " to ".join(f"({x:g}, {y:g})" for x, y in self.points())
        keys = " and ".join(map(label_of, self.keys or [self.key_down or self.key_up or ""]))
        button = "" if self.button == "left" else f"{self.button}-"
        dx, dy = self.look or (0, 0)
        place = ", ".join(f"{part:g}" for part in self.click_world or ())
        words = {
            "keys": f"hold {keys}",
            "key_down": f"press {keys}",
            "key_up": f"release {keys}",
            "click": f"{button}click " + (at or f'"{self.click}"'),
            "click_world": f"{button}click the scene at ({place})",
            "move": f"move the pointer to {at}",
            "look": f"move the mouse by ({dx:g}, {dy:g})",
            "drag": f"{button}drag from {at}",
            "wheel": f"turn the wheel by {self.wheel or 0:g}",
            "set": f'set "{self.set}" to {self.to}',
        }[self.verb]
        return " with ".join([words, *map(label_of, self.holding)])

    def perform(self, player: Player, settings: RunSettings) -> None:
        """Do it."""
        if self.frame:
            player.frame(self.frame, visitor=True)
        elif self.wait_s:
            player.wait(self.wait_s)
        else:
            keys = (*self.holding, *(self.keys or ()))
            with player.span(self.name or self.verb, self.describe()), player.holding(*keys):
                self._send(player, self.steps(settings))

    def _send(self, player: Player, steps: int) -> None:
        if self.keys:
            player.advance(steps)
        elif self.key_down:
            player.key_down(self.key_down)
        elif self.key_up:
            player.key_up(self.key_up)
        elif isinstance(self.click, str):
            player.click_on(self.click, self.button)
        elif self.click:
            player.click(*self.click, self.button)
        elif self.click_world:
            _click_world(player, self.click_world, self.button)
        elif self.move:
            player.move(*self.move)
        elif self.look:
            player.look(*self.look)
        elif self.drag:
            player.drag(*self.drag, self.button, steps)
        elif self.wheel is not None:
            player.wheel(self.wheel)
        elif self.set and self.to is not None:
            player.set(self.set, self.to)


def _click_world(player: Player, point: Vector, button: Button) -> None:
    """Click where the camera shows a point of the world, on a canvas that fills the window."""
    pose = player.pose()
    shown = pose.project(point) if pose else None
    if shown is None or max(map(abs, shown)) >= 1:
        player.cannot("the camera does not show that point")
        player.advance(2 * _AIM_STEPS)
        return
    player.move((1 + shown[0]) / 2 * player.width, (1 - shown[1]) / 2 * player.height)
    player.advance(_AIM_STEPS)
    player.press(button)
    player.advance(_AIM_STEPS)
    player.release(button)
