"""Real servers on loopback, in a thread or as a command, and a party's client for them."""

import contextlib
import json
import os
import subprocess
import threading
import time
from functools import cache

import httpx

from tests.support import WORLDSEAL, in_process
from worldseal.grader.service import parties
from worldseal.grader.service.rounds import Rules, create_round
from worldseal.grader.service.web import server
from worldseal.packs import load_pack

OPERATOR = "the-operator's-token"
TASKS = ("stairs", "birdbath")
PATIENCE_S = 120


@cache
def plans():
    return load_pack("plans")


def right(task="stairs"):
    return plans().pose(task).solution.encode()


def wrong(task="stairs"):
    return plans().pose(task).misses[0].text.encode()


def new_round(folder, *names, pack="plans", tasks=TASKS, instances=1, trials=1, **rules):
    """A round, with each party's token in its `tokens`."""
    made = create_round(
        folder, pack, Rules(**rules), task_ids=tasks, instances=instances, trials=trials
    )
    made.tokens = {name: parties.invite(made, name) for name in names}
    return made


def close(round_, *options):
    """The exit code and the JSON of `round close`."""
    done = in_process("round", "close", round_.folder, "--json", *options)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def until(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return value


class Client(httpx.Client):
    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(
            base_url=url, headers=headers, timeout=PATIENCE_S, verify=False, trust_env=False
        )

    def sign_in(self):
        """Trade the bearer token for a cookie, as a browser has."""
        token = self.headers.pop("Authorization").removeprefix("Bearer ")
        assert self.post("/sign-in", data={"token": token}).status_code == 303
        return self

    def send_file(self, data, task="stairs", key=None, **query):
        headers = {"Idempotency-Key": key} if key else {}
        query |= {"task": task} if task else {}
        return self.post("/v1/submissions", params=query, content=data, headers=headers)

    def upload(self, *arguments, **options):
        response = self.send_file(*arguments, **options)
        assert response.status_code == 202, response.text
        return response.json()

    def read(self, upload):
        return self.get(f"/v1/submissions/{upload['id']}").json()

    def graded(self, upload):
        return until(lambda: (now := self.read(upload))["state"] == "done" and now)

    def uploads(self):
        return self.get("/v1/submissions").json()["submissions"]


def problem(response):
    """The status of an answer, which must be a problem document."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    document = response.json()
    assert document["status"] == response.status_code and document["title"] and document["detail"]
    return response.status_code


@contextlib.contextmanager
def in_a_thread(app):
    """The URL at which the application is served."""
    running = server.http_server(app)
    with server.listen("127.0.0.1", 0) as bound:
        url = f"http://127.0.0.1:{bound.getsockname()[1]}"
        thread = threading.Thread(target=running.run, args=([bound],))
        thread.start()
        try:
            until(lambda: running.started)
            yield url
        finally:
            running.should_exit = True
            thread.join()


@contextlib.contextmanager
def serving(round_, log=None, **options):
    """Serve a round in this process. Gives a function from a party's name to its client."""
    say = (log if log is not None else []).append
    with (
        server.running_round(round_, OPERATOR, say, **{"jobs": 1, **options}) as app,
        in_a_thread(app) as url,
        contextlib.ExitStack() as clients,
    ):

        def client(name=None, token=None):
            return clients.enter_context(Client(url, round_.tokens[name] if name else token))

        client.url, client.app = url, app
        yield client


@contextlib.contextmanager
def serve_command(log, *arguments, before=(), **environment):
    """`worldseal serve` on a free port. Gives the process, with its `url`."""
    command = [*before, WORLDSEAL, "serve", "--port", 0, *arguments]
    with (
        log.open("a") as errors,
        subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env={**os.environ, **environment},
        ) as process,
    ):
        try:
            process.url = process.stdout.readline().strip()
            assert process.url.startswith("http://127.0.0.1:"), log.read_text()
            yield process
        finally:
            process.kill()
