"""Files as people save them: each gives the clean file's result, or a message with the cause."""

import os
import shutil

import pytest

from tests.support import ROOT, in_process, results, worldseal
from tests.support.saved_forms import FORMS, nfd
from worldseal.grader import UsageError, submissions
from worldseal.grader.judges.inputs import stated_rubric
from worldseal.grader.judges.panel import DisplaySettings, read_panel
from worldseal.grader.kinds.page import KIND as PAGE_KIND
from worldseal.grader.runs.config import read_run
from worldseal.grader.runs.plan import make_plan
from worldseal.packs import PackError, load_pack, new_pack, pack_from_files
from worldseal.sandbox import json_document
from worldseal.sandbox.flaws import Invalid
from worldseal.sandbox.scenespec.validation import read_spec

RUN = 'packs = "plans:core"\n[[lanes]]\nname = "Zoë"\nbuilt_in = true\n'
PANEL = "judges:\n  - name: Zoë\n    model: openai:m\nwitnesses:\n  source: Zoë\n"
READERS = {
    "spec": ((ROOT / "examples/carousel.json").read_text(), lambda f: read_spec(f.read_bytes())),
    "plan": (
        '{\n"target": "café",\n"é": 1\n}\n',
        lambda file: json_document.parse(file.read_bytes()),
    ),
    "run": (RUN, read_run),
    "panel": (PANEL, read_panel),
}


@pytest.fixture
def pack_folder(tmp_path):
    new_pack(folder := tmp_path / "mon paquet é")
    return folder


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


@pytest.mark.parametrize("kind", READERS)
def test_every_form_reads_as_the_clean_file(kind, tmp_path):
    text, read = READERS[kind]
    (file := tmp_path / "é 1.TXT").write_text(text)
    clean = read(file)
    for form, save in FORMS.items():
        file.write_bytes(save(text))
        assert read(file) == clean, form


def test_a_pack_has_one_digest_in_every_encoding(pack_folder):
    edit(pack_folder / "pack.toml", "A ball", "Une bille dorée")
    clean = load_pack(pack_folder)
    for form in FORMS.keys() - {"nfd", "no-last-line-end"}:
        for name, text in clean.files.items():
            (pack_folder / name).write_bytes(FORMS[form](text))
        assert load_pack(pack_folder).digest == clean.digest, form


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_stray_byte_spoils_only_itself(mark):
    assert json_document.parse(mark + b'["\xc3\xa9", "\xe9"]') == ["é", "\ufffd"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("kind", READERS)
def test_utf_16_with_no_mark_is_refused_by_name(kind, encoding, tmp_path):
    text, read = READERS[kind]
    (file := tmp_path / "file").write_text(text, encoding)
    with pytest.raises((UsageError, Invalid), match="UTF-16 with no byte-order mark"):
        read(file)


@pytest.mark.parametrize(
    ("written", "cause"), [("PROMPT.md", "letter case"), (r".\prompt.md", "not a backslash")]
)
def test_a_path_that_only_windows_or_macos_finds_is_explained(pack_folder, written, cause):
    edit(pack_folder / "pack.toml", '"prompt.md"', f"'{written}'")
    with pytest.raises(PackError, match=cause):
        load_pack(pack_folder)
    with pytest.raises(UsageError, match=cause):
        stated_rubric(DisplaySettings(rubric=written), pack_folder)
    (file := pack_folder / "run.toml").write_text(
        RUN.replace("built_in = true", f"folder = '{written}'")
    )
    with pytest.raises(UsageError, match=cause):
        make_plan(read_run(file), pack_folder)


@pytest.mark.parametrize("name", ["../secret.md", "link.md"])
def test_a_name_does_not_lead_out_of_a_pack(pack_folder, name):
    (secret := pack_folder.parent / "secret.md").write_text("private")
    (pack_folder / "link.md").symlink_to(secret)
    edit(pack_folder / "pack.toml", '"prompt.md"', f"'{name}'")
    with pytest.raises(PackError, match="outside the pack"):
        load_pack(pack_folder)


def test_no_task_of_a_suite_is_lost_to_its_name(tmp_path):
    shutil.copytree(ROOT / "packs/plans/scenes", tmp_path / "scenes")
    (tasks := tmp_path / "tasks").joinpath(".ipynb_checkpoints").mkdir(parents=True)
    names = {
        "iron-cart": "A.JSON",
        "no-canoe": nfd("é.json"),
        "which-boat": ".ipynb_checkpoints/b.json",
    }
    for task, name in names.items():
        shutil.copy(ROOT / f"packs/plans/tasks/{task}.json", tasks / name)
    pack = load_pack(tmp_path)
    assert list(pack.plans) == list(pack_from_files(pack.files).plans) == ["iron-cart", "no-canoe"]
    (tasks / "A.JSON").rename(tasks / "\udce9.json")
    with pytest.raises(PackError, match="not valid UTF-8 text; rename it"):
        load_pack(tmp_path)


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_run, RUN.replace('"Zoë"', "\u201csk-secret\u201d"), "line 3.*curly quotes"),
        (read_run, RUN.replace("name = ", "name =\u00a0"), "line 3.*no-break"),
        (read_run, RUN + r'folder = "C:\Users\me"', "line 5.*backslash"),
        (read_run, f"```toml\n{RUN}```", "line 1.*code fence"),
        (read_run, r"{\rtf1\ansi " + RUN, "rich text"),
        (read_panel, "PK\3\4\24\0\6\0\10\0", "binary data"),
        (read_panel, PANEL.replace("  ", "\t"), "line 2: found a tab"),
        (read_panel, PANEL.replace("name: ", "name:\u00a0"), "no-break"),
        (read_panel, PANEL + "seed: !!bool sk-secret", "a tag is wrong"),
    ],
)
def test_what_an_editor_did_is_named(read, text, cause, tmp_path):
    (file := tmp_path / "file").write_text(text)
    with pytest.raises(UsageError, match=cause) as raised:
        read(file)
    assert "sk-secret" not in str(raised.value)


def test_a_suite_that_gives_a_key_twice_is_refused(tmp_path):
    (tmp_path / "scenes").mkdir()
    (file := tmp_path / "s.YML").write_text("suite_id: s\ntask_paths: [a]\ntask_paths: [b]")
    with pytest.raises(PackError, match="line 3: task_paths is given twice"):
        load_pack(file)


def test_submissions_are_named_alike_on_every_system(tmp_path):
    for name in (nfd("Zoë 1/World.HTML"), "b (2)/cube.Htm", "__MACOSX/b (2)/._cube.Htm"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("<canvas>")
    found, problems = submissions.find([tmp_path], PAGE_KIND)
    assert ([one.name for one in found], problems) == (["Zoë 1", "b (2)/cube"], [])


def test_a_plan_is_graded_alike_in_every_form(tmp_path):
    solution = load_pack("plans:core").pose("lamp-post").solution
    for form, save in FORMS.items():
        (tmp_path / f"{form} é.JSON").write_bytes(save(solution))
    done = in_process("grade", tmp_path, "--pack", "plans:core", "--task", "lamp-post", "--json")
    assert [row["status"] for row in results(done).values()] == ["accepted"] * len(FORMS)


def test_a_table_spells_out_what_the_terminal_cannot_show(tmp_path):
    (file := tmp_path / "Zoë.json").write_text(load_pack("plans:core").pose("lamp-post").solution)
    options = ("--pack", "plans:core", "--task", "lamp-post")
    done = worldseal("grade", file, *options, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and "Zo\\xeb" in done.stdout, done.stderr


@pytest.mark.sweep
def test_a_run_under_an_ascii_locale(tmp_path):
    (file := tmp_path / "entries/lamp-post/é.json").parent.mkdir(parents=True)
    file.write_text(load_pack("plans:core").pose("lamp-post").solution)
    (tmp_path / "é.toml").write_text(RUN.replace("built_in = true", 'folder = "entries"'))
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = worldseal("run", tmp_path / "é.toml", "--json", env=os.environ | plain)
    assert results(done)["Zoë"]["status"] == "accepted"
