"""Making a replay kit, and replaying with it on a machine that has nothing else."""

import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import docker
import pytest

from tests.support import IN_DOCKER, QUICK, WORLDSEAL, canvas_page, in_process
from tests.support.forgery import copy_of, edit, rehash, trial_of
from tests.support.kits import kit_of
from tests.support.pages import cube_page
from worldseal.grader import grade
from worldseal.grader.audit.kit.index import BROWSER
from worldseal.packs import load_pack
from worldseal.sandbox.browser import chromium

pytestmark = pytest.mark.xdist_group("kits")
HERE = ("--sandbox", "bubblewrap")
# It needs Mesa, a font, a package's own file, and a module that is converted from CommonJS.
PAGE = cube_page(
    """import Noise from "https://esm.sh/simplex-noise@2";
cube.scale.y = 1 + new Noise("seed").noise2D(0.3, 0.7) / 2; spin();""",
    before='<p style="position:fixed;margin:0;color:#fff">Serif <tt>and mono</tt></p>',
)


def graded(folder, pages, sandbox="bubblewrap", **options):
    pack = shutil.copytree(QUICK, folder / "pack") / "pack.toml"
    small = "horizon_s = 2, pairs = 0, width = 160, height = 90"
    pack.write_text(pack.read_text().replace("horizon_s = 4, pairs = 1", small))
    (folder / "pages").mkdir()
    for name, page in pages.items():
        (folder / "pages" / f"{name}.html").write_text(page)
    return grade(folder / "pages", pack=pack.parent, sandbox=sandbox, store=folder / "s", **options)


def make(snapshot, folder):
    done = in_process("kit", "make", snapshot, "-o", folder, "--jobs", 1, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return Path(json.loads(done.stdout)["path"])


def replay_on_a_bare_machine(folder, snapshot, *options):
    """With no network, Chromium, Mesa, fonts, Node.js or npm, and an empty cache."""
    folder.mkdir()
    (folder / "bwrap").symlink_to(shutil.which("bwrap"))
    hidden = [chromium.find().parent, "/usr/share/fonts", "/etc/fonts", "/usr/share/glvnd"]
    for pattern in ("dri", "libEGL*", "libGLES*", "libLLVM*", "libgallium*"):
        hidden += Path("/usr/lib").glob(f"*/{pattern}")
    command = [folder / "bwrap", "--dev-bind", "/", "/", "--unshare-net"]
    for path in {Path(path).resolve() for path in hidden if Path(path).exists()}:
        command += ["--tmpfs", path] if path.is_dir() else ["--ro-bind", "/dev/null", path]
    command += [WORLDSEAL, "verify", snapshot, "--replay", "--json", "--jobs", "1", *options]
    variables = {
        **os.environ,
        "PATH": folder,
        "HOME": folder,
        "WORLDSEAL_CACHE": folder / "cache",
        "DOCKER_HOST": f"unix://{folder}/no-engine",
    }
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    assert not (folder / "cache").exists()
    return done.returncode, json.loads(done.stdout)["replay"]


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    grading = graded(tmp_path_factory.mktemp("graded"), {"cube": PAGE})
    assert grading.results[0].status == "accepted"
    return grading.path


@pytest.fixture(scope="module")
def kit(snapshot, tmp_path_factory):
    yield (file := make(snapshot, tmp_path_factory.mktemp("kit")))
    file.unlink()


@pytest.fixture(autouse=True)
def no_kits_left(tmp_path):
    """pytest keeps its folders, and a kit is half a gigabyte."""
    yield
    for file in tmp_path.glob("*.kit.tar"):
        file.unlink()


def test_a_kit_replays_identically_on_a_bare_machine(snapshot, kit, tmp_path):
    code, replay = replay_on_a_bare_machine(tmp_path / "bare", snapshot, "--kit", kit)
    assert (code, replay["result"], replay["kit"]) == (0, "identical", kit.name[:64]), replay


@pytest.mark.sweep
def test_the_bare_machine_cannot_replay_without_it(snapshot, tmp_path):
    code, replay = replay_on_a_bare_machine(tmp_path / "bare", snapshot)
    assert code == 3 and "Chromium is not installed" in replay["trials"][0]["reason"]


@pytest.mark.sweep
def test_a_kit_is_the_same_bytes_each_time(snapshot, kit, tmp_path):
    assert make(snapshot, tmp_path).name == kit.name


@pytest.mark.sweep
def test_each_file_is_in_the_debian_package_that_is_listed(kit, tmp_path):
    listing = json.loads(in_process("kit", "show", kit, "--json").stdout)
    names = {package["name"] for package in listing["packages"]}
    assert {"chromium-headless-shell", "libgl1-mesa-dri", "fonts-liberation", "libc6"} <= names
    for name in names:  # what `dpkg-deb -x` gives is what is installed
        (tmp_path / name).symlink_to("/")
    sums = in_process("kit", "show", kit, "--sums").stdout
    assert "chromium-headless-shell/usr/lib/chromium/chromium-headless-shell" in sums
    check = ["sha256sum", "--check", "--strict", "--quiet"]
    subprocess.run(check, input=sums, text=True, cwd=tmp_path, check=True)
    for name in names:
        (tmp_path / name).unlink()


@pytest.mark.sweep
def test_no_kit_is_made_of_another_environment(snapshot, tmp_path):
    older = copy_of(snapshot, tmp_path / "older")
    edit(trial_of(older, 0) / "trial.json", lambda t: t["environment"].update(browser="Chrome/1"))
    rehash(older)
    done = in_process("kit", "make", older, "-o", tmp_path / "kits")
    assert done.returncode == 2 and 'browser: "Chrome/1" -> "HeadlessChrome/' in done.stderr
    assert not (tmp_path / "kits").exists()


def changed(kit, folder, change):
    with tarfile.open(kit) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    index = json.loads(files.pop("kit.json"))
    return kit_of({n: new for n, data in files.items() if (new := change(n, data))}, index, folder)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda name, data: data + b"\n" * name.startswith("mirror/"), "was sealed with the hash"),
        (lambda name, data: None if name.startswith("mirror/") else data, "has no answer for"),
        (lambda name, data: None if "libEGL_mesa" in name else data, "asked for llvmpipe"),
    ],
    ids=["changed-library", "no-libraries", "no-mesa"],
)
def test_this_machine_does_not_make_up_for_a_kit(change, why, snapshot, kit, tmp_path):
    done = in_process(
        "verify", snapshot, "--replay", *HERE, "--kit", changed(kit, tmp_path, change)
    )
    assert done.returncode == 3 and why in done.stdout, done.stdout


@pytest.mark.sweep
def test_a_kits_program_runs_only_in_the_sandbox(snapshot, kit, tmp_path):
    # Bubblewrap shows no /bin, so a shell takes the place of a file that it does show.
    shell = "root/usr/lib/chromium/icudtl.dat"
    script = (
        f"#!/{shell.removeprefix('root/')}\necho > {tmp_path}/written; echo it ran >&2\n".encode()
    )
    replaced = {BROWSER: script, shell: Path("/bin/sh").read_bytes()}
    other = changed(kit, tmp_path, replaced.get)
    done = in_process("verify", snapshot, "--replay", *HERE, "--kit", other)
    assert done.returncode == 3 and "it ran" in done.stdout, done.stdout
    assert not (tmp_path / "written").exists()


@pytest.mark.sweep
def test_pages_that_fail_replay_too_and_with_the_sealed_rasteriser(tmp_path):
    pages = {
        # After a broken limit, the evidence does not list what the page loaded.
        "stalls": cube_page('await addon("controls/OrbitControls"); for (;;) {}'),
        "missing": canvas_page("animate()", '<script src="https://unpkg.com/left-pad"></script>'),
        "empty": "",
    }
    grading = graded(tmp_path, pages, rasteriser="swiftshader", jobs=1)
    kit = make(grading.path, tmp_path)
    code, replay = replay_on_a_bare_machine(tmp_path / "bare", grading.path, "--kit", kit)
    assert (code, replay["result"], len(replay["trials"])) == (0, "identical", 3), replay


@pytest.mark.sweep
def test_a_scenespec_replays_with_its_kit(tmp_path):
    task = (pack := load_pack("scenes")).manifest.tasks[0].id
    (spec := tmp_path / "spec.json").write_text(pack.pose(task, "1").solution)
    grading = grade(spec, pack="scenes", task=task, sandbox="bubblewrap")
    kit = make(grading.path, tmp_path)
    code, replay = replay_on_a_bare_machine(tmp_path / "bare", grading.path, "--kit", kit)
    assert (code, replay["result"]) == (0, "identical"), replay


@pytest.mark.sweep
@IN_DOCKER
def test_what_docker_drew_replays_in_both_sandboxes(use_docker, tmp_path):
    use_docker()
    snapshot = graded(tmp_path, {"cube": PAGE}, "docker").path
    kit = make(snapshot, tmp_path)
    assert "debian    chromium-headless-shell" in in_process("kit", "show", kit).stdout
    done = in_process("verify", snapshot, "--replay", "--sandbox", "docker", "--kit", kit, "--json")
    replay = json.loads(done.stdout)["replay"]
    assert (replay["result"], replay["sandbox"]) == ("identical", "docker"), replay
    assert not docker.from_env().images.list("worldseal-kit")
    code, replay = replay_on_a_bare_machine(tmp_path / "bare", snapshot, "--kit", kit)
    assert (code, replay["result"], replay["sandbox"]) == (0, "identical", "bubblewrap"), replay
