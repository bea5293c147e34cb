"""A store holds only whole snapshots, whenever its writer is killed or its disk fills."""

import shutil
import subprocess
import sys

import pytest

from tests.support import WORLDSEAL, sampled
from worldseal.grader import verify
from worldseal.snapshots import Draft

# Seals a snapshot, but dies before its nth use of the file system.
SEAL_AND_DIE = """
import os, sys, pathlib
from worldseal.snapshots import Draft
store, left = pathlib.Path(sys.argv[1]), int(sys.argv[2])
def count(event, _):
    global left
    if event in ("open", "os.mkdir", "os.rename", "os.chmod", "os.rmdir", "os.remove"):
        left -= 1
        if left < 0: os._exit(9)
sys.addaudithook(count)
with Draft(store) as draft:
    draft.add_trial(0, {"frame.png": b"frame"})
    draft.add_entry(0, {"entry.json": b"{}"})
    draft.seal({}, {"board.json": b"{}"}, {})
"""


def test_a_kill_at_any_moment_leaves_whole_snapshots_only(tmp_path):
    store = tmp_path / "store"
    store.mkdir()
    for moment in range(1000):
        done = subprocess.run([sys.executable, "-c", SEAL_AND_DIE, store, str(moment)], check=False)
        assert done.returncode in (0, 9)
        assert all(verify(folder, expect=folder.name).ok for folder in store.iterdir())
        if done.returncode == 0:
            break
        for draft in tmp_path.glob(".worldseal-draft-*"):
            shutil.rmtree(draft)
    assert (done.returncode, moment > 30) == (0, True)


def test_an_abandoned_draft_is_swept_and_a_live_one_is_not(tmp_path):
    store = tmp_path / "store"
    subprocess.run([sys.executable, "-c", SEAL_AND_DIE, store, "25"], check=False)
    (abandoned,) = tmp_path.glob(".worldseal-draft-*")
    with Draft(store) as first, Draft(store) as second:
        assert not abandoned.exists()
        assert all(verify(draft.seal({}, {}, {})).ok for draft in (first, second))


@pytest.mark.parametrize("pages_free", sampled([1, 4, 9, 14, 64], 1, 9, 64))
def test_a_full_disk_leaves_whole_snapshots_only(pages_free, tmp_path):
    """The store is a real file system of a few pages, mounted by bubblewrap."""
    (tmp_path / "empty.html").touch()
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["bwrap", "--dev-bind", "/", "/", "--size", str(4096 * pages_free), "--tmpfs", disk]
    script = '"$0" grade empty.html --store disk >/dev/null; echo $?; ls -A disk'
    command = [*mount, "sh", "-c", script, WORLDSEAL]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    code, *kept = done.stdout.split()
    if pages_free == 64:
        assert (code, [len(name) for name in kept]) == ("1", [64])
    else:
        assert (code, kept) == ("3", [])
        assert "No space left on device" in done.stderr
        assert "Traceback" not in done.stderr
