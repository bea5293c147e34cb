"""Runs the `console` and `python` blocks of a page of the manual, as a reader would.

In a `console` block, a command follows `$ ` and must exit with 0, unless it ends in the comment
`# exits with N`. The lines under it must be lines of its output, in that order. In those lines `...`
matches any text, and the first `<name>` matches a word, which then stands for every later `<name>`.
"""

import contextlib
import re
import shlex
import subprocess
from pathlib import Path

from tests.support import in_process
from tests.support.service import serve_command

BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.S | re.M)
PLACEHOLDER = r"<[a-z-]+>"
DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def follow(text):
    """Run a page's blocks in the current folder. Returns how many there were."""
    blocks = BLOCK.findall(text)
    with contextlib.ExitStack() as servers:
        terminal = Terminal(servers)
        for language, block in blocks:
            if language == "python":
                assert "\nassert " in block
                exec(block, {})
                continue
            for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.M)[1:]:
                command, *shown = step.splitlines()
                terminal.expect(shown, terminal.run(command))
    return len(blocks)


class Terminal:
    def __init__(self, servers):
        self.servers = servers
        self.values = {}

    def fill(self, text):
        for name, value in self.values.items():
            text = text.replace(name, value)
        return text

    def run(self, line):
        """The command's standard output."""
        command, _, code = self.fill(line).partition("# exits with ")
        assert DEFAULT_ADDRESS not in line or self.values.get(DEFAULT_ADDRESS), "no server runs"
        if server := re.fullmatch(r"worldseal serve (.*) &", command):
            started = serve_command(Path("server.log"), *shlex.split(server[1]))
            self.values[DEFAULT_ADDRESS] = self.servers.enter_context(started).url
            return self.values[DEFAULT_ADDRESS]
        if call := re.fullmatch(r"worldseal (.*?)(?: > (\S+))?", command):
            # In this process, which saves a second a command. The shell still expands the words.
            done = in_process(*shell(f"printf '%s\\n' {call[1]}").stdout.splitlines())
            if call[2]:
                Path(call[2]).write_text(done.stdout)
        else:
            done = shell(command)
        assert done.returncode == int(code or 0), f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    def expect(self, shown, output):
        printed = (" ".join(line.split()) for line in output.splitlines())
        for line in shown:
            if line == "...":
                continue
            wanted = self.fill(" ".join(line.split()))
            pattern = re.sub(PLACEHOLDER, r"(\\S+)", re.escape(wanted).replace(r"\-", "-"))
            pattern = re.compile(pattern.replace(re.escape("..."), ".*"))
            found = next(filter(None, map(pattern.fullmatch, printed)), None)
            assert found, f"no line {wanted!r} in:\n{output}"
            self.values |= dict(zip(re.findall(PLACEHOLDER, wanted), found.groups(), strict=True))


def shell(command):
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True, check=False)
