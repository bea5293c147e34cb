"""Schemathesis holds each server to its own OpenAPI document."""

import subprocess
import sys
from dataclasses import replace

import pytest

from tests.support import sampled
from tests.support.service import close, in_a_thread, new_round, plans, right, serving
from worldseal.grader import Grader
from worldseal.grader.service.web.app import rewards_app

# The document is public, so it does not list the tasks, and a valid request can be refused.
NOT_CHECKED = "positive_data_acceptance"


def run_schemathesis(url, token, examples, folder):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {token}", "--seed", "1", "--no-color"]
    command += ["--checks", "all", "--exclude-checks", NOT_CHECKED]
    command += ["--max-examples", str(examples), "--phases", "coverage,fuzzing"]
    command += ["--generation-database", "none", "--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("case", sampled(["quick", "long", "sealed"], "quick"))
def test_a_round_keeps_to_its_document(tmp_path, case):
    round_ = new_round(tmp_path / "round", "alpha", tasks=["stairs"])
    with serving(round_) as client:
        client("alpha").graded(client("alpha").upload(right()))
        if case == "sealed":
            close(round_)
        examples = 5 if case == "quick" else 100
        run_schemathesis(client.url, round_.tokens["alpha"], examples, tmp_path)


@pytest.mark.sweep
def test_rewards_keep_to_their_document(tmp_path):
    manifest = plans().manifest.model_copy(update={"tasks": (plans().task("stairs"),)})
    with (
        Grader(replace(plans(), manifest=manifest)) as grader,
        in_a_thread(rewards_app(grader, "secret", print)) as url,
    ):
        run_schemathesis(url, "secret", 100, tmp_path)
