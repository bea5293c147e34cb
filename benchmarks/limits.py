"""The limits of docs/sandbox.md, each tried at its value and past it by the real command.

Usage: python benchmarks/limits.py [WORD]

WORD picks the rows that hold it. Each command gets 120 s and 2 GB of writable memory. The two that
draw have the sandbox's cap instead, because Chromium maps far more than it uses.
The memory shown is the command's own, and never less than this script's, from which it is forked.
"""

import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldseal.grader import grade
from worldseal.packs import load_pack

ROOT = Path(__file__).resolve().parent.parent
MB = 1 << 20
CAP_BYTES = 2048 * MB
CAP_S = 120
RUN = 'packs = "plans"\ntasks = "iron-cart"\ntrials = 1\n'
LANE = '[[lanes]]\nname = "a"\nbuilt_in = "solutions"\n'
PANEL = "judges:\n- name: a\n  model: openai:m\n"
PACK = 'name = "p"\nversion = "1"\n'
TASK = '[[tasks]]\nid = "t{0}"\nprompt = "{1}"\nchecks = [{{ id = "loads" }}]\n'

Command = list[str]


@dataclass(frozen=True)
class Limit:
    """`make` writes an input of some size. `words` must be said at `past`, and not at `at`."""

    name: str
    make: Callable[[int], Command]
    at: int | None
    past: int
    words: str
    draws: bool = False


def write(name: str, text: str, size: int = 0) -> str:
    Path(name).write_text(text.ljust(size))
    return name


def page(size: int) -> Command:
    text = (ROOT / "examples/orrery/world.html").read_text()
    return ["grade", write("a.html", text, size), "--sandbox", "bubblewrap"]


def spec(copies: int = 1, actions: int = 1, size: int = 0, **changes: Any) -> Command:
    document = json.loads((ROOT / "examples/carousel.json").read_text())
    array = {"type": "ring", "count": copies, "radius": 3}
    move = {"type": "rotate", "targets": ["deck"], "span": 1, "by": [90, 0, 0]}
    document["objects"] = [{**document["objects"][0], "array": array}]
    document["timeline"] = [
        {"id": "a", "duration": 1, "actions": [move] * actions},
        {"id": "b", "duration": 1, "actions": []},
    ]
    file = write("a.json", json.dumps(document | changes, separators=(",", ":")), size)
    return ["grade", file, "--pack", "scenes", "--task", "wave", "--sandbox", "bubblewrap"]


def plan(task: str, size: int = 0, **changes: Any) -> Command:
    document = json.loads(str(load_pack("plans").pose(task).solution)) | changes
    file = write("a.json", json.dumps(document, separators=(",", ":")), size)
    return ["grade", file, "--pack", "plans", "--task", task]


def crates(count: int, actions: int = 1, category: str = "crate") -> Command:
    action = {"action_type": "add_object", "confidence": 1, "attributes": {"count": count}}
    return plan("crate-grid", actions=[action | {"object_spec": {"category": category}}] * actions)


def nested(depth: int) -> Any:
    return json.loads('{"a":' * depth + "1" + "}" * depth)


def voxels(cells: int) -> Command:
    box = {"op_id": "a", "kind": "add_box", "position": [0, 0, 0], "material_id": "stone"}
    return plan("stairs", operations=[box | {"size": [100, 100, cells // 10_000]}])


def parts(count: int, side: float = 0.1) -> Command:
    part = {"part_id": "a", "primitive": "box", "material": "iron", "dimensions": [side] * 3}
    return plan("lamp-post", parts=[part] * count)


def pack(text: str, size: int = 0) -> Command:
    write("prompt.md", "a")
    return ["pack", "show", write("pack.toml", PACK + text, size), "--task", "t0"]


def tasks(count: int, shared: str = "") -> Command:
    return pack(shared + "".join(TASK.format(n, "prompt.md") for n in range(count)))


def heavy_pack(files: int) -> Command:
    return pack("".join(TASK.format(n, write(f"{n}.md", "a", MB - 999)) for n in range(files)))


def doubling(times: int) -> Command:
    miss = f'{{ name = "m", fails = "loads", edits = {[["a", "aa"]] * times} }}'
    return pack(TASK.format(0, "prompt.md") + f'solution = "prompt.md"\nnear_misses = [{miss}]')


def run(text: str, size: int = 0) -> Command:
    return ["run", write("run.toml", text, size)]


def lanes(count: int, head: str = RUN) -> Command:
    return run(head + "".join(LANE.replace('"a"', f'"{n}"') for n in range(count)))


def whole_run(trials: int) -> Command:
    count = trials // 1000 // len(load_pack("plans").manifest.tasks)
    return lanes(count, 'packs = "plans"\ntrials = 1000\n')


def setting(text: str) -> Command:
    return run(f"{RUN}{LANE}[every_lane]\n{text}")


def graded() -> str:
    """A snapshot with something in it to judge or to answer."""
    return str(grade(plan("iron-cart")[1], pack="plans", task="iron-cart", store="store").path)


def panel(text: str, size: int = 0) -> Command:
    return ["judge", graded(), "--export-sheet", "--panel", write("p.yaml", PANEL + text, size)]


def aliases(levels: int) -> Command:
    lines = (f"      a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(levels))
    return panel("  settings:\n    extra_body:\n      a0: &a0 x\n" + "".join(lines))


def seeds(count: int) -> Command:
    file = write("s.json", json.dumps({"salt": "0" * 64, "seeds": [*map(str, range(count))]}))
    return run(f'{RUN}seeds = "{file}"\n{LANE}')


def statement(words: int) -> Command:
    file = write("s.txt", "word " * words)
    return ["reply", graded(), "--entry", "a", "--author", "me", "--file", file]


def archive(members: int) -> Command:
    with Path("a.tar").open("wb") as file:
        file.writelines(tarfile.TarInfo(str(n)).tobuf(tarfile.GNU_FORMAT) for n in range(members))
        file.write(bytes(1024))
    return ["verify", "a.tar"]


def bomb(size: int) -> Command:
    with tarfile.open("a.tgz", "w:gz", compresslevel=1) as tar, Path("/dev/zero").open("rb") as raw:
        (member := tarfile.TarInfo("B3SUMS")).size = size
        tar.addfile(member, raw)
    return ["verify", "a.tgz"]


def listing(size: int) -> Command:
    """Every line names a part that is lost, beside files that no list names."""
    Path("s").mkdir()
    with Path("s/B3SUMS").open("w") as file:
        file.writelines(f"{'0' * 64}  {n:054}/B3SUMS\n" for n in range(size // 128))
    for number in range(20_000):
        Path(f"s/x{number}").touch()
    return ["verify", "s", "--json"]


DEEP, MANY = "32 levels", "limit of 100000 keys"
LIMITS = [
    Limit("page, bytes", page, 16 * MB, 16 * MB + 1, "limit of 16 MB", draws=True),
    Limit(
        "spec, targets, of 500 objects",
        lambda n: spec(500, n // 500),
        5000,
        5500,
        "most 5000 t",
        draws=True,
    ),
    Limit("spec, objects", spec, None, 501, "equal to 500"),
    Limit(
        "spec, errors",
        lambda n: spec(lights=[{}] * 8, timeline=[{"actions": [{"targets": [""] * n}]}]),
        None,
        340_000,
        " more",
    ),
    Limit("JSON, bytes", lambda n: plan("iron-cart", n), MB, MB + 1, "limit of 1 MB"),
    Limit("JSON, levels", lambda n: plan("iron-cart", patch=nested(n - 1)), 32, 33, DEEP),
    Limit(
        "JSON, errors",
        lambda n: plan("lamp-post", materials=[0] * n),
        500,
        500_000,
        "found 499500 more",
    ),
    Limit("plan, actions", lambda n: crates(1, n), 200, 201, "at most 200 items"),
    Limit("plan, new objects", crates, 200, 10**9, "1 to 200 objects"),
    Limit(
        "plan, length of a category", lambda n: crates(200, 1, "a" * n), 1000, MB - 999, "1000 char"
    ),
    Limit("plan, parts", parts, 200, 201, "at most 200 items"),
    Limit("plan, metres of a part", lambda n: parts(1, n), 7, 1000, "over 500000 cells"),
    Limit("plan, cells", voxels, 10**6, 10**7, "more than 1000000 cells"),
    Limit(
        "pack, bytes of a file",
        lambda n: pack(TASK.format(0, "prompt.md"), n),
        4 * MB,
        4 * MB + 1,
        "limit of 4 MB",
    ),
    Limit("pack, MB in all", heavy_pack, 64, 65, "limit of 64 MB"),
    Limit("pack, tasks", tasks, 5000, 5001, "at most 5000"),
    Limit(
        "pack, values shared",
        lambda n: tasks(1000, f"every_task.splits = {['a'] * (n // 1000 - 15)}\n"),
        10**6,
        10**7,
        "limit of 1000000",
    ),
    Limit("pack, doublings by a near miss", doubling, 22, 60, "limit of 4 MB"),
    Limit("run, bytes", lambda n: run(RUN + LANE, n), MB, MB + 1, "limit of 1 MB"),
    Limit("run, lanes", lanes, 100, 101, "1 to 100"),
    Limit(
        "run, trials of a task",
        lambda n: run(RUN.replace("= 1", f"= {n}") + LANE),
        1000,
        1001,
        "equal to 1000",
    ),
    Limit("run, trials in all", whole_run, None, 2 * 10**6, "limit of 1000000"),
    Limit(
        "TOML, levels of a key", lambda n: setting("a" + ".a" * (n - 2) + " = 1"), 32, 500_000, DEEP
    ),
    Limit(
        "TOML, levels of a list",
        lambda n: setting(f"a = {'[' * (n - 2)}{']' * (n - 2)}"),
        32,
        50_000,
        DEEP,
    ),
    Limit(
        "TOML, values",
        lambda n: setting("".join(f"[every_lane.a{i}]\n" for i in range(n // 3 - 10))),
        100_000,
        150_000,
        MANY,
    ),
    Limit("TOML, digits", lambda n: setting(f"a = {'9' * n}"), 100, 500_000, "100 digits"),
    Limit("panel, bytes", lambda n: panel("", n), MB, MB + 1, "limit of 1 MB"),
    Limit(
        "panel, judges",
        lambda n: panel("".join(f"- {{name: j{i}, model: 'a:b'}}\n" for i in range(n - 1))),
        32,
        33,
        "at most 32",
    ),
    Limit(
        "YAML, levels",
        lambda n: panel(f"  settings: {{seed: {'[' * (n - 4)}{']' * (n - 4)}}}"),
        32,
        500_000,
        DEEP,
    ),
    Limit("YAML, values", lambda n: panel(f"hide: [{'a,' * (n - 10)}]"), 100_000, 500_000, MANY),
    Limit("YAML, ninefold aliases", aliases, 5, 20, MANY),
    Limit(
        "YAML, digits in base 60",
        lambda n: panel(f"  settings: {{seed: 0{':0' * n}}}"),
        49,
        500_000,
        "100 digits",
    ),
    Limit("seeds", seeds, 1000, 1001, "at most 1000"),
    Limit("statement, words", statement, 100, 101, "limit is 100"),
    Limit("snapshot, bytes of a list", listing, 64 * MB, 64 * MB + 128, "limit of 64 MB"),
    Limit("archive, members", archive, 10**6, 10**6 + 1, "more than 1000000"),
    Limit("archive, compressed bytes", bomb, None, 256 * MB, "compressed with gzip"),
]


def attempt(limit: Limit, size: int) -> tuple[bool, str]:
    """Whether the command did right by an input of this size, and what that cost."""

    def cap() -> None:
        if not (limit.draws and size == limit.at):
            resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        os.chdir(folder)
        command = [Path(sys.executable).with_name("worldseal"), *limit.make(size)]
        wide = os.environ | {"WORLDSEAL_STORE": "store", "COLUMNS": "500"}
        child = subprocess.Popen(command, stdout=output, stderr=output, env=wide, preexec_fn=cap)
        (timer := threading.Timer(CAP_S, child.kill)).start()
        _, status, usage = os.wait4(child.pid, 0)
        timer.cancel()
        os.chdir(ROOT)
        output.seek(0)
        said = output.read(MB)
    code = child.returncode = os.waitstatus_to_exitcode(status)
    if size == limit.at:
        right = code in (0, 1) and limit.words not in said
    else:
        right = code in (1, 2) and limit.words in said
    if not (right := right and "Traceback" not in said):
        print(f"{limit.name} at {size}: exit code {code}\n{said[-600:]}", file=sys.stderr)
    cpu_s = usage.ru_utime + usage.ru_stime
    return right, f"{size:>10} {code:>4} {cpu_s:>6.1f} {usage.ru_maxrss >> 10:>5}"


def main() -> None:
    heads = (f"{head:>10} exit  CPU s    MB" for head in ("at", "past"))
    print(f"{'limit':32}", *heads)
    wrong = 0
    for limit in (one for one in LIMITS if "".join(sys.argv[1:2]) in one.name):
        at = (True, " " * 28) if limit.at is None else attempt(limit, limit.at)
        past = attempt(limit, limit.past)
        wrong += (failed := not (at[0] and past[0]))
        print(f"{limit.name:32}", at[1], past[1], "WRONG" * failed, flush=True)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
