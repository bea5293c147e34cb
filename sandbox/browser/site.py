"""All that a page can load: itself, and libraries from the mirror. The rest is refused."""

import base64
import copy
import re
from collections.abc import Iterable
from functools import cache, partial
from urllib.parse import urlsplit

from blake3 import blake3

from worldseal.sandbox.browser import markup
from worldseal.sandbox.browser.devtools import Json
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.errors import PageStopped
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.mirror import Answer, Mirror, PageMirror

# `localhost` is a secure context that may still load `http:` libraries. On any other name with
# `http:`, A-Frame covers its scene with a warning.
ORIGIN = "http://localhost"
PAGE_NAME = "world.html"
PAGE_URL = f"{ORIGIN}/{PAGE_NAME}"

_MAX_TEXT = 500
_BLOB_URL = re.compile(r"blob:[^\s\"')]*[0-9a-f]{12}")
_OTHER_CHARSET = re.compile(rb"<meta\s[^<>]*charset\s*+=[\s\"']*+(?!utf)", re.I)
# How Chromium's log says that it blocked a file for its `integrity` attribute.
_WRONG_HASH = re.compile(
    r"Failed to find a valid digest in the 'integrity' attribute for resource '(.+)' "
    r"with computed SHA-(\d+) integrity '(.+)'"
)
_NO_CORS = re.compile(r"Subresource Integrity: The resource '(.+)' has an integrity attribute, but")


def sealable(text: str) -> str:
    """Text from a page as it may be sealed: bounded, valid Unicode, and the same in every run."""
    text = _BLOB_URL.sub("blob:", text[: 4 * _MAX_TEXT]).replace(f"{ORIGIN}/", "")
    return text[:_MAX_TEXT].encode(errors="replace").decode()


def _content_type(page: bytes) -> str:
    """UTF-8, unless the page is not valid as that and its meta tag names another encoding.

    In the browser a byte-order mark outranks this header, and the header outranks the tag.
    """
    follow_tag = "\ufffd" in decode(page) and _OTHER_CHARSET.search(page)
    return "text/html" if follow_tag else "text/html; charset=utf-8"


class Site:
    """Turns requests into the protocol's answers, and keeps a record over a trial's runs."""

    def __init__(
        self, source: bytes, mirror: Mirror, max_urls: int, libraries: Iterable[str] = ()
    ) -> None:
        self._text = decode(source)
        self._new_mirror = partial(PageMirror, mirror, self._text, tuple(libraries))
        self._mirror = self._new_mirror()
        # A hash that is right for the real host's file must not fail on ours, where that differs.
        self.source = markup.without_hashes(source, cache(self._may_differ_from_real))
        self.cut_off_script = markup.cut_off_script(self._text)
        self._blocked: dict[str, str] = {}
        self._max_urls = max_urls
        self._record: dict[str, Request] = {}

    def unvisited(self) -> "Site":
        """The same page, with a record of its own."""
        site = copy.copy(self)
        site._mirror, site._blocked, site._record = self._new_mirror(), {}, {}
        return site

    def add_requests_of(self, other: "Site") -> None:
        """Take another's record into this one. Raises PageStopped if that makes too many."""
        self._blocked |= other._blocked
        for request in other._record.values():
            self._keep(request)

    def requests(self) -> tuple[Request, ...]:
        """Every URL asked for but the page's own, sorted."""
        return tuple(
            request.model_copy(update={"blocked": self._blocked.get(url)})
            for url, request in sorted(self._record.items())
        )

    def logged(self, event: Json, _: str | None) -> None:
        """Handle `Log.entryAdded`, which alone says why the browser would not use an answer."""
        text = event["entry"]["text"]
        if wrong := _WRONG_HASH.match(text):
            url, bits, actual = wrong.groups()
            stated = [each for each, urls in markup.stated_hashes(self._text) if urls == [url]]
            its_hash = " ".join(["its integrity hash", *stated[:1]])
            why = f"{its_hash} is not that of the file, which is sha{bits}-{actual}"
            self._blocked[sealable(url)] = sealable(why)
        elif no_cors := _NO_CORS.match(text):
            why = 'its integrity hash cannot be checked without crossorigin="anonymous"'
            self._blocked[sealable(no_cors[1])] = why

    def respond(self, paused: Json) -> tuple[str, Json]:
        """The command, with its parameters, that answers a paused request."""
        request = paused["request"]
        url: str = request["url"]
        if url.partition("?")[0] == PAGE_URL:
            answer = Answer("served", None, self.source, _content_type(self.source))
        else:
            local = url.startswith(f"{ORIGIN}/")
            answer = Answer("not-found") if local else self._mirror.answer(url)
            self._mirror.fetch_imports(answer)
            if urlsplit(url).path != "/favicon.ico":
                self._note(url, paused["resourceType"] == "Script", answer)
        if answer.outcome == "refused":
            return "Fetch.failRequest", {"errorReason": "InternetDisconnected"}
        headers = {
            "Content-Type": answer.content_type,
            "Access-Control-Allow-Origin": "*",
            "Access-Control-Allow-Headers": "*",
            **({"Location": answer.redirect} if answer.redirect else {}),
        }
        return "Fetch.fulfillRequest", {
            "responseCode": 302 if answer.redirect else 200 if answer.outcome == "served" else 404,
            "responseHeaders": [{"name": name, "value": value} for name, value in headers.items()],
            "body": base64.b64encode(answer.body).decode(),
        }

    def _may_differ_from_real(self, url: str) -> bool:
        answer = self._mirror.answer(url)
        return answer.outcome == "served" and not answer.verbatim

    def _note(self, url: str, script: bool, answer: Answer) -> None:
        request = Request(
            url=sealable(url),
            script=script,
            outcome=answer.outcome,
            package=answer.package and sealable(answer.package),
            blake3=blake3(answer.body).hexdigest() if answer.body else None,
        )
        self._keep(request)

    def _keep(self, request: Request) -> None:
        script = request.script or self._record.get(request.url, request).script
        self._record[request.url] = request.model_copy(update={"script": script})
        if len(self._record) > self._max_urls:
            raise PageStopped("requests")
