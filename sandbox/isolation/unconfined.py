"""No sandbox: for pages that you trust, and only when asked for by name."""

import os
import platform
import shutil
import tempfile
from collections.abc import Sequence

from worldseal.sandbox.browser import chromium
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.base import SandboxProcess
from worldseal.sandbox.isolation.process import LocalProcess


class Unconfined:
    """This machine's Chromium with a throw-away profile. The limits hold; isolation does not."""

    name = "none"
    architecture = platform.machine()

    def __init__(self) -> None:
        self._browser = chromium.find()

    def describe(self) -> dict[str, str]:
        return {"sandbox": self.name, "caps": "watchdog"}

    def start(self, flags: Sequence[str], limits: Limits) -> SandboxProcess:
        home = tempfile.mkdtemp(prefix="worldseal-")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []  # Chromium insists
        browser = [str(self._browser), *flags, *as_root, f"--user-data-dir={home}/profile"]
        return LocalProcess(
            # The shell removes the folder if the grader is killed, and the browser then exits.
            ["/bin/sh", "-c", '"$@"; /bin/rm -rf -- "$0"', home, *browser],
            chromium.environment(home),
            limits,
            use_cgroup=False,
            clean_up=lambda: shutil.rmtree(home, ignore_errors=True),
        )
