"""The command on a real terminal."""

import contextlib
import os
import pty
import re
import subprocess

from tests.support import MOVING, QUICK, WORLDSEAL


def test_progress_is_live_and_the_cursor_comes_back(tmp_path):
    (page := tmp_path / "[bold]page.html").write_text(MOVING)
    ours, theirs = pty.openpty()
    command = [WORLDSEAL, "grade", page, "--pack", QUICK, "--sandbox", "bubblewrap"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    assert b"0 of 1 trials done" in shown
    assert re.search(rb"\[bold\]page: (loading|watching|running|drawing)", shown)
    assert shown.rindex(b"trials done") < shown.rindex(b"\x1b[?25h") < shown.rindex(b"snapshot")
