"""docs/tutorial.md, run from its own text."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import WORLDSEAL, failed, in_process
from tests.support.manual import follow
from tests.support.tutorial import TEXT, write_pack
from worldseal.grader import Grader
from worldseal.grader.seeds import read_seeds

SEEDS = ["271828182845904523536028747135266249", "314159265358979323846264338327950288"]


@pytest.mark.sweep
def test_the_contest_tells_right_from_wrong_and_names_a_winner(tmp_path, monkeypatch):
    write_pack(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(WORLDSEAL).parent), prepend=":")
    before, handing_in, after = re.split(r"^```bash\n(.*?)^```", TEXT, flags=re.S | re.M)
    assert follow(before) == 2
    file = tmp_path / "seeds.json"  # the same seeds in every run of this test
    file.write_bytes(read_seeds(file).model_copy(update={"seeds": SEEDS}).data)
    subprocess.run(["bash", "-e", "-c", handing_in], check=True)
    assert follow(after) == 2

    shown = json.loads(in_process("show", "latest", "--json").stdout)
    faults = {"orbits": "periods", "hexagon": "stays-inside", "maze": "walls"}
    assert len(shown["results"]) == 12
    for row in shown["results"]:
        wrong = {check["id"] for check in row["trials"][0]["checks"] if check["passed"] is False}
        if row["submission"] == "careful":
            assert row["status"] == "accepted"
        else:
            assert faults[row["task"]] in wrong and "loads" not in wrong
    (table,) = shown["statistics"]["tables"]
    ranks = {entry["name"]: entry["rank_range"] for entry in table["entries"]}
    assert ranks == {"careful": [1, 1], "hasty": [2, 2]}


def test_an_outer_planet_that_is_faster_is_rejected(tmp_path, few_canaries):
    with Grader(write_pack(tmp_path), sandbox="bubblewrap") as grader:
        posed = grader.pack.pose("orbits", SEEDS[0])
        pages = [posed.solution, posed.misses[-1].text]
        results = grader.grade_all(pages, "orbits", task_seed=SEEDS[0])
        snapshot = grader.seal({"both": results}).snapshot
    assert [failed(result) for result in results] == [set(), {"periods"}]
    assert in_process("verify", snapshot, "--recheck").returncode == 0
