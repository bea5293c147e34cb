"""A self-contained HTML page."""

import re

from worldseal.grader.fences import FENCE, fenced_blocks
from worldseal.grader.kinds.base import Kind
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.files import not_text
from worldseal.sandbox.shots import Shots

JSON_HINT = "; for JSON, give --pack scenes or --pack plans"

_ANY_TAG = re.compile(
    r"<(?:!doctype\s+html|html|head|body|script|canvas|div|style|svg|p|h1)[\s>/]", re.I
)
_DOCUMENT = re.compile(r"<!doctype\s+html|<html[\s>]", re.I)
_MARKUP = re.compile(r"<(?:!doctype|html|body|script|canvas|svg)[\s>]", re.I)
_FIRST_TAGS = "html|head|meta|title|link|style|body|main|div|script|canvas|svg"
_BEGINS_WITH_TAG = re.compile(rf"[\s\ufeff]*+<(?:[!?]|(?:{_FIRST_TAGS})\b)", re.I)
_BEGINS_A_LINE = re.compile(r"^[ \t]*+<(?:!doctype\s+html|html[\s>])", re.I | re.M)
_CODE = re.compile(r"</(?:script|style|canvas|div)>", re.I)


class Page(Kind):
    """It runs in a sandbox, with the probes that its task lists."""

    suffixes = (".html", ".htm")
    max_bytes = 16 << 20
    general_pack = "basic"
    sandboxes = 1

    def draw(
        self, setup: BrowserSetup, data: bytes, seed: str, shots: Shots, limits: Limits
    ) -> Evidence:
        return capture(setup, data, seed, shots, limits)

    def extract(self, reply: str) -> str:
        if not _is_bare(reply):
            if pages := [block for block in fenced_blocks(reply) if _MARKUP.search(block)]:
                return max(pages, key=lambda block: (bool(_DOCUMENT.search(block)), len(block)))
            # Prose may mention a tag, but seldom begins a line with the page's first one.
            start = _BEGINS_A_LINE.search(reply) or _DOCUMENT.search(reply) or _MARKUP.search(reply)
            reply = reply[start.start() :] if start else reply
        end = max((tag.end() for tag in re.finditer(r"</html>", reply, re.I)), default=len(reply))
        after = reply[end:].strip()
        is_prose = after and not after.startswith("<!--") and not _CODE.search(after)
        return reply[:end] if is_prose else reply

    def why_unfit(self, text: str) -> str | None:
        why = not_text(text)
        if not why and not _ANY_TAG.search(text):
            why = "it has no HTML tags" + JSON_HINT * text.lstrip().startswith(("{", "```json"))
        return why and f"the file is not an HTML page: {why}"


def _is_bare(reply: str) -> bool:
    """Whether the reply begins with the page, and not with prose that names a tag."""
    if not _BEGINS_WITH_TAG.match(reply):
        return False
    fence = FENCE.search(reply)
    return not fence or "</" in reply[: fence.start()] or bool(_DOCUMENT.match(reply.lstrip()))


KIND = Page()
