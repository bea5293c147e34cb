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
# Named one by one, since a model's reasoning may come in a tag of its own, such as <think>.
_FIRST_TAGS = (
    "html|head|base|meta|title|link|style|body|main|div|script|noscript|template|canvas|svg"
    "|iframe|object|embed|video|audio|a-scene"
)
_TAGS = f"{_FIRST_TAGS}|h[1-6]|p|span|section|header|nav|form|button|label|input|select|img"
_BEGINS_WITH_TAG = re.compile(rf"[\s\ufeff]*+<(?:[!?]|(?:{_FIRST_TAGS})\b)", re.I)
# Where a page with no fence starts, best guess first. Prose may mention a tag, but it seldom
# begins a line with one, gives it an attribute, or puts another straight after it.
_STARTS = (
    re.compile(r"^[ \t]*+<(?:!doctype\s+html|html[\s>])|<!doctype[^<>]*+>\s*+<", re.I | re.M),
    re.compile(r"<!doctype\s+html|<html\s|<html>\s*+<", re.I),
    re.compile(rf"^[ \t]*+<(?:{_TAGS})[\s>]|<(?:{_TAGS})(?:\s++\w++=|><)", re.I | re.M),
    _MARKUP,
)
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
            start = next(filter(None, (pattern.search(reply) for pattern in _STARTS)), None)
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
