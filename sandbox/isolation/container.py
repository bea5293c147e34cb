"""The Docker sandbox: one container for each cold run."""

import contextlib
import os
import socket
import struct
import threading
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import docker
from docker.types import LogConfig

from worldseal.sandbox.browser import chromium
from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation import image
from worldseal.sandbox.isolation.base import PIPE_ON_STDIO, SEND_TIMEOUT_S, SandboxProcess

LABEL = "worldseal.sandbox"
_MAX_CPUS = 8
_ABANDONED_AFTER_S = 600
_HEADER = struct.Struct(">BxxxI")  # an attached stream's frames: which stream, and the length
_STDOUT = 1


class Docker:
    """Builds the image on first use. The container, not Chromium's sandbox, is the boundary."""

    name = "docker"

    def __init__(
        self, say: Callable[[str], None] = lambda _: None, image_id: str | None = None
    ) -> None:
        """`image_id` is a replay kit's image, used in place of ours."""
        self._client = image.connect()
        found = image_id or image.find(self._client)
        if found is None:
            say("building the sandbox image (once; about a minute)")
        self._image = found or image.build(self._client, lambda _: None)
        try:
            engine = self._client.info()
            self._nano_cpus: int | None = min(_MAX_CPUS, engine["NCPU"]) * 10**9
            self.architecture: str = engine["Architecture"]
            self._sweep()
        except image.ENGINE_ERRORS as error:
            raise InfrastructureError(f"the Docker engine failed: {error}") from error

    def describe(self) -> dict[str, str]:
        return {"sandbox": self.name, "caps": "cgroup", "image": self._image}

    def start(self, flags: Sequence[str], limits: Limits) -> SandboxProcess:
        # Chromium's own sandbox needs user namespaces, which Docker's seccomp profile denies.
        browser = [chromium.DEBIAN_HEADLESS_SHELL, *flags, "--no-sandbox"]
        api, nano_cpus = self._client.api, self._nano_cpus
        try:
            container = api.create_container(
                self._image,
                ["/bin/sh", "-c", PIPE_ON_STDIO, "sh", *browser, "--user-data-dir=/tmp/profile"],
                user="65534:65534",
                hostname="sandbox",
                environment=chromium.environment("/tmp"),
                # Attached and open: the pipe closes when we die, and the browser exits on that.
                stdin_open=True,
                detach=False,
                use_config_proxy=False,
                labels={LABEL: str(os.getpid())},
                host_config=api.create_host_config(
                    network_mode="none",
                    read_only=True,
                    cap_drop=["ALL"],
                    security_opt=["no-new-privileges"],
                    init=True,
                    auto_remove=True,
                    mem_limit=limits.memory_mb << 20,
                    memswap_limit=limits.memory_mb << 20,
                    pids_limit=limits.processes,
                    nano_cpus=nano_cpus,
                    tmpfs={"/tmp": f"size={limits.tmp_mb}m,mode=1777"},
                    log_config=LogConfig(type="none"),  # the pipe carries submissions and frames
                ),
            )
            return _Container(api, container["Id"])
        except image.ENGINE_ERRORS as error:
            if nano_cpus and "NanoCPUs" in str(error):  # the engine has no CPU controller
                self._nano_cpus = None
                return self.start(flags, limits)
            raise InfrastructureError(f"the container did not start: {error}") from error

    def _sweep(self) -> None:
        """Remove containers whose grader was killed between creating and starting them."""
        api = self._client.api
        for found in api.containers(all=True, filters={"label": LABEL, "status": "created"}):
            if time.time() - found["Created"] > _ABANDONED_AFTER_S:
                with contextlib.suppress(*image.ENGINE_ERRORS):
                    api.remove_container(found["Id"], force=True)


class _Container:
    def __init__(self, api: docker.APIClient, container: str) -> None:
        self._api = api
        self._id = container
        self._buffer = bytearray()
        self._log = b""
        self._cpu_s = 0.0
        self._unread = False
        self._asking: threading.Thread | None = None
        try:
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            self._attached: Any = api.attach_socket(container, params=streams)
            self._socket: socket.socket = getattr(self._attached, "_sock", self._attached)
            api.start(container)
        except BaseException:
            self._remove()
            raise

    def send(self, data: bytes) -> None:
        self._socket.settimeout(SEND_TIMEOUT_S)
        self._socket.sendall(data)

    def receive(self, timeout_s: float) -> bytes | None:
        self._socket.settimeout(timeout_s)
        try:
            data = self._socket.recv(1 << 20)
        except TimeoutError:
            return None
        if not data:
            return b""
        self._buffer += data
        output = b""
        while len(self._buffer) >= _HEADER.size:
            stream, length = _HEADER.unpack_from(self._buffer)
            end = _HEADER.size + length
            if len(self._buffer) < end:
                break
            if stream == _STDOUT:
                output += self._buffer[_HEADER.size : end]
            else:
                self._log = (self._log + self._buffer[_HEADER.size : end])[-4096:]
            del self._buffer[:end]
        return output or None

    def cpu_s(self) -> float:
        with contextlib.suppress(KeyError, ValueError, *image.ENGINE_ERRORS):  # it has just ended
            stats: Any = self._api.stats(self._id, stream=False, one_shot=True)
            self._cpu_s = max(self._cpu_s, stats["cpu_stats"]["cpu_usage"]["total_usage"] / 1e9)
            self._unread = True
        return self._cpu_s

    def new_cpu_s(self) -> float | None:
        # The engine can take a second to answer, so it is asked in the background.
        if self._asking is None or not self._asking.is_alive():
            self._asking = threading.Thread(target=self.cpu_s, daemon=True)
            self._asking.start()
        unread, self._unread = self._unread, False
        return self._cpu_s if unread else None

    def over_memory(self, thorough: bool) -> bool:
        if not thorough:
            return False
        time.sleep(0.5)  # the engine hears of a kill a moment after the browser does
        try:
            now: Any = self._api.info()["SystemTime"]
            wanted = {"container": self._id, "event": "oom"}
            return any(self._api.events(since=1, until=_seconds(now) + 1, filters=wanted))
        except image.ENGINE_ERRORS as error:
            raise InfrastructureError(f"the Docker engine failed: {error}") from error

    def log(self) -> str:
        return self._log.decode(errors="replace")

    def close(self) -> None:
        self._remove()
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        response = getattr(self._attached, "_response", None)
        (self._attached if response is None else response).close()
        self._socket.close()

    def _remove(self) -> None:
        with contextlib.suppress(*image.ENGINE_ERRORS):  # it may have removed itself
            self._api.remove_container(self._id, force=True)


def _seconds(timestamp: str) -> int:
    """The engine's own clock, which on a desktop is a virtual machine's and may differ."""
    return int(datetime.fromisoformat(timestamp).timestamp())
