"""Private rounds, and rewards over HTTP. See docs/service.md.

Only `web/` imports the extra `service`: a round is made, closed and audited without it.
"""

from importlib.util import find_spec

from worldseal.grader.errors import UsageError


def require_extra() -> None:
    """Raises UsageError unless the server's libraries are installed."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise UsageError("serving needs the extra: pip install 'worldseal[service]'")
