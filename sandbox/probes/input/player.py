"""A keyboard, a mouse and a pair of eyes on one running page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from pydantic import TypeAdapter

from worldseal.sandbox.probes.input.evidence import (
    Button,
    InputEvent,
    Play,
    Point,
    Pose,
    Reading,
    Section,
    Span,
    latest_pose,
)
from worldseal.sandbox.probes.input.keys import code_of
from worldseal.sandbox.probes.input.screen import Control, labelled, start_button
from worldseal.sandbox.settings import RunSettings

_CONTROLS = TypeAdapter(list[Control])
_POINT: TypeAdapter[Point | None] = TypeAdapter(Point | None)
_MAX_START_SCREENS = 3
_AFTER_START_S = 0.2
_FADE_S = 1.0
_MAX_TABS = 8
_NEAR_THE_MIDDLE = ((0.5, 0.5), (0.5, 0.62), (0.5, 0.8), (0.2, 0.6), (0.8, 0.6))


class Window(Protocol):
    """The running page, as a player reaches it."""

    @property
    def step(self) -> int:
        """The latest step that has been taken."""

    def go_to(self, step: int) -> None:
        """Move the clock to this step."""

    def send(self, event: InputEvent) -> None:
        """Have the page handle an event."""

    def call(self, control: str, *arguments: object) -> Any:
        """Call a control of the page scripts."""

    def text(self) -> tuple[str, ...]:
        """The lines of HTML text that can be read now."""

    def take(self, name: str, *, visitor: bool) -> bytes:
        """Draw the next step and keep it as a frame. Returns the scene as a PNG."""


class Player:
    """Sending an event takes none of the page's time. All that it does is kept for the evidence."""

    def __init__(self, window: Window, settings: RunSettings) -> None:
        self._window, self._settings = window, settings
        self.width, self.height = settings.width, settings.height
        self.steps_per_second = settings.steps_per_second
        self.middle: Point = (self.width // 2, self.height // 2)
        self.pointer: Point = self.middle
        self.call, self.text = window.call, window.text
        self._events: list[InputEvent] = []
        self.spans: list[Span] = []
        self._poses: list[Pose] = []
        self._sections: list[Section] = []
        self._readings: list[Reading] = []
        self._lost_at: int | None = None
        self._read_at = self._lock_read_at = -1
        self._locked = False
        self._setting_up = False
        self._missing: str | None = None

    @property
    def step(self) -> int:
        """The latest step that has been taken."""
        return self._window.step

    def advance(self, steps: int = 1) -> None:
        """Take this many steps."""
        self._window.go_to(self.step + steps)

    def wait(self, seconds: float) -> None:
        """Let this much of the page's time pass."""
        self.advance(self._settings.step_at(seconds))

    def send(self, event: InputEvent) -> None:
        """Send an event now, and keep it."""
        self._events.append(event)
        if event.x is not None and event.y is not None:
            self.pointer = (event.x, event.y)
        self._window.send(event)

    def key_down(self, key: str) -> None:
        """Press a key. Pressing one that is down repeats it, as holding it long would."""
        self._send("key-down", key=code_of(key))

    def key_up(self, key: str) -> None:
        """Let a key go."""
        self._send("key-up", key=code_of(key))

    @contextmanager
    def holding(self, *keys: str) -> Iterator[None]:
        """Keep these keys down."""
        for key in keys:
            self.key_down(key)
        yield
        for key in reversed(keys):
            self.key_up(key)

    def move(self, x: float, y: float) -> None:
        """Move the pointer to a point of the window. A locked one has no place, and stays."""
        if not self.locked:
            self._move_to(x, y)

    def look(self, dx: float, dy: float) -> None:
        """Move the mouse this far. Unless it is locked, the pointer stops at the window's edge."""
        x, y = self.pointer
        if self.locked:
            self._send("move", x=x, y=y, dx=dx, dy=dy)
        else:
            self._move_to(x + dx, y + dy)

    def press(self, button: Button = "left") -> None:
        """Press a mouse button where the pointer is."""
        self._send("press", x=self.pointer[0], y=self.pointer[1], button=button)

    def release(self, button: Button = "left") -> None:
        """Let a mouse button go."""
        self._send("release", x=self.pointer[0], y=self.pointer[1], button=button)

    def click(self, x: float, y: float, button: Button = "left") -> None:
        """Click at a point of the window."""
        self.move(x, y)
        self.press(button)
        self.release(button)

    def drag(self, start: Point, end: Point, button: Button = "left", steps: int = 6) -> None:
        """Drag in a straight line, with one move before each of these steps."""
        self.move(*start)
        self.press(button)
        for done in range(steps):
            dx, dy = (
                round((b - a) * (done + 1) / steps) - round((b - a) * done / steps)
                for a, b in zip(start, end, strict=True)
            )
            self.look(dx, dy)
            self.advance()
        self.release(button)

    def wheel(self, dy: float) -> None:
        """Turn the wheel where the pointer is. One notch towards the player is 120."""
        self._send("wheel", x=self.pointer[0], y=self.pointer[1], dy=dy)

    def controls(self) -> list[Control]:
        """The buttons, fields and short texts that are on screen, or can be scrolled to."""
        return _CONTROLS.validate_python(self.call("input.controls"))

    def find(self, label: str) -> Control | None:
        """The control that has this text or label."""
        return labelled(self.controls(), label)

    def click_on(self, label: str, button: Button = "left") -> bool:
        """Click what has this text or label. If nothing has, the open span says so."""
        found = self.find(label)
        if not (found and self._click_control(found, button)):
            self._missing = f'nothing on screen that can be clicked reads "{label}"'
            return False
        return True

    def set(self, label: str, value: str | float | bool) -> bool:
        """Set the slider, list, box or field with this label. If not, the open span says why."""
        fields = [control for control in self.controls() if control.kind not in ("text", "button")]
        found = labelled(fields, label)
        if found is None or not (point := self._reveal(found)):
            self._missing = f'no field on screen has the label "{label}"'
            return False
        if found.kind in ("checkbox", "radio"):
            if self.call("input.isChecked", found.index) != bool(value):
                self.click(*point)
            return True
        text = f"{value:.12g}" if isinstance(value, float) else str(value)
        self._send("set", x=point[0], y=point[1], label=label, value=text)
        if not self.call("input.set", found.index, text):
            self._missing = f'the field "{label}" cannot be set to "{text}"'
            return False
        return True

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        """Mark what is done meanwhile as part of starting the game, for a control to repeat."""
        before, self._setting_up = self._setting_up, True
        yield
        self._setting_up = before

    def start(self, *, middle: bool = True, any_button: bool = False) -> None:
        """Click through start screens. With `middle`, also try a click there, Enter and Space.

        With `any_button`, a button need not say that it starts the game, though the canvas shows.
        """
        with self.setting_up(), self.span("start", "start the game"):
            self.wait(_AFTER_START_S)
            clicked: set[str] = set()
            while len(clicked) < _MAX_START_SCREENS and not self.locked:
                hidden = not self._shows_scene(self.scene_point())
                fresh = [control for control in self.controls() if control.label not in clicked]
                if not (button := start_button(fresh, any_button=any_button or hidden)):
                    break
                clicked.add(button.label)
                if not self._click_control(button, "left") and hidden:
                    self._tab_to(button)
                self.wait(_AFTER_START_S)
                if not (self.locked or self._shows_scene(self.scene_point())):
                    self.wait(_FADE_S)
            # A crosshair or a note in the middle may keep a click from the canvas.
            for point in dict.fromkeys([self.middle, self.scene_point()] if middle else []):
                if not self.locked:
                    self.click(*point)
                    self.wait(_AFTER_START_S)
            if middle and self.pointer != self.middle:
                self.move(*self.middle)  # some views turn while the pointer is off centre
            for key in ("Enter", "Space") if middle else ():
                if not (self.locked or self._shows_scene(self.scene_point())):
                    with self.holding(key):
                        self.advance()
                    self.wait(_AFTER_START_S)

    def scene_point(self) -> Point:
        """A point near the middle at which a click reaches a canvas; failing that, the middle."""
        points = [(round(x * self.width), round(y * self.height)) for x, y in _NEAR_THE_MIDDLE]
        return next(filter(self._shows_scene, points), self.middle)

    @property
    def locked(self) -> bool:
        """Whether the page holds the pointer lock."""
        # It changes only in a step, and is asked for before every move.
        if self._lock_read_at < self.step:
            self._lock_read_at, self._locked = self.step, bool(self.call("input.locked"))
        return self._locked

    def pose(self) -> Pose | None:
        """The camera as it last drew the scene; None before three.js has drawn one."""
        return self.poses()[-1] if self.poses() else None

    def pose_at(self, step: int) -> Pose | None:
        """The camera at the end of an earlier step."""
        return latest_pose(self.poses(), step)

    def poses(self) -> Sequence[Pose]:
        """The camera at each step so far in which it changed."""
        if self._read_at < self.step:
            self._read_at = self.step
            news = self.call("input.poses")
            self._poses += (Pose.model_validate(pose) for pose in news["poses"])
            self._lost_at = news["lostAt"]
        return self._poses

    def read(self) -> None:
        """Keep the text that is on screen, if it has changed."""
        lines = self.text()
        if not self._readings or self._readings[-1].lines != lines:
            self._readings.append(Reading(step=self.step, lines=lines))

    def watch_scene(self) -> None:
        """Leave out of later sections whatever moves from now on, such as the player's body."""
        self.call("input.notePlaces", True)

    def section(self, *, as_before: bool = False) -> Section | None:
        """Keep and return the walls around the camera; with `as_before`, at the last one's heights.

        It takes two steps, to see what moves.
        """
        self.call("input.notePlaces", False)
        self.advance(2)
        if (found := self.call("input.section", as_before)) is None:
            return None
        self._sections.append(Section.model_validate(found))
        return self._sections[-1]

    def frame(self, name: str, *, visitor: bool = False) -> bytes:
        """Take one step and keep it as a frame. Returns the scene as a PNG."""
        return self._window.take(name, visitor=visitor)

    @contextmanager
    def span(self, name: str, what: str) -> Iterator[dict[str, float]]:
        """Name what is done meanwhile. Numbers put in the yielded table are kept with it."""
        first, numbers, place = self.step, dict[str, float](), len(self.spans)
        self._missing = None
        yield numbers
        span = Span(
            name=name,
            what=what,
            first=first,
            last=self.step,
            numbers=numbers,
            missing=self._missing,
        )
        self.spans.insert(place, span)

    def cannot(self, why: str) -> None:
        """Have the open span say why its gesture could not be made."""
        self._missing = why

    def record(self) -> Play:
        """All that has been done and seen so far."""
        poses = tuple(self.poses())
        return Play(
            steps_per_second=self.steps_per_second,
            steps=self.step,
            events=tuple(self._events),
            spans=tuple(self.spans),
            poses=poses,
            lost_at=self._lost_at,
            sections=tuple(self._sections),
            readings=tuple(self._readings),
        )

    def _send(self, kind: str, **fields: object) -> None:
        stated = {"step": self.step, "kind": kind, "setup": self._setting_up, **fields}
        self.send(InputEvent.model_validate(stated))

    def _move_to(self, x: float, y: float) -> None:
        x, y = (min(max(0, round(at)), end - 1) for at, end in ((x, self.width), (y, self.height)))
        self._send("move", x=x, y=y, dx=x - self.pointer[0], dy=y - self.pointer[1])

    def _reveal(self, control: Control) -> Point | None:
        return _POINT.validate_python(self.call("input.reveal", control.index))

    def _click_control(self, control: Control, button: Button) -> bool:
        if point := self._reveal(control):
            self.click(*point, button)
        return point is not None

    def _shows_scene(self, point: Point) -> bool:
        return bool(self.call("input.showsScene", *point))

    def _tab_to(self, control: Control) -> None:
        """Press a button that lies outside the window, as only the keyboard can."""
        for _ in range(_MAX_TABS):
            key = "Enter" if self.call("input.isFocused", control.index) else "Tab"
            self.key_down(key)
            self.key_up(key)
            if key == "Enter":
                return
