"""The parties' pages. All text is escaped, and no submission is ever sent as a document."""

import mimetypes
from importlib.resources import files
from typing import Annotated, Any
from urllib.parse import parse_qs

import jinja2
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from worldseal.grader import report
from worldseal.grader.kinds import kind_of
from worldseal.grader.report.site import template_environment
from worldseal.grader.service import uploads
from worldseal.grader.service.errors import Refusal
from worldseal.grader.service.parties import Party, party_with
from worldseal.grader.service.rounds import Round
from worldseal.grader.service.web import bodies
from worldseal.grader.service.web.access import PartyAccess
from worldseal.grader.service.web.models import visible_status
from worldseal.grader.service.web.round_api import ARCHIVE, download, round_info
from worldseal.grader.service.web.trial_view import TrialViews

_MAX_FORM_BYTES = 4096
_NOT_PAGES = ("/v1/", "/metrics", "/healthz", "/openapi.json")


class Pages:
    """Renders the pages of one round."""

    def __init__(self, round_: Round) -> None:
        self._round, self._kind = round_, kind_of(round_.pack)
        self._templates = template_environment(jinja2.PackageLoader(__package__))
        self._templates.globals |= {
            "archive": ARCHIVE,
            "suffixes": self._kind.suffixes,
            "tasks": round_.tasks,
            "status_of": lambda upload: visible_status(upload, round_.settings.feedback),
        }

    def render(
        self, name: str, party: Party | None, status: int = 200, **context: Any
    ) -> HTMLResponse:
        """A page, with what the party may know of the round as `info`."""
        info = party and round_info(self._round, party, self._kind.max_bytes)
        page = self._templates.get_template(f"{name}.html").render(info=info, **context)
        return HTMLResponse(page, status)

    def for_refusal(self, request: Request, refusal: Refusal) -> Response | None:
        """A page in place of a problem document, where a browser asked for a page."""
        wants_page = "text/html" in request.headers.get("accept", "")
        if request.scope["path"].startswith(_NOT_PAGES) or not wants_page:
            return None
        if refusal.status == 401:
            return self.render("sign-in", None, 401, wrong=False)
        return self.render("refusal", None, refusal.status, refusal=refusal)


def session_routes(round_: Round, access: PartyAccess, pages: Pages) -> APIRouter:
    """Signing in and out, and the style sheets and scripts. None of these needs a token."""
    router = APIRouter(include_in_schema=False)
    folders = (files(report) / "assets", files(__package__) / "assets")
    assets = {file.name: file.read_bytes() for folder in folders for file in folder.iterdir()}

    @router.post("/sign-in", dependencies=[Depends(_require_own_page)])
    async def sign_in(request: Request) -> Response:
        form = parse_qs((await bodies.whole(request, _MAX_FORM_BYTES)).decode(errors="replace"))
        token = form.get("token", [""])[0].strip()
        if party_with(round_, token) is None:
            return pages.render("sign-in", None, 401, wrong=True)
        response = RedirectResponse("/", 303)
        secure = request.scope["scheme"] == "https"
        response.set_cookie(access.cookie, token, httponly=True, samesite="strict", secure=secure)
        return response

    @router.post("/sign-out", dependencies=[Depends(_require_own_page)])
    async def sign_out() -> Response:
        response = RedirectResponse("/", 303)
        response.delete_cookie(access.cookie)
        return response

    @router.get("/assets/{name}")
    async def asset(name: str) -> Response:
        return _file(assets, name)

    return router


def page_routes(round_: Round, access: PartyAccess, pages: Pages) -> APIRouter:
    """The round, a task, and a submission."""
    router = APIRouter(include_in_schema=False)
    views = TrialViews(round_)

    @router.get("/")
    async def home(request: Request) -> Response:
        try:
            party = await access(request, None)
        except Refusal as refusal:
            if refusal.status != 401:
                raise
            return pages.render("sign-in", None, wrong=False)
        last = {
            (upload.task, upload.instance): upload for upload in uploads.counting(round_, party)
        }
        return pages.render("round", party, last=last)

    @router.get("/tasks/{task}/{instance}")
    def task_page(party: Annotated[Party, Depends(access)], task: str, instance: int) -> Response:
        round_.choose(task, instance)
        return pages.render(
            "task",
            party,
            task=task,
            instance=instance,
            prompt=round_.instance(task, instance).prompt,
            uploads=uploads.on_task(round_, party, task, instance),
        )

    @router.get("/submissions/{upload_id}/")
    async def submission(party: Annotated[Party, Depends(access)], upload_id: str) -> Response:
        upload = uploads.find(round_, party, upload_id)
        if (view := await views.of(upload)) is None:
            return pages.render("submission", party, upload=upload, trial=None)
        return pages.render(
            "submission", party, upload=upload, trial=view.trial, details=view.details
        )

    @router.get("/submissions/{upload_id}/pictures/{name}")
    async def picture(
        party: Annotated[Party, Depends(access)], upload_id: str, name: str
    ) -> Response:
        view = await views.of(uploads.find(round_, party, upload_id))
        return _file(view.pictures if view else {}, f"pictures/{name}")

    @router.get("/submissions/{upload_id}/receipt")
    async def receipt(party: Annotated[Party, Depends(access)], upload_id: str) -> Response:
        upload = uploads.find(round_, party, upload_id)
        name = f"receipt-{upload.number}.json"
        return download(upload.receipt.encode(), name, "application/json")

    return router


async def _require_own_page(request: Request) -> None:
    """Another site must not sign a visitor in as somebody else, or out."""
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise Refusal(403, "this form can be sent only from the round's own page")


def _file(known: dict[str, bytes], name: str) -> Response:
    if name not in known:
        raise Refusal(404, "there is no such file")
    return Response(known[name], media_type=mimetypes.guess_type(name, strict=False)[0])
