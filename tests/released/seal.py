"""Makes the snapshots in `sealed.tar.xz`. Run it with the Python of the first release (93cefbf):

    python -m tests.released.seal FOLDER texts pages island archive

Each part adds to FOLDER's store. Frames are 320 by 180, to keep the archive small.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.released import observe
from tests.support.chat_server import ChatServer, hang
from tests.support.panels import panel_file, scores
from tests.support.runs import (
    TASKS,
    model_lane,
    posed_in,
    replies_in_journal,
    solve,
    until,
    write_run,
)
from worldseal.packs import load_pack

ROOT = observe.HERE.parent.parent
WORLDSEAL = Path(sys.executable).with_name("worldseal")
IN_BROWSER = "--jobs 1 --sandbox bubblewrap"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def worldseal(command, *more):
    done = subprocess.run([WORLDSEAL, *command.split(), *more, "--json"], stdout=subprocess.PIPE)
    assert done.returncode in (0, 1), command
    return json.loads(done.stdout)


def seal(name, command, *more):
    """Run a command that seals, and keep its snapshot's id and what `show` prints of it."""
    snapshot = worldseal(command, *more)["snapshot"]
    known = observe.snapshots() if Path("snapshots.json").exists() else {}
    write("snapshots.json", json.dumps(known | {name: snapshot}, indent=1))
    write(f"shown/{name}.json", json.dumps(observe.shown(name)))
    return snapshot


def small_pack(name):
    """A copy of one of the release's packs that takes small frames."""
    original = Path(sys.modules["worldseal.packs"].__file__).with_name(name)
    manifest = shutil.copytree(original, Path("packs", name), dirs_exist_ok=True) / "pack.toml"
    write(
        manifest, manifest.read_text().replace("shots = {", "shots = { width = 320, height = 180,")
    )
    return manifest


def texts():
    """All that needs no browser: plans, a run, opinions, a reply, a disclosure and a journal."""
    task = load_pack("plans").pose("birdbath")
    write("plans/right.json", task.solution)
    write("plans/wrong.json", task.misses[0].text)
    write("plans/invalid.json", "{}")
    write("specs/invalid.json", '{"scenespec": 1}')
    plans = seal("plans", "grade plans --pack plans --task birdbath")
    worldseal("pack commit plans --count 2 -o seeds.json")
    for number in (1, 2):
        write(f"seeded/party/birdbath/{number}.json", task.solution)
    seal("held-out", "grade seeded --pack plans --task birdbath --seeds seeds.json")
    words = "The basin was meant to be there."
    seal("reply", f"reply {plans} --entry wrong --author Makers --text", words)
    worldseal(f"disclose {plans} --only wrong -o disclosure")

    def answer(request):
        if request.model == "careless" and len(request.messages) == 2:
            return "Here it is: {}"
        return posed_in(request).misses[0].text if request.model == "wrong" else solve(request)

    with ChatServer(answer) as server:
        lanes = [model_lane(server, name) for name in ("right", "wrong", "careless")]
        shared = {"retry": {"rounds": 1}, "price": {"input": 3, "output": 15}}
        write_run(Path(), *lanes, tasks=TASKS[:2], trials=2, every_lane=shared)
        seal("run", "run run.toml")
        server.script = lambda request: scores(request, lambda source: len(source) % 17)
        judges = {"first": "gemini-x", "second": "mistral-x"}
        panel_file(Path(), server.url, judges, repeats=1, wordings=1)
        seal("opinions", f"judge {plans} --panel judge.yaml")

    with ChatServer(lambda r: solve(r) if len(server.requests) <= 3 else hang(600)) as server:
        Path("unfinished").mkdir()
        write_run(Path("unfinished"), model_lane(server, concurrency=1), tasks=TASKS[:5])
        with subprocess.Popen([WORLDSEAL, "run", "run.toml"], cwd="unfinished") as process:
            until(lambda: len(server.requests) == 4, process)
            assert replies_in_journal(Path("unfinished/store")) == 3
            process.kill()
    lane = {"name": "reference", "built_in": True}
    Path("built-in").mkdir()
    write_run(Path("built-in"), lane, tasks=TASKS[:1]).rename("built-in.toml")


def pages():
    """The examples, SceneSpecs, and a pack that uses the plugin."""
    for name in ("orrery", "stopped-orrery"):
        shutil.copytree(ROOT / "examples" / name, Path("pages", name), dirs_exist_ok=True)
    seal("pages", f"grade pages --pack {small_pack('basic').parent} {IN_BROWSER}")
    shutil.copytree(observe.HERE / "plugin" / "pack", "packs/plugin", dirs_exist_ok=True)
    write("boxes/right.json", load_pack("packs/plugin").pose("rising-box").solution)
    seal("plugin", f"grade boxes --pack packs/plugin {IN_BROWSER}")
    write("specs/right.json", load_pack("scenes").pose("bounce").solution)
    seal("scenespecs", f"grade specs --pack scenes --task bounce {IN_BROWSER}")


def island():
    """The example island with the whole ladder, and its evidence again with the plugin's check."""
    manifest = small_pack("island")
    shutil.copytree(ROOT / "examples" / "island", "island", dirs_exist_ok=True)
    seal("island", f"grade island --pack {manifest.parent} {IN_BROWSER}")
    check = '\n[[tasks.checks]]\nid = "quiet"\nuse = "reads-evidence"\nwith = { max_lines = 9 }\n'
    write(manifest, manifest.read_text() + check)
    seal("island-with-plugin", f"grade island --pack {manifest.parent} {IN_BROWSER}")


def archive():
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tarfile.open(observe.HERE / "sealed.tar.xz", "w:xz", preset=9) as tar:
        for path in sorted(set(Path().iterdir()) - {Path("packs"), Path("island"), Path("pages")}):
            tar.add(path, filter=anonymous)


if __name__ == "__main__":
    folder, *parts = sys.argv[1:]
    Path(folder).mkdir(exist_ok=True)
    os.chdir(folder)
    os.environ |= {"WORLDSEAL_STORE": "store", "PYTHONPATH": str(observe.HERE / "plugin")}
    sys.path.append(os.environ["PYTHONPATH"])
    for part in parts:
        globals()[part]()
