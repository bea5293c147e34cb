"""Tasks whose numbers a task seed draws, written in TOML alone."""

import itertools
import json
import re

import pytest

from tests.support import in_process
from tests.support.chat_server import ChatServer
from tests.support.runs import model_lane, write_run
from worldseal.grader.pack_check import check_pack, checks_without_near_miss
from worldseal.grader.runs import run
from worldseal.grader.seeds import commit_seeds
from worldseal.grader.service.rounds import Rules, create_round
from worldseal.packs import PackError, load_pack, pack_from_files
from worldseal.packs.formulas import Formulas
from worldseal.packs.numbers import draw_numbers
from worldseal.packs.rules import are_rules_of, rule_files

TASK = """
id = "spin"
prompt = "spin/prompt.md"
solution = "spin/one.html"
alternative = "spin/two.html"
shots = { horizon_s = "{{period + 1}}", at_s = { turned = "{{period}}", half = "{{period / 2}}" } }
checks = [
    { id = "loads" },
    { id = "dims", use = "luminance", with = { bright = "half", dark = "turned" } },
    { id = "turns", use = "frame-difference", with = { between = ["half", "turned"] } },
]
near_misses = [{ name = "slow", fails = "turns", edits = [["{{speed}}", "{{speed / 2}}"]] }]

[numbers]
period = "12 / speed"
speed = { from = 2, to = 6, step = 0.5 }
tint = { pick = [{ name = "red", hex = "#f00" }, { name = "blue", hex = "#00f" }] }
order = { shuffle = [1, 2, 3, 4] }
secret = "order[0] * 1234"
"""
JAVASCRIPT = "if (a) {{ go() }} f({{a: 1}}); `${{a}.a}` {{ count }} {{{b}}} {{}}"
FILES = {
    "pack.toml": 'name = "own"\nversion = "1"\nlibraries = ["d3"]\n[[tasks]]\nfile = "spin/task.toml"',
    "spin/task.toml": TASK,
    "spin/prompt.md": "A {{tint.name}} wheel at {{speed}}: {{join(order, ' ')}}.\n{{libraries}}",
    "spin/one.html": "speed = {a:{{speed}}}; order = {{order}}; {{secret}} " + JAVASCRIPT,
    "spin/two.html": "'{{tint.hex}}'",
}


@pytest.fixture
def write(tmp_path):
    def write(old="", new=""):
        assert any(old in text for text in FILES.values())
        (tmp_path / "spin").mkdir(exist_ok=True)
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(old, new))
        return tmp_path

    return write


def test_a_seed_fills_the_prompt_the_solutions_the_shots_and_the_near_misses(write):
    """The values are pinned: a draw that changed would change every sealed task."""
    posed = load_pack(write()).pose("spin", "7")
    assert posed.prompt.startswith("A red wheel at 2.5: 2 4 3 1.\nOnly these")
    assert posed.solution == "speed = {a:2.5}; order = [2, 4, 3, 1]; 2468 " + JAVASCRIPT
    assert posed.misses[0].text.startswith("speed = {a:1.25};")
    assert (posed.seed, posed.alternative) == ("7", "'#f00'")
    assert posed.task.shots.at_s == {"turned": 4.8, "half": 2.4}
    assert posed.task.shots.libraries == ("d3",)


def test_a_number_does_not_depend_on_the_others():
    speed = {"speed": {"from": 0, "to": 1000}}
    alone = draw_numbers(speed, "t", "5", "").numbers["speed"]
    together = draw_numbers({"other": speed["speed"], **speed}, "t", "5", "").numbers
    assert together["speed"] == alone != together["other"]


def test_a_range_keeps_to_its_ends_and_steps():
    stated = {"x": {"from": 0.1, "to": 0.48, "step": 0.1}}
    drawn = {draw_numbers(stated, "t", str(seed), "").numbers["x"] for seed in range(60)}
    assert drawn == {0.1, 0.2, 0.3, 0.4}


def test_a_maze_has_one_way_between_any_two_cells_and_its_goal_is_farthest():
    mazes = [draw_numbers({"m": {"maze": [5, 3]}}, "t", str(n), "").numbers["m"] for n in range(20)]
    assert mazes[0][1:4] == ["#S..#.....#", "###.#.###.#", "#.#.#..G#.#"]
    assert len(set(map(tuple, mazes))) > 15
    for rows in mazes:
        steps, queue = {(1, 1): 0}, [(1, 1)]
        for y, x in queue:
            for to in ((y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1)):
                if rows[to[0]][to[1]] != "#" and to not in steps:
                    steps[to] = steps[y, x] + 1
                    queue.append(to)
        assert len(steps) == len("".join(rows).replace("#", "")) == 15 + 14  # cells and doors
        assert [n for (y, x), n in steps.items() if rows[y][x] == "G"] == [max(steps.values())]


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("2 * pi * sqrt(x / 9.81)", "4.012133361"),
        ("0.1 + 0.2", "0.3"),
        ("1 / 3 * 3", "1"),
        ("floor(2 * sin(radians(30)))", "1"),
        ("round(x ** 1.5 / 3, 2)", "2.67"),
        ("-x % 3 + 7 // 2", "5"),
        ("[x - 4 or 7, x or 1 / 0, x and 2, x < 3 and 1 / 0]", "[7, 4, 2, false]"),
        ("[n * x for n in range(1, 4)][1:]", "[8, 12]"),
        ("'far' if x > 3 and not x == 5 else 'near'", "far"),
        ("lines(['#' + text(x), max(1, x), sum([0.5, 1])])", "#4\n4\n1.5"),
    ],
)
def test_what_a_formula_comes_to(formula, text):
    assert draw_numbers({"x": 4}, "t", "1", "").fill_text(f"{{{{{formula}}}}}", "key") == text


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("__import__('os')", "__import__ is not one of the functions"),
        ("'a'.__class__", "there is no key __class__"),
        ("'{0.real}'.format(1)", "more than a formula can do"),
        ("lambda: 1", "more than a formula can do"),
        ("2 ^ 3", "write a power as"),
        ("1 / 0", "division by zero"),
        ("sqrt(-1)", "has no value"),
        ("(-8) ** 0.5", "has no value"),
        ("[1][3]", "out of range"),
        ("2 +", "mistyped"),
        (r"'\ud800'", "surrogates not allowed"),
        ("9 ** 9 ** 9", "has no value"),
        ("1e300", "beyond the limit"),
        ("'a' * 10 ** 9", "two numbers"),
        ("'%999999999d' % 1", "two numbers"),
        ("range(10 ** 12)", "over 20000 members"),
        ("[len([a for a in range(9999)]) for b in range(9999)]", "limit of 1000000 steps"),
        ("1" + "+1" * 300, "limit of 500 characters"),
        ("-" * 400 + "1", "nested"),
    ],
)
def test_a_bad_formula_is_refused_under_its_key(formula, words):
    with pytest.raises(PackError, match=f"^the.key: .*{re.escape(words)}"):
        Formulas().value(formula, "the.key")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("12 / speed", "12 / sped", "task.toml, task seed 1: numbers.period: .* sped is not one"),
        ("12 / speed", "period + 1", "numbers.period needs period"),
        ("from = 2,", "from = 7,", r"numbers.speed: from \(7\) is above"),
        ("from = 2,", 'from = "2",', "numbers.speed.from must be a number"),
        ("step = 0.5", "step = 0", "numbers.speed.step must be at least"),
        ("step = 0.5", "step = 5", "numbers.speed.step is 5"),
        ("step = 0.5", "stop = 5", "numbers.speed: a draw is .* has from, to, stop"),
        ("shuffle = [1, 2, 3, 4]", "shuffle = []", "numbers.order.shuffle must be a list"),
        ("shuffle = [1, 2, 3, 4]", "maze = [1, 99]", "numbers.order.maze must be"),
        ("secret =", "top-secret =", "numbers.top-secret: a name has only"),
        ('"order[0] * 1234"', "2020-01-01", "numbers.secret: a date"),
        pytest.param("{{order}}", "{{ a }}" * 2001, "one.html .* limit of 2000", id="many"),
        ("{{period / 2}}", "{{period /}}", "shots.at_s.half: .* mistyped"),
        ("{{period + 1}}", "{{tint.name}}", "task seed 1: shots.horizon_s: Input should be"),
        ("{{tint.name}}", "{{tint.nam}}", "prompt.md of the task spin, .* no key nam"),
        ("{{tint.hex}}", "{{tint.hex + sped}}", "two.html of the task spin, .* sped"),
        ('id = "spin"', 'id = "spin"\ngenerator = "wave"', "cannot have numbers"),
        ('file = "spin/task.toml"', "file = 3", "must be a file's name"),
        ("spin/task.toml", "../task.toml", "outside the pack"),
    ],
)
def test_a_mistake_is_named(write, old, new, words):
    with pytest.raises(PackError, match=words):
        load_pack(write(old, new))


def test_a_task_without_numbers_keeps_its_braces():
    text = "{{1 + 1}} {{name}}"
    task = 'id = "a"\nprompt = "p"\nsolution = "p"\nchecks = [{ id = "loads" }]'
    pack = pack_from_files(
        {"pack.toml": f'name = "a"\nversion = "1"\n[[tasks]]\n{task}', "p": text}
    )
    posed = pack.pose("a", "5")
    assert (posed.prompt, posed.solution, posed.seed) == (text, text, None)


def test_the_rules_pose_the_same_task_and_hold_nothing_of_the_solutions(write):
    pack = load_pack(write())
    files = rule_files(pack, ["spin"])
    assert files.keys() == {"pack.toml", "spin/prompt.md"}
    assert not re.search("secret|near_misses|html", files["pack.toml"])
    assert are_rules_of(files, pack, ["spin"])
    rules = pack_from_files(files)
    assert rule_files(rules, ["spin"]) == files
    whole, part = pack.pose("spin", "99"), rules.pose("spin", "99")
    assert (part.prompt, part.task.shots, part.seed) == (whole.prompt, whole.task.shots, "99")


def one_task(keys, prompt="Any."):
    task = f'id = "a"\nprompt = "p"\nchecks = [{{ id = "loads" }}]\n{keys}'
    return pack_from_files(
        {"pack.toml": f'name = "a"\nversion = "1"\n[[tasks]]\n{task}', "p": prompt}
    )


@pytest.mark.parametrize("secret", ["4321", "{ pick = [4321, 4322] }"])
@pytest.mark.parametrize("prompt", ["{{1 + 1}}", "{{shown}}"])
def test_the_rules_hide_a_solutions_number_though_the_prompt_shows_no_draw(secret, prompt):
    pack = one_task(f"numbers = {{ answer = {secret}, shown = 2 }}", prompt)
    files = rule_files(pack, ["a"])
    assert "432" not in files["pack.toml"] and are_rules_of(files, pack, ["a"])
    rules = pack_from_files(files)
    assert (rules.pose("a", "9").prompt, rules.pose("a", "9").seed) == (
        "2",
        pack.pose("a", "9").seed,
    )
    assert rule_files(rules, ["a"]) == files


def test_the_rules_keep_what_a_formula_with_a_brace_and_drawn_shots_need():
    numbers = """[tasks.numbers]
    words = "'{' + text(zoom) + '}'"
    zoom = { from = 1, to = 9 }
    window = { pick = [{ width = 100 }, { width = 200 }] }"""
    pack = one_task('shots = "{{window}}"\n' + numbers, "{{words}}")
    whole, part = pack.pose("a", "9"), pack_from_files(rule_files(pack, ["a"])).pose("a", "9")
    assert re.fullmatch(r"\{\d\}", whole.prompt)
    assert (part.prompt, part.task.shots) == (whole.prompt, whole.task.shots)


def test_a_pack_of_one_task_ranks_its_teams_and_warns_of_its_report(write, tmp_path, monkeypatch):
    """Graded twice from the current folder, which by then also holds the report."""
    seeds = commit_seeds(tmp_path / "seeds.json", 2, "own").seeds
    for team, name in itertools.product(("alder", "birch"), (seeds[0], "2")):
        (folder := tmp_path / "entries" / team / "spin").mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.html").write_text("")  # graded without a browser
    monkeypatch.chdir(tmp_path / "entries")
    monkeypatch.setattr("webbrowser.open", bool)
    for _ in range(2):
        options = ("--pack", write(), "--seeds", "../seeds.json", "--report", "--json")
        done = in_process("grade", ".", *options)
        rows = json.loads(done.stdout)["results"]
        assert {(row["submission"], row["task_seed"]) for row in rows} == set(
            itertools.product(("alder", "birch"), seeds)
        )
        assert "its trials show the tasks drawn" in done.stderr


def test_show_and_solve_take_the_task_seed(write):
    posed = load_pack(folder := write()).pose("spin", "7")
    assert in_process("pack", "solve", folder, "--task-seed", 7).stdout == posed.solution
    shown = json.loads(in_process("pack", "show", folder, "--task-seed", 7, "--json").stdout)
    assert [(task["task_seed"], task["prompt"]) for task in shown["tasks"]] == [("7", posed.prompt)]


def test_commit_takes_only_a_pack_with_a_seeded_task(write, tmp_path):
    file = tmp_path / "seeds.json"
    refused = in_process("pack", "commit", "basic", "-o", file)
    assert (refused.returncode, file.exists()) == (2, False)
    assert "no seeded task" in refused.stderr
    assert in_process("pack", "commit", write(), "-o", file).returncode == 0


def test_a_run_asks_on_held_out_seeds_and_an_outsider_can_recheck_it(write, tmp_path):
    pack, file = load_pack(write()), tmp_path / "seeds.json"
    seeds = commit_seeds(file, 2, "own").seeds
    with ChatServer(lambda _: "") as server:  # an empty reply is graded without a browser
        grading = run(write_run(tmp_path, model_lane(server), packs=".", seeds=file.name, trials=2))
    asked = sorted(request.messages[0]["content"] for request in server.requests)
    assert asked == sorted(pack.pose("spin", seed).prompt for seed in seeds)
    assert grading.statistics.tables[0].ranked
    copy = tmp_path / "copy"
    disclose = (
        "disclose",
        grading.snapshot,
        "--only",
        "a",
        "-o",
        copy,
        "--reveal-seeds",
        "--rules",
    )
    assert in_process(*disclose).returncode == 0
    assert "secret" not in (tmp_path / "copy.rules.json").read_text()
    done = in_process("verify", copy, "--recheck")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_round_has_an_instance_for_each_of_its_seeds(write, tmp_path):
    made = create_round(tmp_path / "round", write(), Rules(), instances=3)
    posed = [load_pack(tmp_path).pose("spin", seed) for seed in made.seeds.seeds]
    assert [one.prompt for one in made.tasks["spin"]] == [one.prompt for one in posed]


def test_pack_check_names_a_check_that_has_no_near_miss(write):
    assert checks_without_near_miss(load_pack(write())) == {"spin": ["dims"]}


@pytest.mark.parametrize(
    ("numbers", "prompt", "words"),
    [
        (
            'x = { from = 0, to = 20 }\ny = "1 / x"',
            "{{y}}",
            r"task seed \d+: numbers.y: .* by zero",
        ),
        ("x = { from = 0, to = 20 }", "Any.", "shows none of the drawn numbers"),
    ],
)
def test_pack_check_draws_the_numbers_of_many_seeds(tmp_path, numbers, prompt, words):
    for name, text in one_task(f"[tasks.numbers]\n{numbers}", prompt).files.items():
        (tmp_path / name).write_text(text)
    finding = check_pack(str(tmp_path), "bubblewrap", "llvmpipe", lambda _: None)[-1]
    assert finding.ok is False and re.search(words, finding.actual)
