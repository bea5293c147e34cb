"""All that a page can load: itself, and libraries from the mirror. The rest is refused."""

import base64
import re
from urllib.parse import urlsplit

from blake3 import blake3

from worldseal.sandbox.browser.devtools import Json
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.errors import PageStopped
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.mirror import Answer, Mirror

# A name under `localhost` is a secure context that may still load `http:` libraries.
ORIGIN = "http://submission.localhost"
PAGE_NAME = "world.html"
PAGE_URL = f"{ORIGIN}/{PAGE_NAME}"

_MAX_TEXT = 500
_BLOB_URL = re.compile(r"blob:[^\s\"')]*[0-9a-f]{12}")
_OTHER_CHARSET = re.compile(rb"<meta\s[^<>]*charset\s*+=[\s\"']*+(?!utf)", re.I)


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

    def __init__(self, source: bytes, mirror: Mirror, max_urls: int) -> None:
        self.source = source
        self._mirror = mirror
        self._max_urls = max_urls
        self._record: dict[str, Request] = {}

    def requests(self) -> tuple[Request, ...]:
        """Every URL asked for but the page's own, sorted."""
        return tuple(request for _, request in sorted(self._record.items()))

    def respond(self, paused: Json) -> tuple[str, Json]:
        """The command, with its parameters, that answers a paused request."""
        request = paused["request"]
        url: str = request["url"]
        if url.partition("?")[0] == PAGE_URL:
            answer = Answer("served", None, self.source, _content_type(self.source))
        else:
            local = url.startswith(f"{ORIGIN}/")
            answer = Answer("not-found") if local else self._mirror.answer(url)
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

    def _note(self, url: str, script: bool, answer: Answer) -> None:
        url = sealable(url)
        earlier = self._record.get(url)
        self._record[url] = Request(
            url=url,
            script=script or (earlier is not None and earlier.script),
            outcome=answer.outcome,
            package=answer.package and sealable(answer.package),
            blake3=blake3(answer.body).hexdigest() if answer.body else None,
        )
        if len(self._record) > self._max_urls:
            raise PageStopped("requests")
