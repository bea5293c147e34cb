"""`text`: the page says something at some frames, and not at others."""

import re
import unicodedata
from collections.abc import Iterable

from pydantic import Field, field_validator

from worldseal.checks.base import TaskFrames
from worldseal.checks.screen.frames import Seen, ShownOrNot
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.input.evidence import FrameInput

_MAX_QUOTED = 160
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"  # Thai, Japanese and Chinese have no spaces between words
# A number with its sign and decimals, a word, or any other single character.
_TOKEN = re.compile(rf"(?:(?<!\w)-)?\d+(?:[.,]\d+)*|[^\W\d{_UNSPACED}]+|\S")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-")


class Text(ShownOrNot):
    """The page's legible HTML text holds the words `says`, whatever their case and spacing."""

    NEEDS = ("input",)

    says: str = Field(max_length=200, coerce_numbers_to_str=True)

    @field_validator("says")
    @classmethod
    def _check_words(cls, says: str) -> str:
        if not says.strip():
            raise ValueError("there are no words to look for")
        return says

    def unfit_for(self, frames: TaskFrames) -> str | None:
        if unread := self.selectors() - frames.with_text:
            return f"text is read only at the frames of a script in shots.inputs, not {min(unread)}"
        return None

    def subject(self) -> str:
        return f'the text "{self.says}"'

    def look(self, evidence: Evidence, frame: Frame) -> Seen:
        lines, picture = frame.of(FrameInput).text or (), frame.visitor or frame.scene
        if holds_words(lines, self.says):
            return Seen(True, f'the page says "{self.says}"', picture)
        whole = " / ".join(lines)
        quoted = f'says only "{whole:.{_MAX_QUOTED}}{"…" * (len(whole) > _MAX_QUOTED)}"'
        return Seen(False, f"the page {quoted if lines else 'shows no HTML text'}", picture)


def holds_words(lines: Iterable[str], words: str) -> bool:
    """Whether the lines hold these whole words and numbers, in any case and spacing."""
    return _tokens(words) in _tokens(" ".join(lines))


def _tokens(text: str) -> str:
    """The text with one space around each token, so that a match is of whole tokens."""
    plain = unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY)
    return f" {' '.join(_TOKEN.findall(plain))} "
