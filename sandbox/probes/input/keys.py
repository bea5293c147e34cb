"""The keys of a US keyboard, and the events that the browser makes of them."""

from collections.abc import Collection
from string import ascii_uppercase
from typing import Annotated

from pydantic import AfterValidator

# By `code`: the event's `key` without and with Shift, and its `keyCode`.
_KEYS: dict[str, tuple[str, str, int]] = {
    **{f"Key{letter}": (letter.lower(), letter, ord(letter)) for letter in ascii_uppercase},
    **{f"Digit{n}": (str(n), ")!@#$%^&*("[n], 48 + n) for n in range(10)},
    **{
        name: (name, name, number)
        for name, number in {
            "Backspace": 8,
            "Tab": 9,
            "Enter": 13,
            "Escape": 27,
            "PageUp": 33,
            "PageDown": 34,
            "End": 35,
            "Home": 36,
            "ArrowLeft": 37,
            "ArrowUp": 38,
            "ArrowRight": 39,
            "ArrowDown": 40,
            "Delete": 46,
        }.items()
    },
    "Space": (" ", " ", 32),
    "Equal": ("=", "+", 187),
    "Comma": (",", "<", 188),
    "Minus": ("-", "_", 189),
    "Period": (".", ">", 190),
    "ShiftLeft": ("Shift", "Shift", 16),
    "ControlLeft": ("Control", "Control", 17),
    "AltLeft": ("Alt", "Alt", 18),
    "MetaLeft": ("Meta", "Meta", 91),
}
_MODIFIER_BITS = {"AltLeft": 1, "ControlLeft": 2, "MetaLeft": 4, "ShiftLeft": 8}
_CODES = {name.lower(): code for code, (key, *_) in _KEYS.items() for name in (code, key)}
_CODES["ctrl"] = "ControlLeft"


def code_of(name: str) -> str:
    """The `code` of the key that has this `code` or `key`, in any case: "w" gives "KeyW"."""
    if name.lower() not in _CODES:
        others = ", ".join(code for code in _KEYS if not code.startswith(("Key", "Digit")))
        raise ValueError(f"there is no key {name[:40]!r}; use a letter, a digit or one of {others}")
    return _CODES[name.lower()]


Key = Annotated[str, AfterValidator(code_of)]


def label_of(code: str) -> str:
    """A key's name in a message."""
    name = code.removeprefix("Key").removeprefix("Digit")
    return name.removesuffix("Left") if code in _MODIFIER_BITS else name


def modifier_bits(held: Collection[str]) -> int:
    """The DevTools protocol's `modifiers` while these keys are down."""
    return sum(bit for code, bit in _MODIFIER_BITS.items() if code in held)


def key_event(code: str, *, down: bool, held: Collection[str] = ()) -> dict[str, object]:
    """The parameters of `Input.dispatchKeyEvent`. `held` are the keys that were down before it."""
    plain, shifted, number = _KEYS[code]
    now = {*held, code} if down else set(held) - {code}
    key = shifted if "ShiftLeft" in now else plain
    text = "\r" if code == "Enter" else key if len(key) == 1 else ""
    types = down and not now & {"AltLeft", "ControlLeft", "MetaLeft"}
    return {
        "type": "keyDown" if down else "keyUp",
        "code": code,
        "key": key,
        "windowsVirtualKeyCode": number,
        "text": text if types else "",
        "modifiers": modifier_bits(now),
        "location": int(code in _MODIFIER_BITS),
        "autoRepeat": down and code in held,
    }
