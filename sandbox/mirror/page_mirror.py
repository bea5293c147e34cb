"""The mirror as one page meets it: the listed libraries, its pack's, and their dependencies."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from blake3 import blake3

from worldseal.sandbox.evidence import Request, RequestOutcome
from worldseal.sandbox.mirror import urls
from worldseal.sandbox.mirror.libraries import LISTED
from worldseal.sandbox.mirror.mirror import Answer, Mirror

_STATIC_IMPORT = re.compile(rf'\b(?:from|import) ?"({re.escape(urls.MODULE_HOST)}[^"]+)"')
_FETCHES_AT_ONCE = 6


class PageMirror:
    """A package brings its dependencies once it is served, or if the page's `text` names it.

    So every name that is looked up comes from a list or from a package, and never from the page.
    """

    def __init__(self, mirror: Mirror, text: str, libraries: Iterable[str] = ()) -> None:
        self._mirror = mirror
        self._names = {*LISTED, *libraries}
        self._text = text
        self._spelled_out = {a for url in urls.spelled_out(text) for a in urls.parse(url)[:1]}
        self._unlisted: set[str] = set()
        self._fetched_ahead: set[str] = set()

    def answer(self, url: str) -> Answer:
        """What the page gets for this URL. What was unlisted stays so, in each run of a trial."""
        for address in urls.parse(url):
            if not self._allows(address.name):
                self._unlisted.add(address.name)
        answer = self._mirror.answer(url, self._names)
        self._names |= answer.dependencies - self._unlisted
        return answer

    def fetch_imports(self, answer: Answer) -> None:
        """Fetch side by side what a converted module imports, which the browser asks for in turn.

        It only fills the cache. An error is dropped here, and raised when the page asks.
        """
        imports = _STATIC_IMPORT.findall(answer.body.decode()) if answer.converted else []
        with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            for url in set(imports) - self._fetched_ahead:
                pool.submit(self._mirror.answer, url, self._names)
        self._fetched_ahead.update(imports)

    def warm(self) -> dict[str, RequestOutcome]:
        """Fetch every library that the page's text names, and those that they import."""
        found: dict[str, RequestOutcome] = {}
        for url in (queue := urls.spelled_out(self._text)):
            answer = self.answer(url)
            self.fetch_imports(answer)
            if answer.package:
                # An import map's prefix names no file, but its package is there now.
                found[answer.package] = (
                    "served" if answer.outcome == "not-found" else answer.outcome
                )
            if answer.converted:
                inner = urls.spelled_out(answer.body.decode())
                queue += [u for u in inner if u.startswith(urls.MODULE_HOST) and u not in queue]
        return found

    def answers_as_before(self, requests: Iterable[Request]) -> bool:
        """Whether each of an earlier trial's requests would get the same answer now."""
        waiting = [request for request in requests if urls.parse(request.url)]
        while waiting:
            # They are sorted by URL, so a dependency may stand before the package that brought it.
            due = [r for r in waiting if self._allows(urls.parse(r.url)[0].name)] or waiting
            for request in due:
                answer = self.answer(request.url)
                now = (answer.outcome, blake3(answer.body).hexdigest() if answer.body else None)
                if now != (request.outcome, request.blake3) or answer.package != request.package:
                    return False
            waiting = sorted(set(waiting) - set(due), key=lambda request: request.url)
        return True

    def _allows(self, name: str) -> bool:
        while name not in self._names and not name.startswith(urls.NOT_ON_CDNJS):
            named = {address for address in self._spelled_out if address.name in self._names}
            if not named:
                break
            self._spelled_out -= named
            for address in named:
                self._names |= self._mirror.dependencies(address) - self._unlisted
        return name in self._names
