"""A real scheduler and real workers on loopback, each a process of its own."""

import os
import subprocess
import sys

from tests.support import WORLDSEAL, in_process


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.key = folder / "cluster.pem"
        assert in_process("cluster", "key", self.key).returncode == 0
        self.scheduler = self._start(
            WORLDSEAL, "cluster", "scheduler", "127.0.0.1:0", "--tls", self.key
        )
        self.address = self.scheduler.stdout.readline().strip()
        assert self.address.startswith("tls://127.0.0.1:"), (folder / "log").read_text()
        self.options = ["--scheduler", self.address, "--tls", str(self.key)]

    def worker(self, **environment):
        """Its first line of output, its address, comes once it has joined."""
        command = ["cluster", "worker", self.address, "--tls", self.key, "--jobs", 1]
        return self._start(WORLDSEAL, *command, **environment)

    def stock_worker(self):
        """Dask's own command."""
        tls = ["--tls-ca-file", self.key, "--tls-cert", self.key]
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = ["-m", "dask", "worker", self.address, "--nthreads", 1, "--no-nanny"]
        return self._start(sys.executable, *command, *tls, *local)

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()

    def _start(self, *command, **environment):
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                cwd=self.folder,
                env={**os.environ, "TMPDIR": str(self.folder), **environment},
            )
        self.processes.append(process)
        return process
