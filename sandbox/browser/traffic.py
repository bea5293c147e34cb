"""The order in which a page's loads finish.

Requests are held while the clock runs. At fixed steps they are answered one at a time, each only
when the page has finished with the last, so neither their order nor their time ever varies.
"""

from collections import Counter
from dataclasses import dataclass

from worldseal.sandbox.browser.devtools import DevTools, Json
from worldseal.sandbox.browser.site import Site

_PRIORITIES = ("VeryHigh", "High", "Medium", "Low", "VeryLow")
# A page that retries a URL as soon as it fails would otherwise stop the clock for good.
_ANSWERS_PER_URL = 8
# For how long the browser must sit idle before we stop waiting for something of the page's.
PATIENCE_S = 3.0


@dataclass
class _Load:
    url: str
    rank: tuple[int, int]


class Traffic:
    """Follows the requests of one page and its workers."""

    def __init__(self, devtools: DevTools, session: str, frame: str, site: Site) -> None:
        self._devtools = devtools
        self._session = session
        self._frame = frame
        self._site = site
        self._open: dict[str, _Load] = {}
        self._paused: dict[str, Json] = {}
        self._urgent_ids: set[str] = set()
        self._urgent_urls: set[str] = set()
        self._answered: Counter[str] = Counter()
        self._count = 0
        self._has_page = False
        devtools.on("Network.requestWillBeSent", self._on_request)
        devtools.on("Network.loadingFinished", self._on_end)
        devtools.on("Network.loadingFailed", self._on_end)
        devtools.on("Fetch.requestPaused", self._on_paused)

    def expect_blocking(self, url: str) -> None:
        """The page is about to block on this URL, so it cannot wait for its turn."""
        self._urgent_urls.add(url)
        self._answer_urgent()

    def begin_round(self) -> None:
        """The clock has moved, so URLs that were being retried may be answered again."""
        self._answered.clear()

    def waiting(self) -> bool:
        """Whether any request has no answer yet."""
        return bool(self._open or self._paused)

    def due(self) -> bool:
        """Whether `answer_next` has something to do."""
        return self._next() is not None

    def answer_next(self) -> None:
        """Answer the request whose turn it is, and wait until the page has the answer."""
        key = self._next()
        if key is None:
            return
        load = self._open.get(key)
        self._answered[load.url if load else self._paused[key]["request"]["url"]] += 1
        wait = self._devtools.wait
        wait(lambda: key in self._paused or key not in self._open, PATIENCE_S)
        if key in self._paused:
            self._answer(key)
            wait(lambda: load is None or self._open.get(key) is not load, PATIENCE_S)
        if self._open.get(key) is load:
            self._open.pop(key, None)

    def _next(self) -> str | None:
        # The browser holds back minor requests until the major ones end, so those go first.
        known = sorted(self._open.items(), key=lambda item: item[1].rank)
        turns = [(key, load.url) for key, load in known]
        turns += [(key, paused["request"]["url"]) for key, paused in self._paused.items()]
        return next((key for key, url in turns if self._answered[url] < _ANSWERS_PER_URL), None)

    def _on_request(self, event: Json, session: str | None) -> None:
        request = event["request"]
        if not request["url"].startswith(("http:", "https:")):
            return
        if session != self._session or not event.get("loaderId"):
            # A worker's: the page's step is waiting for that worker.
            self._urgent_ids.add(event["requestId"])
            self._answer_urgent()
        else:
            self._count += 1
            priority = _PRIORITIES.index(request.get("initialPriority", "VeryLow"))
            self._open[event["requestId"]] = _Load(request["url"], (priority, self._count))

    def _on_end(self, event: Json, _: str | None) -> None:
        self._open.pop(event["requestId"], None)
        self._paused.pop(event["requestId"], None)

    def _on_paused(self, event: Json, _: str | None) -> None:
        key = event.get("networkId") or event["requestId"]
        self._paused[key] = event
        if event["resourceType"] == "Document" and event["frameId"] == self._frame:
            if self._has_page:  # "No content" leaves the visitor on the page
                del self._paused[key]
                self._reply(event, "Fetch.fulfillRequest", {"responseCode": 204})
            else:
                self._has_page = True
                self._answer(key)
        elif "networkId" not in event or event["request"]["method"] == "OPTIONS":
            self._answer(key)
        else:
            self._answer_urgent()

    def _answer_urgent(self) -> None:
        for key, paused in list(self._paused.items()):
            if key in self._urgent_ids or paused["request"]["url"] in self._urgent_urls:
                self._answer(key)

    def _answer(self, key: str) -> None:
        paused = self._paused.pop(key)
        self._reply(paused, *self._site.respond(paused))
        self._devtools.watchdog.not_idle()  # the browser was waiting for us, perhaps for a download

    def _reply(self, paused: Json, method: str, params: Json) -> None:
        self._devtools.post(method, None, requestId=paused["requestId"], **params)
