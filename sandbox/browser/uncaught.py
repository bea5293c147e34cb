"""A page's uncaught errors, as the browser reports them to us and not to the page."""

import re

from worldseal.sandbox.browser.devtools import Json
from worldseal.sandbox.browser.site import PAGE_URL, sealable
from worldseal.sandbox.evidence import ScriptError
from worldseal.sandbox.page import SOURCE_URL

MAX_ERRORS = 10
_STACK_FRAME = re.compile(r"^\s+at .*?((?:https?|blob):[^\s()]+):(\d+):\d+\)?$", re.M)


class Uncaught:
    """Collects the first few distinct errors of one run."""

    def __init__(self) -> None:
        self._fresh: dict[tuple[str | None, int], tuple[str, str | None, int | None]] = {}
        self._errors: dict[tuple[str, str | None, int | None], ScriptError] = {}
        self.is_final = False  # one of them was no rejected promise, so nothing can take it back

    def thrown(self, event: Json, session: str | None) -> None:
        """Handle `Runtime.exceptionThrown`."""
        details = event["exceptionDetails"]
        if len(self._fresh) < 100 * MAX_ERRORS:
            self._fresh[session, details["exceptionId"]] = (_message(details), *_place(details))
            self.is_final |= not details["text"].startswith("Uncaught (in promise)")

    def revoked(self, event: Json, session: str | None) -> None:
        """Handle `Runtime.exceptionRevoked`: a rejected promise found its handler after all."""
        gone = self._fresh.pop((session, event["exceptionId"]), None)
        if gone is not None and gone not in self._fresh.values():
            self._errors.pop(gone, None)

    def stamp(self, time_s: float) -> None:
        """Date the errors that came since the last call."""
        for key in self._fresh.values():
            if key not in self._errors and len(self._errors) < MAX_ERRORS:
                message, file, line = key
                self._errors[key] = ScriptError(
                    message=message, file=file, line=line, time_s=time_s
                )

    def errors(self) -> list[ScriptError]:
        """The errors so far, in the order in which they came."""
        return list(self._errors.values())


def _message(details: Json) -> str:
    thrown = details.get("exception", {})
    text = thrown.get("description", thrown.get("value", details.get("text", "")))
    return sealable(str(text).split("\n    at ")[0].removeprefix("Uncaught ")) or "an empty error"


def _place(details: Json) -> tuple[str | None, int | None]:
    """The innermost line of the page itself, else that of a library."""
    description = str(details.get("exception", {}).get("description", ""))[:20_000]
    places = [(url, int(line)) for url, line in _STACK_FRAME.findall(description)]
    for frame in details.get("stackTrace", {}).get("callFrames", ()):
        places.append((frame["url"], frame["lineNumber"] + 1))
    places.append((details.get("url", ""), details.get("lineNumber", 0) + 1))
    places = [place for place in places if place[0] and place[0] != SOURCE_URL]
    if "Maximum call stack" in description:
        # Where the stack runs out depends on the optimiser; the recursion's lines do not.
        cycle = [place for place in places[:10] if places[:10].count(place) > 1]
        places = sorted(cycle)
    in_page = [place for place in places if place[0] == PAGE_URL]
    return next(((sealable(url), line) for url, line in in_page + places), (None, None))
