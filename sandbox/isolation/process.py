"""A browser that is a tree of processes on this machine."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence

import psutil

from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation.base import PIPE_ON_STDIO, SEND_TIMEOUT_S
from worldseal.sandbox.isolation.cgroup import Cgroup

_LOG_BYTES = 4096
_FIND_TREE_EVERY = 10


class LocalProcess:
    """Runs a command with the debugging pipe on a socket, capped by a cgroup or by polling."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        limits: Limits,
        *,
        use_cgroup: bool,
        clean_up: Callable[[], None] | None = None,
    ) -> None:
        self._limits = limits
        self._clean_up = clean_up
        self._log = b""
        self._cpu_s = 0.0
        self._readings = 0
        self._tree: list[psutil.Process] = []
        self._cgroup: Cgroup | None = None
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(clean_up or (lambda: None))
            self._socket, child_end = socket.socketpair()
            on_failure.enter_context(self._socket)
            with child_end:
                # The shell waits for one line, so that it joins the cgroup before it has children.
                self._process = subprocess.Popen(
                    ["/bin/sh", "-c", f"read -r _ && {PIPE_ON_STDIO}", "sh", *command],
                    stdin=child_end.fileno(),
                    stdout=child_end.fileno(),
                    stderr=subprocess.PIPE,
                    env=environment,
                    start_new_session=True,
                )
            on_failure.pop_all()
        self._reader = threading.Thread(target=self._keep_log, daemon=True)
        self._reader.start()
        try:
            if use_cgroup:
                self._cgroup = Cgroup(limits)
                self._cgroup.adopt(self._process.pid)
            self.send(b"\n")
        except OSError as error:
            self.close()
            raise InfrastructureError(f"the sandbox did not start: {error}") from error

    def send(self, data: bytes) -> None:
        self._socket.settimeout(SEND_TIMEOUT_S)
        self._socket.sendall(data)

    def receive(self, timeout_s: float) -> bytes | None:
        self._socket.settimeout(timeout_s)
        try:
            return self._socket.recv(1 << 20)
        except TimeoutError:
            return None

    def cpu_s(self) -> float:
        return self._read_cpu_s(self._find_tree())

    def new_cpu_s(self) -> float | None:
        # Finding the tree can mean reading every process of the machine, and it soon stops growing.
        self._readings += 1
        settled = self._readings > _FIND_TREE_EVERY and self._readings % _FIND_TREE_EVERY
        return self._read_cpu_s(self._tree if settled else self._find_tree())

    def _read_cpu_s(self, tree: list[psutil.Process]) -> float:
        total = 0.0
        for process in tree:
            with contextlib.suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        self._cpu_s = max(self._cpu_s, total)
        return self._cpu_s

    def over_memory(self, thorough: bool) -> bool:
        if self._cgroup:
            return self._cgroup.over_memory()
        private = threads = 0
        for process in self._tree:
            with contextlib.suppress(psutil.Error):
                memory = process.memory_info()
                private += memory.rss - getattr(memory, "shared", 0)
                threads += process.num_threads()
        return private > self._limits.memory_mb << 20 or threads > self._limits.processes

    def log(self) -> str:
        self._reader.join(0.5)
        return self._log.decode(errors="replace")

    def close(self) -> None:
        tree = self._find_tree()
        for process in tree:
            with contextlib.suppress(psutil.Error):
                process.kill()
        with contextlib.suppress(OSError):  # one that is just starting may have forked since
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._socket.close()
        self._reader.join(10)  # standard error ends when the last of them has gone
        if self._cgroup:
            self._cgroup.remove()
        if self._clean_up:
            self._clean_up()

    def _find_tree(self) -> list[psutil.Process]:
        if self._cgroup:  # much quicker than asking every process of the machine for its parent
            known, self._tree = {process.pid: process for process in self._tree}, []
            for pid in {self._process.pid, *self._cgroup.members()}:
                with contextlib.suppress(psutil.Error):
                    self._tree.append(known.get(pid) or psutil.Process(pid))
            return self._tree
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self._process.pid)
            alive = [process for process in self._tree if process.is_running()]
            self._tree = list(dict.fromkeys([root, *root.children(recursive=True), *alive]))
        return self._tree

    def _keep_log(self) -> None:
        assert self._process.stderr is not None
        with self._process.stderr as stream:
            while line := stream.readline(_LOG_BYTES):
                self._log = (self._log + line)[-_LOG_BYTES:]
