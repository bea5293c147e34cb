"""`loads`: the page runs."""

from collections.abc import Sequence

from worldseal.checks.base import Check, Result
from worldseal.sandbox.evidence import Breach, Evidence, Limits, Request, ScriptError

_SHOWN = 3
_UNRESOLVED = "Failed to resolve module specifier"
_WHY = {
    "not-found": "has no such file (404)",
    "unlisted": "is not one of the libraries that the mirror serves",
    "no-such-version": "does not exist",
    "refused": "is not a CDN that the mirror stands in for",
}


class Loads(Check):
    """No uncaught error, crash or library that fails to load, within the limits."""

    NEEDS = ("browser",)
    ROLE = "loading"

    def run(self, evidence: Evidence) -> Result:
        missing = [request for request in evidence.requests if request.outcome != "served"]
        scripts = [request for request in missing if request.script]
        faults = [_breach(evidence.breach, evidence.limits)] if evidence.breach else []
        faults += [_error(error) for error in evidence.errors[:_SHOWN]]
        faults += [f"{module} did not load" for module in evidence.failed_modules[:_SHOWN]]
        if any(_UNRESOLVED in error.message for error in evidence.errors[:_SHOWN]):
            faults.append(_unmapped(evidence.requests))
        no_library = any(r.outcome in ("unlisted", "no-such-version") for r in scripts)
        # A missing script is the cause when the page failed, or gave up without drawing.
        if faults or no_library or not evidence.drew:
            faults += [_missing(request) for request in scripts[: 2 * _SHOWN]]
        survived = f"; ran without {', '.join(r.url for r in missing[:_SHOWN])}" if missing else ""
        return Result(
            passed=not faults,
            expected="no uncaught error, crash or library that fails to load, within the limits",
            actual="; ".join(faults) or f"no error{survived}",
        )


def _error(error: ScriptError) -> str:
    place = f"{error.file} line {error.line}, " if error.file else ""
    when = f"by {error.time_s:g} s" if error.time_s else "at start-up"
    return f"{error.message} ({place}{when})"


def _unmapped(requests: Sequence[Request]) -> str:
    """The browser does not say which module holds the bare import."""
    urls = [request.url for request in requests if request.script and request.outcome == "served"]
    where = " or ".join(["the page", *urls[: 2 * _SHOWN]])
    return f"no import map gives a URL for that name, which {where} imports"


def _missing(request: Request) -> str:
    owner = request.package or ("its host" if "://" in request.url else "a single page")
    return f"{request.url}: {owner} {_WHY[request.outcome]}"


def _breach(breach: Breach, limits: Limits) -> str:
    return {
        "stall": f"used {limits.stall_cpu_s:g} s of CPU time without getting on: an endless loop?",
        "cpu": f"used more than {limits.run_cpu_s:g} s of CPU time in one run",
        "memory": f"used more than {limits.memory_mb} MB of memory",
        "hang": "stopped answering without using any CPU time, in two runs",
        "crash": "crashed the browser, in two runs",
        "requests": f"asked for more than {limits.requests} different URLs",
        "navigation": "replaced itself with another document",
    }[breach]
