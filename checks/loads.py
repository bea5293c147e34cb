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
    """No uncaught error, crash or needed script that fails to load, within the limits."""

    NEEDS = ("browser",)
    ROLE = "loading"

    def run(self, evidence: Evidence) -> Result:
        missing = [r for r in evidence.requests if r.outcome != "served" or r.blocked]
        scripts = [request for request in missing if request.script]
        # A page may do without a module that it fetches, but not without one of its own.
        fetched = {request.url for request in evidence.requests}
        broken = any(module not in fetched for module in evidence.failed_modules)
        faults = [_breach(evidence.breach, evidence.limits)] if evidence.breach else []
        faults += [_error(error) for error in evidence.errors[:_SHOWN]]
        # What did not run is the cause when the page failed, or gave up without drawing.
        if faults or broken or not evidence.drew:
            faults += [f"{module} did not load" for module in evidence.failed_modules[:_SHOWN]]
            if any(_UNRESOLVED in error.message for error in evidence.errors[:_SHOWN]):
                faults.append(_unmapped(evidence.requests))
            faults += [_missing(request) for request in scripts[: 2 * _SHOWN]]
            faults += _cut_off(evidence)
        return Result(
            passed=not faults,
            expected="no uncaught error, crash or library that fails to load, within the limits",
            actual="; ".join(faults or ["no error", *_ran_without(missing), *_cut_off(evidence)]),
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


def _ran_without(missing: Sequence[Request]) -> list[str]:
    """The first few files, and with its cause each library that the page could have had."""
    libraries = [r for r in missing if r.blocked or r.outcome in ("unlisted", "no-such-version")]
    notes = [f"ran without {', '.join(r.url for r in missing[:_SHOWN])}"] if missing else []
    return notes + [_missing(r) for r in libraries if r.script or r.blocked][: 2 * _SHOWN]


def _cut_off(evidence: Evidence) -> list[str]:
    line = evidence.cut_off_script
    cause = f"the page is cut off inside the script that starts on line {line}, which never ran"
    return [cause] if line else []


def _missing(request: Request) -> str:
    if request.blocked:
        return f"{request.url} was blocked: {request.blocked}"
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
        "interference": "overwrote or broke what the grader needs to read it, in two runs",
        "navigation": "replaced itself with another document",
    }[breach]
