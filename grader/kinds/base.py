"""What every kind of submission provides."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldseal.packs import TaskInstance
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.files import read_bytes
from worldseal.sandbox.shots import Shots

REPLY_SUFFIXES = (".md", ".txt")


@dataclass(frozen=True)
class Content:
    """A submission's bytes, if within the limit, and why they cannot be graded, if they cannot."""

    data: bytes | None
    flaw: str | None = None


class Kind:
    """A kind overrides `examine`, `draw` or both."""

    suffixes: tuple[str, ...]  # a folder is searched for these
    max_bytes: int
    general_pack: str  # the built-in pack whose judges' rubric serves a pack that has none
    sandboxes: int  # how many one trial has open at a time

    @property
    def sealed_as(self) -> str:
        """The name of the submission's file in its trial."""
        return f"submission{self.suffixes[0]}"

    def read(self, source: Path | bytes | None) -> Content:
        """Read a submission, never past the limit. None stands for one that was past it.

        A `.md` or `.txt` file is a model's whole reply. Raises OSError.
        """
        data = read_bytes(source, self.max_bytes) if isinstance(source, Path) else source
        if data is None or len(data) > self.max_bytes:
            return Content(None, f"the file is larger than the limit of {self.max_bytes >> 20} MB")
        if isinstance(source, Path) and source.suffix.lower() in REPLY_SUFFIXES:
            data = self.from_reply(data)
        text = decode(data)
        return Content(data, self.why_unfit(text) if text.strip() else "the file is empty")

    def from_reply(self, reply: str | bytes) -> bytes:
        """The submission in a model's reply. One with nothing around it keeps its bytes."""
        data = reply.encode(errors="replace") if isinstance(reply, str) else reply
        if len(data) > self.max_bytes:
            return data
        text = decode(data)
        submission = self.extract(text)
        return data if submission == text else submission.encode()

    def extract(self, reply: str) -> str:
        """The text of the submission, without what a model wrote around it."""
        return reply

    def why_unfit(self, text: str) -> str | None:
        """Why this text cannot be a submission of this kind at all."""
        return None

    def examine(self, instance: TaskInstance, data: bytes, limits: Limits) -> Evidence | None:
        """All the evidence, if the bytes give it with no browser. None if it must be drawn."""
        return None

    def draw(
        self, setup: BrowserSetup, data: bytes, seed: str, shots: Shots, limits: Limits
    ) -> Evidence:
        """Collect the evidence in a sandbox. Raises InfrastructureError if the fault is ours."""
        raise NotImplementedError

    def empty(self, instance: TaskInstance) -> str | None:
        """A valid submission that does nothing, which `pack check` expects to be rejected."""
        return None

    def runtime(self) -> dict[str, Any] | None:
        """The identity of our own code that draws it, if there is any."""
        return None
