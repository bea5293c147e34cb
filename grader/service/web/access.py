"""Who is asking: a party, by its token or its page's cookie, or the operator."""

import ipaddress
import secrets
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from worldseal.grader.service.errors import Refusal
from worldseal.grader.service.parties import Party, hash_of, party_with
from worldseal.grader.service.rounds import Round
from worldseal.grader.service.web.rates import RateLimit

REQUESTS_A_MINUTE = 6000
# Another site cannot make a browser send this header, since no answer here allows CORS.
PAGE_HEADER = "X-Requested-With"

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]

_NO_TOKEN = "send a valid token, as `Authorization: Bearer TOKEN`"
_NOT_DIRECT = ("origin", "forwarded", "x-forwarded-for", "x-real-ip", "via")


class PartyAccess:
    """A FastAPI dependency that gives the party. Each request asks the database, so a token ends
    the moment that it is revoked."""

    def __init__(self, round_: Round) -> None:
        self._round = round_
        # Cookies are shared by all the ports of a host, and so by all its rounds.
        self.cookie = f"worldseal-{round_.settings.id[:12]}"
        self._rate = RateLimit(
            max(REQUESTS_A_MINUTE, 2 * round_.settings.uploads_a_minute), "requests"
        )

    async def __call__(self, request: Request, bearer: Bearer) -> Party:
        token = bearer.credentials if bearer else None
        if not bearer and (request.method == "GET" or PAGE_HEADER in request.headers):
            token = request.cookies.get(self.cookie)
        if not token or not (party := party_with(self._round, token)):
            raise Refusal(401, _NO_TOKEN)
        self._rate.take(party.id)
        return party


class OperatorAccess:
    """A FastAPI dependency that requires the operator's token.

    If there is none, nobody is let in, or with `open_on_loopback` only a program on this machine:
    not one behind a proxy, nor a web page that is open in a browser here.
    """

    def __init__(self, token: str | None, *, open_on_loopback: bool = False) -> None:
        self._token_hash = token and hash_of(token)
        self._open_on_loopback = open_on_loopback

    async def __call__(self, request: Request, bearer: Bearer) -> None:
        if self._token_hash:
            if not (
                bearer and secrets.compare_digest(hash_of(bearer.credentials), self._token_hash)
            ):
                raise Refusal(401, _NO_TOKEN)
        elif not (self._open_on_loopback and _is_direct(request)):
            raise Refusal(401, "this needs the operator's token, and WORLDSEAL_TOKEN sets none")


def is_loopback(host: str) -> bool:
    """Whether a name or an address means this machine alone."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_direct(request: Request) -> bool:
    relayed = any(header in request.headers for header in _NOT_DIRECT)
    return not relayed and is_loopback(request.url.hostname or "")
