"""The service under kills and load, on loopback.

Run: python benchmarks/service.py [--scale 0.1] [--no-pages] [kills] [waiting] [rewards] [growth]
It exits 1 if a target is missed. `--scale` multiplies every count.
"""

import argparse
import contextlib
import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worldseal.grader import Grader
from worldseal.grader.service import parties, uploads
from worldseal.grader.service.closing import close_round
from worldseal.grader.service.receipt_audit import check_receipt
from worldseal.grader.service.rounds import Rules, create_round
from worldseal.grader.service.status import uploads_by_state
from worldseal.packs import load_pack
from worldseal.snapshots import Snapshot, verify_folder

WORLDSEAL = Path(sys.executable).with_name("worldseal")
JOBS, SENDERS, KILLS = 2, 8, 3
MAX_P99_S, MIN_THROUGHPUT, MAX_TIME_RATIO, MAX_MEMORY_RATIO = 0.25, 0.9, 12, 1.05
PATIENCE_S = 600
UNLIMITED = Rules(quota_uploads=10**6, uploads_a_minute=10**6)


class Server:
    """`worldseal serve`, with a connection for each thread that asks it."""

    def __init__(self, log, *arguments):
        self.log, self._arguments, self.port = log, arguments, 0
        self._local = threading.local()
        self.start()

    def start(self):
        command = [WORLDSEAL, "serve", *self._arguments, "--jobs", JOBS, "--port", self.port]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=subprocess.PIPE, stderr=log
            )
        with self.process.stdout as announced:
            url = announced.readline()
        assert url, f"the server did not start: {self.log.read_text()}"
        self.port = int(url.rpartition(b":")[2])

    def close(self):
        self.process.terminate()
        self.process.wait()

    def ask(self, path, token=None, body=None, key=None):
        """The answer's bytes. It asks again until the server answers."""
        headers = {"Authorization": f"Bearer {token}", **({"Idempotency-Key": key} if key else {})}
        deadline = time.monotonic() + PATIENCE_S
        while True:
            assert time.monotonic() < deadline, "the server does not answer"
            if not hasattr(self._local, "connection"):
                self._local.connection = http.client.HTTPConnection("127.0.0.1", self.port)
            try:
                self._local.connection.request(
                    "GET" if body is None else "POST", path, body, headers
                )
                response = self._local.connection.getresponse()
                data = response.read()
            except (OSError, http.client.HTTPException):
                self._local.connection.close()
                time.sleep(0.1)
            else:
                assert response.status in (200, 202), data
                return data

    def upload(self, token, task, data, key=None):
        return json.loads(self.ask(f"/v1/submissions?task={task}", token, data, key))


def answers(pack_name, count):
    """Different answers to each of the pack's tasks in turn; one in three is a near miss."""
    pack = load_pack(pack_name)
    tasks = [pack.pose(task.id) for task in pack.manifest.tasks]
    for number in range(count):
        instance = tasks[number % len(tasks)]
        text = instance.solution if number % 3 else instance.misses[0].text
        yield instance.task.id, (text + " " * (number % 100) + "\n" * (number // 100)).encode()


@contextlib.contextmanager
def served_round(folder, pack, party_count):
    round_ = create_round(folder / "round", pack, UNLIMITED)
    tokens = [parties.invite(round_, f"party-{number}") for number in range(party_count)]
    with contextlib.closing(Server(folder / "log", round_.folder)) as server:
        yield round_, server, tokens


def wait_for_results(round_, count):
    """Gives up if no result comes for a long time, as when an upload was lost."""
    last, deadline = None, 0
    while (done := uploads_by_state(round_)["done"]) < count:
        if done != last:
            last, deadline = done, time.monotonic() + PATIENCE_S
        assert time.monotonic() < deadline, f"only {done} of {count} uploads were graded"
        time.sleep(0.05)


def send_all(server, tokens, work):
    """Upload from several threads, the parties in turn. Returns each upload's token and answer."""

    def send(numbered):
        number, (task, data) = numbered
        token = tokens[number % len(tokens)]
        return token, server.upload(token, task, data, key=str(number))

    with ThreadPoolExecutor(SENDERS) as pool:
        return list(pool.map(send, enumerate(work)))


def kills(folder, packs, scaled):
    """50 parties send 2,000 plans and 100 pages. A round has one pack, so there are two."""
    counts = {"plans": scaled(2000), "basic": scaled(100)}
    met = [_killed_round(folder / pack, pack, scaled(50), counts[pack]) for pack in packs]
    return all(met)


def _killed_round(folder, pack, party_count, count):
    with served_round(folder, pack, party_count) as (round_, server, tokens):
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(send_all, server, tokens, answers(pack, count))
            # First while uploads arrive, then twice while they are graded.
            while sum(uploads_by_state(round_).values()) < count // 2 and not sending.done():
                time.sleep(0.01)
            for kill in range(KILLS):
                wait_for_results(round_, count * kill // KILLS)
                server.process.kill()
                server.process.wait()
                server.start()
            sent = sending.result()
        wait_for_results(round_, count)
        stored = Counter(
            upload["id"]
            for token in tokens
            for upload in json.loads(server.ask("/v1/submissions", token))["submissions"]
            if upload["result"]
        )
        answered = Counter(upload["id"] for _, upload in sent)
        graded = Counter(re.findall(r"^(upload .*): \w+$", server.log.read_text(), re.MULTILINE))
        lost = (answered - stored).total()
        doubled = (stored - answered).total() + graded.total() - len(graded)

        snapshot_id, disclosures, found = close_round(round_, jobs=JOBS).snapshot, {}, Counter()
        for number, token in enumerate(tokens):
            (archive := folder / f"{number}.tar").write_bytes(server.ask("/v1/disclosure", token))
            disclosures[token] = Snapshot(verify_folder(archive, snapshot_id))
        for token, upload in sent:
            (receipt := folder / "receipt.json").write_text(json.dumps(upload))
            found[check_receipt(disclosures[token], receipt).result] += 1
    print(
        f"{pack}: {party_count} parties, {count:,} uploads, {KILLS} kills: {lost} lost, "
        f"{doubled} doubled; receipts: {dict(found)}"
    )
    return lost == doubled == 0 and found["graded"] + found["replaced"] == count == len(answered)


def waiting(folder, packs, scaled):
    """Status reads while both jobs grade, and one upload behind another party's 500."""
    met = [_wait_behind(folder / pack, pack, scaled) for pack in packs]
    return all(met)


def _wait_behind(folder, pack, scaled):
    with served_round(folder, pack, 2) as (round_, server, (busy, quiet)):
        # Plans are graded about as fast as they arrive, so the backlog is made with no server.
        server.close()
        work = list(answers(pack, scaled(500) + 1))
        for task, data in work[1:]:
            last = uploads.accept(round_, parties.party_with(round_, busy), task, 1, data)
        server.start()
        wait_for_results(round_, 1)

        late = server.upload(quiet, *work[0])
        turns_then = round_.database.rows("SELECT last_turn FROM parties ORDER BY id")
        ahead = uploads_by_state(round_)["queued"]
        seconds, deadline = [], time.monotonic() + scaled(60)
        while time.monotonic() < deadline and uploads_by_state(round_)["queued"]:
            started = time.monotonic()
            server.ask(f"/v1/submissions/{last.id}", busy)
            seconds.append(time.monotonic() - started)
            time.sleep(0.005)
        while json.loads(server.ask(f"/v1/submissions/{late['id']}", quiet))["state"] != "done":
            time.sleep(0.1)
        own_turn = round_.database.rows("SELECT last_turn FROM parties ORDER BY id")[1][0]
    if ahead < 2 or len(seconds) < 2:
        print(f"{pack}: the backlog was gone before it could be measured; raise --scale")
        return False
    turns = max(0, own_turn - 1 - turns_then[0][0])
    p99 = statistics.quantiles(seconds, n=100, method="inclusive")[98]
    print(
        f"{pack}: {len(seconds):,} reads: median {statistics.median(seconds) * 1000:.0f} ms, "
        f"99th percentile {p99 * 1000:.0f} ms; turns waited behind {ahead}: {turns}"
    )
    return p99 < MAX_P99_S and turns <= 1


def rewards(folder, packs, scaled):
    """`POST /v1/grade` against a Grader in this process, taking turns, three times each."""
    met = []
    for pack in packs:
        count = scaled({"plans": 1000, "basic": 8}[pack])
        work, seconds = list(answers(pack, count)), Counter()
        with (
            contextlib.closing(Server(folder / "log", "--pack", pack)) as server,
            Grader(pack, jobs=JOBS, fresh=True) as grader,
            ThreadPoolExecutor(SENDERS) as pool,
        ):

            def direct(task, data, grader=grader):
                result = grader.grade(data, task)
                return result.id, result.reward, result.feedback

            def posted(task, data, server=server):
                result = json.loads(server.ask(f"/v1/grade?task={task}", body=data))
                return result["id"], result["reward"], result["feedback"]

            assert direct(*work[0]) == posted(*work[0])  # and both have proved their sandbox
            for call in (direct, posted) * 3:
                started = time.monotonic()
                list(pool.map(call, *zip(*work, strict=True)))
                seconds[call] += time.monotonic() - started
        ratio = seconds[direct] / seconds[posted]
        print(
            f"{pack}: {3 * count / seconds[direct]:.2f} a second directly, "
            f"{3 * count / seconds[posted]:.2f} over HTTP: {ratio:.2f}"
        )
        met.append(ratio >= MIN_THROUGHPUT)
    return all(met)


def growth(folder, packs, scaled):
    """500 plans and 5,000 from ten parties, until the last is graded. The machine's pace drifts,
    so the short round runs twice before the long one and twice after it."""
    seconds, peaks, few = [], [], scaled(500)
    for turn, count in enumerate((few, few, 10 * few, few, few)):
        with served_round(folder / str(turn), "plans", 10) as (round_, server, tokens):
            work, started = list(answers("plans", count)), time.monotonic()
            send_all(server, tokens, work)
            wait_for_results(round_, count)
            seconds.append(time.monotonic() - started)
            peaks.append(_peak_mb(server.process.pid))
        print(f"{count:,} plans: {seconds[-1]:.1f} s, a peak of {peaks[-1]} MB")
    time_ratio, memory_ratio = (one.pop(2) / statistics.mean(one) for one in (seconds, peaks))
    print(f"ten times the uploads: {time_ratio:.1f} times the time, {memory_ratio:.2f} the memory")
    return time_ratio <= MAX_TIME_RATIO and memory_ratio <= MAX_MEMORY_RATIO


def _peak_mb(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) >> 10


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kills, waiting, rewards, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--no-pages", action="store_true", help="only plans, with no browser")
    parser.add_argument("parts", nargs="*", default=list(parts))
    given = parser.parse_args()
    packs = ["plans"] if given.no_pages else ["plans", "basic"]
    sys.stdout.reconfigure(line_buffering=True)
    met = []
    for name in given.parts:
        with tempfile.TemporaryDirectory() as scratch:
            met.append(parts[name](Path(scratch), packs, lambda n: max(2, round(n * given.scale))))
    sys.exit(not all(met))
