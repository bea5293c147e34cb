"""A mirror that serves the libraries of an earlier run, whatever has been released since."""

from collections.abc import Iterable, Set
from pathlib import Path

from blake3 import blake3

from worldseal.sandbox.errors import Unavailable
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.mirror import urls
from worldseal.sandbox.mirror.address import Address
from worldseal.sandbox.mirror.cache import Package, allows
from worldseal.sandbox.mirror.libraries import LISTED
from worldseal.sandbox.mirror.mirror import Answer, Mirror


class PinnedMirror(Mirror):
    """Ranges and tags mean the versions in `requests`. If `exact`, the bytes must be the same too.

    The requests are untrusted: they choose only among the versions that a URL allows.
    A converted module is held to its version alone, as its bytes are of the verifier's making.
    """

    def __init__(
        self, requests: Iterable[Request], *, exact: bool, folder: Path | None = None
    ) -> None:
        super().__init__(folder)
        self._versions: dict[tuple[str, str], str] = {}
        self._hashes: dict[str, str] = {}
        for request in requests:
            if request.package and request.outcome in ("served", "not-found"):
                name, _, version = request.package.rpartition("@")
                for address in urls.parse(request.url):
                    if address.name == name and allows(address.spec, version):
                        self._versions[name, address.spec] = version
            if exact and request.blake3:
                self._hashes[request.url] = request.blake3

    def answer(self, url: str, names: Set[str] = LISTED) -> Answer:
        return self.as_sealed(url, super().answer(url, names))

    def as_sealed(self, url: str, answer: Answer) -> Answer:
        """Raises Unavailable rather than let a page run on another library than it did."""
        sealed = self._hashes.get(url) if answer.body and not answer.converted else None
        if sealed and (actual := blake3(answer.body).hexdigest()) != sealed:
            raise Unavailable(f"{url} was sealed with the hash {sealed}, and here it is {actual}")
        return answer

    def _package(self, address: Address) -> Package | None:
        version = self._versions.get((address.name, address.spec))
        if version is None:
            return super()._package(address)
        if (package := self._cache.package(address.name, f"={version}")) is None:
            raise Unavailable(f"the sealed library {address.name}@{version} is not in the registry")
        return package
