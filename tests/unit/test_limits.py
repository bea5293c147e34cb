"""Input at a limit is taken, and past it refused by name. benchmarks/limits.py has the costs."""

import pytest

from worldseal.checks.plans import edit
from worldseal.checks.plans.response import Action
from worldseal.checks.plans.scene import Unworkable
from worldseal.grader import UsageError
from worldseal.grader.judges.panel import read_panel
from worldseal.grader.lanes.keys import Keys
from worldseal.grader.report.replies import read_statement
from worldseal.grader.runs.config import read_run
from worldseal.grader.seeds import read_seeds
from worldseal.packs import PackError, load_pack, notation, pack_from_files, sources
from worldseal.packs.notation import parse_toml, parse_yaml
from worldseal.sandbox.files import Unreadable

MB = 1 << 20
PACK = 'name = "p"\nversion = "1"\n'
TASK = '[[tasks]]\nid = "t"\nprompt = "a"\nsolution = "a"\nchecks = [{ id = "loads" }]\n'


@pytest.mark.parametrize(
    ("read", "text", "size", "limit"),
    [
        (read_run, 'packs = "p"\n[[lanes]]\nname = "a"\nbuilt_in = true', MB, "1 MB"),
        (read_seeds, f'{{"salt": "{"0" * 64}", "seeds": ["1"]}}', MB, "1 MB"),
        (lambda file: Keys(file, environment={}).get("A"), "A=key\n#", MB, "1 MB"),
        (read_statement, "Yes.", 64 << 10, "64 KB"),
    ],
)
def test_a_file_is_never_cut_off_in_silence(read, text, size, limit, tmp_path):
    (file := tmp_path / "file").write_text(text.ljust(size))
    assert read(file)
    file.write_text(text.ljust(size + 1))
    with pytest.raises(UsageError, match=f"limit of {limit}"):
        read(file)


@pytest.mark.parametrize(
    ("parse", "text", "at", "words"),
    [
        (parse_toml, lambda n: " . ".join(["'a'"] * n) + " = 1", 32, "32 levels"),
        (parse_toml, lambda n: f"[{'.'.join('a' * (n - 1))}]", 32, "32 levels"),
        (parse_toml, lambda n: f"a = {'[' * (n - 1)}{']' * (n - 1)}", 32, "32 levels"),
        (parse_toml, lambda n: f"a = {'9' * n}", 100, "100 digits"),
        (parse_toml, lambda n: f"a = 0x{'f' * n}", 83, "100 digits"),
        (parse_yaml, lambda n: "[" * n + "]" * n, 32, "32 levels"),
        (parse_yaml, lambda n: "- " * n + "a", 32, "32 levels"),
        (parse_yaml, lambda n: "1" + ":1" * n, 49, "100 digits"),
    ],
)
def test_depth_and_digits(parse, text, at, words):
    assert parse(text(at), "f")
    for past in (at + 1, 20_000):
        with pytest.raises(Unreadable, match=words):
            parse(text(past), "f")


def test_what_is_in_a_string_or_a_comment_is_not_counted():
    dots = "a." * 99
    text = f'a = "\\"{dots}" # {dots}\nb = """"{dots}\n""""\nc = \'\'\'\n\'{dots}\'\'\'\nd = \'{dots}\''
    assert list(parse_toml(text, "f")) == ["a", "b", "c", "d"]


def test_the_number_of_values(monkeypatch):
    monkeypatch.setattr(notation, "MAX_VALUES", 50)
    for parse, text in ((parse_toml, "a = [{}]"), (parse_yaml, "a: [{}]")):
        assert parse(text.format("1," * 47), "f")
        with pytest.raises(Unreadable, match="limit of 50 keys and values"):
            parse(text.format("1," * 49), "f")


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(28)),
        "a0: &a0 {x: 1}\n"
        + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)),
        "&a [*a]",
        f"a: &a {'x' * 20_000}\nb: [{'*a,' * 600}]",
    ],
    ids=["lists", "merges", "itself", "text"],
)
def test_an_alias_counts_as_all_that_it_stands_for(text):
    with pytest.raises(Unreadable, match="100000 keys and values, with its aliases"):
        parse_yaml(text, "f")


def test_judges_may_share_settings_through_an_alias(tmp_path):
    (file := tmp_path / "p").write_text("- &one {name: a, model: 'x:y'}\n- {<<: *one, name: b}")
    assert [(judge.name, judge.model) for judge in read_panel(file).judges] == [
        ("a", "x:y"),
        ("b", "x:y"),
    ]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (
            TASK + f'near_misses = [{{name = "m", fails = "loads", edits = {[["a", "aa"]] * 60}}}]',
            "4 MB",
        ),
        (f"every_task.splits = {['a'] * 2000}\ntasks = [{'{},' * 600}]", "limit of 1000000"),
        (f"tasks = [{'{},' * 100}]", r"; and 280 more$"),
        (TASK + "tier = " + "9" * 5000, "100 digits"),
    ],
    ids=["near-miss", "shared", "errors", "number"],
)
def test_a_small_sealed_pack_cannot_unfold(manifest, words):
    with pytest.raises(PackError, match=words):
        pack_from_files({"pack.toml": PACK + manifest, "a": "a"})


def test_a_pack_as_a_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "MAX_PACK_BYTES", MB)
    (tmp_path / "pack.toml").write_text(PACK + TASK)
    (tmp_path / "a").write_text("a" * MB)
    with pytest.raises(PackError, match="pack is larger than the limit of 1 MB"):
        load_pack(tmp_path)


def test_a_name_that_each_new_object_would_hold():
    scene = load_pack("plans").pose("crate-grid").scorer.scene

    def add(length):
        spec = {"category": "a" * length}
        return edit.apply(scene, [Action(action_type="add_object", confidence=1, object_spec=spec)])

    assert len(add(1000)) == len(scene.objects) + 1
    with pytest.raises(Unworkable, match="at most 1000 characters"):
        add(1001)
