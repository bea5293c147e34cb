"""The embedded sandbox: this machine's Chromium in new namespaces, seeing only what it needs."""

import platform
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from worldseal.sandbox.browser import chromium
from worldseal.sandbox.errors import Unavailable
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.base import SandboxProcess
from worldseal.sandbox.isolation.cgroup import Cgroup
from worldseal.sandbox.isolation.process import LocalProcess

_SYSTEM = (
    "/usr/lib",
    "/usr/lib64",
    "/lib",
    "/lib64",
    "/etc/ld.so.cache",
    "/etc/fonts",
    "/usr/share/fontconfig",
    "/usr/share/glvnd",
    "/usr/share/drirc.d",
)
# The fonts of the Docker image. Others on the machine would change pixels and slow each start.
FONTS = ("/usr/share/fonts/truetype/dejavu", "/usr/share/fonts/truetype/liberation")
ALL_FONTS = "/usr/share/fonts"
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
    *("--uid", "65534", "--gid", "65534", "--cap-drop", "ALL", "--hostname", "sandbox"),
)


class Bubblewrap:
    """No network, no home, a read-only system, and Chromium's own sandbox on inside."""

    name = "bubblewrap"
    architecture = platform.machine()

    def __init__(self, *, use_cgroup: bool = True, root: Path | None = None) -> None:
        """`root` is an unpacked replay kit's file system, shown in place of this machine's."""
        program = shutil.which("bwrap")
        if program is None:
            raise Unavailable("bubblewrap is not installed; run `apt-get install bubblewrap`")
        self._program = program
        self._root = str(root or "")
        self._browser = Path(chromium.DEBIAN_HEADLESS_SHELL) if root else chromium.find()
        if root is None:  # a kit's browser is untrusted, and never runs without the limits
            self._check_namespaces()
        self._use_cgroup = use_cgroup and _cgroup_works()

    def describe(self) -> dict[str, str]:
        return {"sandbox": self.name, "caps": "cgroup" if self._use_cgroup else "watchdog"}

    def start(self, flags: Sequence[str], limits: Limits) -> SandboxProcess:
        browser = [str(self._browser), *flags, "--user-data-dir=/tmp/profile"]
        return LocalProcess(
            [*self._confine(limits), *browser],
            chromium.environment("/tmp"),
            limits,
            use_cgroup=self._use_cgroup,
        )

    def _confine(self, limits: Limits) -> list[str]:
        fonts = [folder for folder in FONTS if Path(self._root + folder).is_dir()] or [ALL_FONTS]
        command = [self._program, *_ISOLATION, "--proc", "/proc", "--dev", "/dev"]
        command += ["--size", str(limits.tmp_mb << 20), "--tmpfs", "/tmp"]
        for path in (*_SYSTEM, *fonts, str(self._browser.parent)):
            command += ["--ro-bind-try", self._root + path, path]
        return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"]

    def _check_namespaces(self) -> None:
        command = [*self._confine(Limits()), str(self._browser), "--version"]
        done = subprocess.run(command, capture_output=True, text=True, env={}, check=False)
        if done.returncode != 0:
            raise Unavailable(
                f"bubblewrap cannot start the browser here ({' '.join(done.stderr.split())}); "
                f"{_cure()}, or else use Docker"
            )


def _cure() -> str:
    if _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1":
        return (
            "AppArmor denies it user namespaces, as on Ubuntu 24.04; to allow them to every "
            "program, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
        )
    return "it needs version 0.7 or later and unprivileged user namespaces"


def _cgroup_works() -> bool:
    """Whether we may make a cgroup and move a child of ours into it."""
    try:
        cgroup = Cgroup(Limits())
    except OSError:
        return False
    try:
        with subprocess.Popen(["/bin/sh", "-c", "read -r _"], stdin=subprocess.PIPE) as child:
            cgroup.adopt(child.pid)
    except OSError:
        return False
    finally:
        cgroup.remove()
    return True
