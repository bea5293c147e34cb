"""A kit holds the mirror's answers, converted modules too, so using it needs no npm or esbuild."""

from collections.abc import Iterable, Set
from dataclasses import asdict
from pathlib import Path

from blake3 import blake3

from worldseal.grader.audit.kit.archive import save
from worldseal.grader.audit.kit.index import MIRROR, File, Index, StoredAnswer
from worldseal.sandbox.errors import Unavailable
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.mirror import Answer, PinnedMirror, urls
from worldseal.sandbox.mirror.address import Address
from worldseal.sandbox.mirror.libraries import LISTED


class RecordingMirror(PinnedMirror):
    """Answers from this machine's cache, and keeps each answer for the kit in `unpacked`."""

    def __init__(self, requests: Iterable[Request], unpacked: Path) -> None:
        super().__init__(requests, exact=True)
        self._unpacked = unpacked
        self.answers: dict[tuple[str, tuple[str, ...]], StoredAnswer] = {}
        self.files: dict[str, File] = {}
        self.named: dict[str, tuple[str, ...]] = {}

    def answer(self, url: str, names: Set[str] = LISTED) -> Answer:
        answer = super().answer(url, names)
        if not urls.parse(url):
            return answer
        fields = asdict(answer)
        fields["dependencies"] = sorted(answer.dependencies)
        del fields["body"]
        digest = blake3(answer.body).hexdigest() if answer.body else None
        if digest and (name := f"{MIRROR}/{digest}") not in self.files:
            self.files[name] = File(sha256=save([answer.body], self._unpacked / name))
        allowed = _allowed(url, names)
        self.answers[url, allowed] = StoredAnswer(url=url, allowed=allowed, blake3=digest, **fields)
        return answer

    def dependencies(self, address: Address) -> frozenset[str]:
        found = super().dependencies(address)
        self.named[_name_and_spec(address)] = tuple(sorted(found))
        return found


class KitMirror(PinnedMirror):
    """Answers from the kit in `unpacked` alone, held to the hashes that the snapshot seals."""

    def __init__(self, requests: Iterable[Request], index: Index, unpacked: Path) -> None:
        super().__init__(requests, exact=True, folder=unpacked / MIRROR)
        self._answers = {(answer.url, answer.allowed): answer for answer in index.answers}
        self._named = index.dependencies

    def answer(self, url: str, names: Set[str] = LISTED) -> Answer:
        if not urls.parse(url):
            return Answer("refused")
        stored = self._answers.get((url, _allowed(url, names)))
        if stored is None or (stored.blake3 and not (self.folder / stored.blake3).is_file()):
            raise Unavailable(f"the kit has no answer for {url}")
        fields = stored.model_dump(exclude={"url", "allowed", "blake3"})
        fields["dependencies"] = frozenset(stored.dependencies)
        body = (self.folder / stored.blake3).read_bytes() if stored.blake3 else b""
        return self.as_sealed(url, Answer(body=body, **fields))

    def dependencies(self, address: Address) -> frozenset[str]:
        if (package := _name_and_spec(address)) not in self._named:
            raise Unavailable(f"the kit does not list the dependencies of {package}")
        return frozenset(self._named[package])


def _allowed(url: str, names: Set[str]) -> tuple[str, ...]:
    """Those of the `names` on which the answer for this URL depends."""
    return tuple(sorted({address.name for address in urls.parse(url) if address.name in names}))


def _name_and_spec(address: Address) -> str:
    return f"{address.name}@{address.spec}"
