"""Machines unlike the one that runs the tests, each played by stand-ins."""

import json
import os
import pwd
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import ROOT, in_process
from tests.support.runs import PLANS, TASKS
from worldseal.sandbox import isolation, machine
from worldseal.sandbox.browser import chromium
from worldseal.sandbox.errors import Unavailable
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation import bubblewrap

UBUNTU = "ID=ubuntu\nID_LIKE=debian\n"


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)
    return file


@pytest.mark.parametrize(
    ("release", "docker", "installed"),
    [
        ("ID=debian\n", "true", {"chromium-headless-shell", "bubblewrap"}),
        (UBUNTU, "true", set()),
        (UBUNTU, "false", {"playwright", "bubblewrap"}),
        ('ID=linuxmint\nID_LIKE="ubuntu debian"\n', "false", {"playwright", "bubblewrap"}),
        ("ID=fedora\n", "false", set()),
    ],
)
def test_set_up_takes_a_browser_that_the_system_has(tmp_path, release, docker, installed):
    log, programs = write(tmp_path / "log", ""), tmp_path / "bin"
    noting = f'echo "$@" >> {log}'
    stand_ins = {"apt-get": noting, "python": noting, "dpkg-query": "false", "sudo": '"$@"'}
    for name, script in (stand_ins | {"docker": docker, "python3": "true"}).items():
        write(programs / name, f"#!/bin/sh\n{script}\n")
    variables = {
        "PATH": f"{programs}:{os.defpath}",
        "OS_RELEASE": str(write(tmp_path / "os-release", release)),
    }
    for step in ([], [programs / "python"]):
        subprocess.run(["sh", ROOT / ".ci/packages", "run", *step], env=variables, check=True)
    words = set(log.read_text().split())
    assert words & {"chromium-headless-shell", "playwright", "bubblewrap"} == installed


def test_a_snap_is_no_browser_and_playwrights_newest_is(tmp_path, monkeypatch):
    (tmp_path / "chromium").symlink_to(shutil.copy("/bin/true", tmp_path / "snap"))
    monkeypatch.setattr(chromium, "_KNOWN_PLACES", ())
    monkeypatch.setattr(chromium, "_GOOGLE_CHROME", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    monkeypatch.setenv("WORLDSEAL_CHROMIUM", str(tmp_path / "chromium"))
    with pytest.raises(Unavailable, match="not a browser"):
        chromium.find()
    monkeypatch.delenv("WORLDSEAL_CHROMIUM")
    with pytest.raises(Unavailable, match="playwright install"):
        chromium.find()
    write(tmp_path / "chromium_headless_shell-999/chrome-linux/headless_shell", "binary")
    newest = "chromium_headless_shell-1260/chrome-headless-shell-linux64/chrome-headless-shell"
    assert write(tmp_path / newest, "binary") == chromium.find()


@pytest.mark.parametrize("restricted", ["0", "1"])
def test_apparmors_setting_is_named_where_it_blocks_bubblewrap(tmp_path, monkeypatch, restricted):
    write(tmp_path / "bwrap", "#!/bin/sh\necho 'setting up uid map: denied' >&2; exit 1\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("WORLDSEAL_CHROMIUM", "/bin/true")
    monkeypatch.setattr(bubblewrap, "_APPARMOR", write(tmp_path / "setting", f"{restricted}\n"))
    with pytest.raises(Unavailable, match="uid map") as refusal:
        isolation.choose("auto")
    named = "kernel.apparmor_restrict_unprivileged_userns=0" in str(refusal.value)
    assert named == (restricted == "1")


@pytest.mark.parametrize("home", [None, "/dev/null"], ids=["none", "unwritable"])
def test_a_user_without_a_home_can_grade(tmp_path, monkeypatch, home):
    def no_entry(user):
        raise KeyError(user)

    for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "WORLDSEAL_CACHE", "WORLDSEAL_STORE"):
        monkeypatch.delenv(name, raising=False)
    if home:
        monkeypatch.setenv("HOME", home)
    monkeypatch.setattr(pwd, "getpwuid", no_entry)
    monkeypatch.chdir(tmp_path)
    plan = write(tmp_path / "plan.json", PLANS.pose(TASKS[0]).solution)
    pack = ROOT / "packs" / "plans" / "tasks" / f"{TASKS[0]}.json"
    done = in_process("grade", plan, "--pack", pack)
    assert done.returncode == 0, done.stderr
    (snapshot,) = tmp_path.glob("worldseal-snapshots/[0-9a-f]*")
    assert in_process("verify", snapshot.name[:12]).returncode == 0
    assert machine.cache_folder().stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000"}, 6),
        ("0::/a/b", {"a/b/cpu.max": "400000 100000", "a/cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "900000 100000"}, 6),
        ("4:cpu,cpuacct:/c", {"cpu/cpu.cfs_quota_us": "500", "cpu/cpu.cfs_period_us": "1000"}, 1),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "1000"}, 6),
    ],
)
def test_cores_are_counted_by_affinity_and_quota(tmp_path, monkeypatch, membership, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(6))
    write(tmp_path / "proc/self/cgroup", f"{membership}\n")
    for name, text in files.items():
        write(tmp_path / "sys/fs/cgroup" / name, f"{text}\n")
    assert machine.usable_cores(tmp_path) == cores


class EngineWithoutCpuController(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        status, body = 200, {"ApiVersion": "1.41", "Id": "a", "NCPU": 4, "Architecture": "x86_64"}
        if "containers/json" in self.path:
            body = []
        elif self.path.endswith("/start") and self.server.broken:
            status, body = 500, {"message": "OCI runtime create failed"}
        elif sent.get("HostConfig", {}).get("NanoCpus"):
            status, body = 400, {"message": "NanoCPUs can not be set, as your kernel does not ..."}
        elif "HostConfig" in sent:
            self.server.created.append(sent["HostConfig"])
        data = b"OK" if "_ping" in self.path else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def engine(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), EngineWithoutCpuController) as server:
        server.created, server.broken = [], False
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def test_an_engine_without_a_cpu_controller_keeps_the_other_caps(engine):
    isolation.choose("docker").start([], Limits()).close()
    (created,) = engine.created
    assert (created["Memory"], created["NetworkMode"]) == (Limits().memory_mb << 20, "none")


def test_auto_goes_on_to_bubblewrap_if_no_container_starts(engine, monkeypatch):
    monkeypatch.setattr(isolation, "Bubblewrap", lambda: "bubblewrap")
    assert isolation.choose("auto").name == "docker"
    engine.broken = True
    assert isolation.choose("auto") == "bubblewrap"
