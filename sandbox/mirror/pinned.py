"""A mirror that serves the libraries of an earlier run, whatever has been released since."""

from collections.abc import Iterable
from pathlib import Path

from blake3 import blake3

from worldseal.sandbox.errors import Unavailable
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.mirror import urls
from worldseal.sandbox.mirror.cache import Package, allows
from worldseal.sandbox.mirror.mirror import Answer, Mirror


class PinnedMirror(Mirror):
    """Ranges and tags mean the versions in `requests`. If `exact`, the bytes must be the same too.

    The requests are untrusted: they choose only among the versions that a URL allows.
    """

    def __init__(
        self, requests: Iterable[Request], *, exact: bool, folder: Path | None = None
    ) -> None:
        super().__init__(folder)
        self._versions: dict[tuple[str, str], str] = {}
        self._hashes: dict[str, str] = {}
        for request in requests:
            address = urls.parse(request.url)
            if address and request.package and request.outcome in ("served", "not-found"):
                version = request.package.rpartition("@")[2]
                if allows(address.spec, version):
                    self._versions[address.name, address.spec] = version
            if exact and request.blake3:
                self._hashes[request.url] = request.blake3

    def answer(self, url: str) -> Answer:
        """Raises Unavailable rather than let a page run on another library than it did."""
        answer = super().answer(url)
        sealed = self._hashes.get(url)
        if sealed and (actual := blake3(answer.body).hexdigest()) != sealed:
            raise Unavailable(f"{url} was sealed with the hash {sealed}, and here it is {actual}")
        return answer

    def _package(self, address: urls.Address) -> Package | None:
        version = self._versions.get((address.name, address.spec))
        if version is None:
            return super()._package(address)
        if (package := self._cache.package(address.name, f"={version}")) is None:
            raise Unavailable(f"the sealed library {address.name}@{version} is not in the registry")
        return package
