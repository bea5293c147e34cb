"""Hands a player's events to the browser, and takes a play's frames."""

from typing import Any

from worldseal.sandbox.browser.site import sealable
from worldseal.sandbox.probes.input.evidence import FrameInput, InputEvent
from worldseal.sandbox.probes.input.keys import key_event, modifier_bits
from worldseal.sandbox.probes.input.settings import TAG
from worldseal.sandbox.run import RunningPage
from worldseal.sandbox.shots import Shot

_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}
_MOUSE_EVENTS = {
    "move": "mouseMoved",
    "press": "mousePressed",
    "release": "mouseReleased",
    "wheel": "mouseWheel",
}
_MAY_SCROLL = ("Arrow", "Space", "Page", "Home", "End", "Tab")


class PageWindow:
    """The `Window` of one cold run, which is sealed as `play`."""

    def __init__(self, page: RunningPage, play: str) -> None:
        self._page, self._play = page, play
        self._keys: set[str] = set()
        self._buttons: list[str] = []
        self.fields: dict[str, FrameInput] = {}  # by frame name
        self.call("input.begin")

    @property
    def step(self) -> int:
        return self._page.step

    def go_to(self, step: int) -> None:
        self._page.go_to(step)

    def call(self, control: str, *arguments: object) -> Any:
        return self._page.tab.control(control, *arguments)

    def text(self) -> tuple[str, ...]:
        return tuple(sealable(str(line)) for line in self.call("input.text"))

    def take(self, name: str, *, visitor: bool) -> bytes:
        shot = Shot(f"{self._play}-{name}", self.step + 1, (TAG, self._play), as_visitor=visitor)
        taken = self._page.take(shot)
        self.fields[shot.name] = FrameInput(play=self._play, step=shot.step, text=self.text())
        return taken.pictures["scene"]

    def send(self, event: InputEvent) -> None:
        """Returns once the page has handled it, and all that its handlers queued has run."""
        if event.key:
            self._send_key(event.key, down=event.kind == "key-down")
        elif event.kind in _MOUSE_EVENTS:
            self._send_mouse(event)
        # The browser scrolls, and finds what the pointer is now over, only in a real frame.
        lays_out = event.kind == "release" or (event.key or "").startswith(_MAY_SCROLL)
        self.call("input.finish", event.kind == "wheel", lays_out)
        self._page.tab.devtools.watchdog.progress()

    def _send_key(self, code: str, *, down: bool) -> None:
        if code == "Escape" and down and self.call("input.escape"):
            return  # the browser keeps the key that ends a pointer lock to itself
        event = key_event(code, down=down, held=self._keys)
        self._page.tab.send_input("Input.dispatchKeyEvent", **event)
        self._keys = self._keys | {code} if down else self._keys - {code}

    def _send_mouse(self, event: InputEvent) -> None:
        if event.button:
            self._buttons = [button for button in self._buttons if button != event.button]
            self._buttons += [event.button] if event.kind == "press" else []
        moved = (event.dx, event.dy) if event.kind == "move" else (0, 0)
        x, y = self.call("input.aim", event.x, event.y, *moved)
        wheel = {"deltaX": event.dx, "deltaY": event.dy} if event.kind == "wheel" else {}
        self._page.tab.send_input(
            "Input.dispatchMouseEvent",
            type=_MOUSE_EVENTS[event.kind],
            x=x,
            y=y,
            button=event.button or next(iter(self._buttons), "none"),
            buttons=sum(_BUTTON_BITS[button] for button in self._buttons),
            clickCount=int(event.button is not None),
            modifiers=modifier_bits(self._keys),
            **wheel,
        )
