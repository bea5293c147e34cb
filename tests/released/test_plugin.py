"""A package written against the first release, found through its real entry points."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.released import observe


def with_plugin(*arguments):
    command = [Path(sys.executable).with_name("worldseal"), *arguments, "--json"]
    environment = os.environ | {"PYTHONPATH": str(observe.HERE / "plugin")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", ["plugin", "island-with-plugin"])
def test_its_check_and_generator_decide_as_they_did(name, sealed):
    found = with_plugin("verify", observe.snapshots()[name], "--recheck")
    assert found["recheck"]["result"] == "confirmed", found
