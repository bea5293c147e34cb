"""Every route, with no token, a revoked one and another party's, before and after the close."""

import re

import pytest

from tests.support import in_process
from tests.support.boards import HOSTILE
from tests.support.forgery import all_bytes
from tests.support.service import OPERATOR, close, new_round, problem, right, serving, wrong
from worldseal.grader.service.web.access import PartyAccess
from worldseal.grader.service.web.pages import Pages, page_routes

MARKUP = HOSTILE[0]
RIVAL = "rival-laboratory"
PUBLIC = {"/healthz", "/"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    round_ = new_round(tmp_path_factory.mktemp("round"), MARKUP, RIVAL, "gone", trials=2)
    with serving(round_) as client:
        own, rival = client(MARKUP), client(RIVAL)
        client.round = round_
        client.rivals = rival.graded(rival.upload(wrong()))
        client.own = own.graded(own.upload(wrong(), name=MARKUP))
        client.invalid = own.graded(own.upload(b'{"<img src=x>": 1}', "birdbath"))
        client("gone").upload(right())
        assert in_process("round", "revoke", round_.folder, "gone").returncode == 0
        yield client


def requests(served, upload):
    """The method and a path of each route in the OpenAPI document, and of each page."""
    round_, page = served.round, served(MARKUP).get(f"/submissions/{served.own['id']}/").text
    paths = served().get("/openapi.json").json()["paths"]
    routes = [(method.upper(), path) for path, methods in paths.items() for method in methods]
    pages = page_routes(round_, PartyAccess(round_), Pages(round_)).routes
    routes += [(method, route.path) for route in pages for method in route.methods]
    picture = re.search(r'"pictures/([^"]+)"', page)[1]
    values = {"id": upload["id"], "upload_id": upload["id"], "name": picture}
    return [(method, path.format(task="stairs", instance=1, **values)) for method, path in routes]


@pytest.mark.parametrize("who", ["nobody", "a stranger", "a revoked party", "the operator"])
def test_only_a_party_gets_in(served, who):
    tokens = {"a stranger": "wsl_x", "a revoked party": served.round.tokens["gone"]}
    token = {**tokens, "the operator": OPERATOR}.get(who)
    by_header, by_cookie = served(token=token), served()
    by_cookie.cookies.set(PartyAccess(served.round).cookie, token or "")
    routes = requests(served, served.own)
    assert len(routes) >= 15
    for method, path in routes:
        for client in (by_header, by_cookie):
            response = client.request(method, path, headers={"X-Requested-With": "fetch"})
            if path in PUBLIC or (path, who, client) == ("/metrics", "the operator", by_header):
                assert response.status_code == 200 and "stairs" not in response.text
                assert RIVAL not in response.text
            else:
                assert problem(response) == 401, path
                assert response.headers["WWW-Authenticate"] == "Bearer"
    assert served().post("/sign-in", data={"token": token or ""}).status_code == 401


def test_another_party_s_upload_is_answered_as_one_that_does_not_exist(served):
    party, unknown = served(MARKUP), "0" * 32
    paths = [path for _, path in requests(served, served.rivals) if served.rivals["id"] in path]
    assert len(paths) == 4
    for path in paths:
        response = party.get(path)
        assert problem(response) == 404
        assert response.text == party.get(path.replace(served.rivals["id"], unknown)).text
        assert served(RIVAL).get(path).status_code == 200
    assert problem(party.get("/metrics")) == 401
    assert problem(party.post("/v1/grade")) == 404


def test_another_site_cannot_use_the_cookie(served):
    browser = served(MARKUP).sign_in()
    assert browser.get("/v1/tasks").status_code == 200
    assert problem(browser.send_file(right())) == 401
    assert problem(browser.post("/sign-out", headers={"Sec-Fetch-Site": "cross-site"})) == 403
    assert browser.post("/sign-out").status_code == 303
    assert problem(browser.get("/v1/tasks")) == 401


def everything_seen(served):
    party = served(MARKUP).sign_in()
    routes = requests(served, served.own) + requests(served, served.invalid)
    return [party.get(path) for method, path in routes if method == "GET"]


def test_a_party_sees_no_secret_and_its_own_text_stays_text(served):
    round_ = served.round
    others = [RIVAL, served.rivals["id"], str(round_.folder), *round_.tokens.values()]
    solutions = [round_.instance(task, 1).solution for task in round_.tasks]
    hidden = [*round_.seeds.seeds, *round_.seeds.page_seeds, round_.seeds.salt]
    for response in everything_seen(served):
        seen = response.text + str(response.headers.raw)
        assert [secret for secret in others + solutions + hidden if secret in seen] == []
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        if "html" in response.headers["Content-Type"]:
            assert MARKUP not in seen and "<img src=x>" not in seen

    close(round_)
    after = everything_seen(served)
    assert "application/x-tar" in [response.headers["Content-Type"] for response in after]
    for response in after:
        assert [secret for secret in others + solutions if secret in response.text] == []
    # Both sent the same bytes.
    assert b'"reused":"' not in served(RIVAL).get("/v1/disclosure").content
    stored = all_bytes(round_.folder)
    assert not any(token.encode() in stored for token in round_.tokens.values())
