"""What a player can see to click, and which of it a label or a start screen means."""

import re
from collections.abc import Sequence

from worldseal.sandbox.base import Model

_STARTS = re.compile(
    r"\b(start|play|begin|enter|continue|resume|explore|launch|click|tap|go|ok|ready|new game)\b",
    re.I,
)
_DOES_SOMETHING_ELSE = re.compile(
    r"\b(restart|reset|again|how to|tour|auto\w*|demo|music|sound|audio|settings|options|help"
    r"|credits|quit|fullscreen|full screen)\b",
    re.I,
)
# "Start (sound on)", "Play with music" and "Click to play - R to restart" all start the game.
_REMARK = re.compile(r"(?<=\w)(\s*[(.,|·•\u2013\u2014]|\s-\s|\s+(with|without|and)\b).*", re.I)


class Control(Model):
    """Something with a text or a label. `index` names it to the page scripts until the next list.

    `kind` is `text`, `button`, `select`, or the `type` of an input.
    """

    index: int
    label: str
    kind: str
    covered: bool


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold())) or text.strip()


def labelled(controls: Sequence[Control], label: str) -> Control | None:
    """The best match that holds the label's words. Case and punctuation do not count."""
    wanted = _words(label)
    found = [control for control in controls if f" {wanted} " in f" {_words(control.label)} "]
    return min(
        found,
        key=lambda control: (control.covered, control.kind == "text", len(_words(control.label))),
        default=None,
    )


def start_button(controls: Sequence[Control], *, any_button: bool) -> Control | None:
    """What says that it starts the game, or with `any_button` the first harmless button."""
    harmless = [
        control
        for control in controls
        if not control.covered and not _DOES_SOMETHING_ELSE.search(_REMARK.sub("", control.label))
    ]
    buttons = [control for control in harmless if control.kind == "button"]
    worded = [button for button in buttons if _STARTS.search(button.label)]
    prompts = [
        control
        for control in harmless
        if control.kind == "text" and _STARTS.match(_words(control.label))
    ]
    return next(iter(worded + (buttons + prompts if any_button else [])), None)
