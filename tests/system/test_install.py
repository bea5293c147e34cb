"""Installed outside the checkout, from a wheel and from a git URL."""

import os
import shutil
import site
import subprocess
import sys

import pytest

from tests.support import ROOT, results
from worldseal.grader import verifier
from worldseal.packs import BUILT_IN, load_pack


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.mark.parametrize("route", ["wheel", pytest.param("git", marks=pytest.mark.sweep)])
def test_grades_with_every_pack_and_script_in_place(route, tmp_path):
    source = tmp_path / "source"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if os.path.lexists(ROOT / name):
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name, follow_symlinks=False)
    if route == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, source)
        (wanted,) = tmp_path.glob("*.whl")
    else:
        git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            run(*git, *step)
        wanted = f"git+{source.as_uri()}"

    # The dependencies are borrowed by path, which leaves out the checkout's own import hook.
    environment = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    python = environment / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wanted)
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    shutil.rmtree(source)

    command = environment / "bin" / "worldseal"
    assert {path.name for path in packages.iterdir()}.isdisjoint({"grader", "sandbox", "tests"})
    dockerfile = packages / "worldseal/sandbox/isolation/Dockerfile"
    assert dockerfile.read_text() == (ROOT / "Dockerfile").read_text()
    run(command, "pack", "new", "own", cwd=tmp_path)
    digests = "import worldseal.packs as p; print(*(p.load_pack(n).digest for n in p.BUILT_IN))"
    installed = run(python, "-c", digests, cwd=tmp_path).stdout.split()
    assert installed == [load_pack(pack).digest for pack in BUILT_IN]
    for pack in ("basic", "scenes") if route == "wheel" else ("plans",):
        task = ("--task", load_pack(pack).manifest.tasks[0].id)
        page = tmp_path / "solution"
        page.write_text(run(command, "pack", "solve", pack, *task).stdout)
        options = ("--pack", pack, *task, "--sandbox", "bubblewrap", "--json")
        done = run(command, "grade", page, *options, cwd=tmp_path)
        assert results(done)["solution"]["status"] == "accepted"
        assert verifier.identity()["digest"] in done.stdout
        assert load_pack(pack).digest in done.stdout
