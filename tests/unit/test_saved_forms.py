"""Files as people save them: each gives the clean file's result, or a message with the cause."""

import os
import shutil
import unicodedata

import pytest

from tests.support import ROOT, canvas_page, in_process, results, worldseal
from worldseal.grader import UsageError, submissions
from worldseal.grader.judges.inputs import stated_rubric
from worldseal.grader.judges.panel import DisplaySettings, read_panel
from worldseal.grader.runs.config import read_run
from worldseal.grader.runs.plan import make_plan
from worldseal.packs import PackError, load_pack, new_pack, pack_from_files
from worldseal.sandbox import json_document
from worldseal.sandbox.scenespec.validation import read_spec


def nfd(text):
    return unicodedata.normalize("NFD", text)


FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "two-boms": lambda text: f"\ufeff{text}".encode("utf-8-sig"),
    "notepad-unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-16-no-bom": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no-last-line-end": lambda text: text.rstrip().encode(),
    "nfd": lambda text: nfd(text).encode(),
}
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
def own(tmp_path):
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


def test_a_pack_has_one_digest_in_every_encoding(own):
    edit(own / "pack.toml", "A ball", "Une bille dorée")
    clean = load_pack(own)
    for form in FORMS.keys() - {"nfd", "no-last-line-end"}:
        for name, text in clean.files.items():
            (own / name).write_bytes(FORMS[form](text))
        assert load_pack(own).digest == clean.digest, form


def test_a_byte_order_mark_outweighs_a_stray_byte():
    assert json_document.parse(b'\xef\xbb\xbf["\xc3\xa9", "\xe9"]') == ["é", "\ufffd"]


@pytest.mark.parametrize(
    "on_disk",
    ["textes/énoncé.md", "Textes/ÉNONCÉ.MD", nfd("textes/énoncé.md"), "textes/\udce9nonc\udce9.md"],
)
def test_a_pack_finds_its_files_as_windows_and_macos_do(own, on_disk):
    edit(own / "pack.toml", '"prompt.md"', r"'textes\énoncé.md'")
    (own / on_disk).parent.mkdir()
    prompt = (own / "prompt.md").rename(own / on_disk).read_text()
    manifest = (own / "pack.toml").rename(own / "Pack.TOML")
    for pack in (load_pack(own), load_pack(manifest), pack_from_files(load_pack(own).files)):
        assert pack.pose("sunset").prompt == prompt


def test_the_exact_name_wins_and_two_near_ones_are_refused(own):
    (own / "PROMPT.md").write_text("another")
    assert load_pack(own).pose("sunset").prompt != "another"
    (own / "prompt.md").rename(own / "Prompt.md")
    with pytest.raises(PackError, match=r"could be PROMPT\.md or Prompt\.md"):
        load_pack(own)


@pytest.mark.parametrize("name", [r"..\SECRET.md", "LINK.md"])
def test_a_near_name_does_not_lead_out_of_a_pack(own, name):
    (secret := own.parent / "secret.md").write_text("private")
    (own / "link.md").symlink_to(secret)
    edit(own / "pack.toml", '"prompt.md"', f"'{name}'")
    with pytest.raises(PackError, match="outside the pack"):
        load_pack(own)


def test_no_task_of_a_suite_is_lost_to_its_name(tmp_path):
    shutil.copytree(ROOT / "packs/plans/scenes", tmp_path / "Scenes")
    (tmp_path / "Tasks/.ipynb_checkpoints").mkdir(parents=True)
    names = {
        "iron-cart": "A.JSON",
        "no-canoe": "\udce9.json",
        "which-boat": ".ipynb_checkpoints/b.json",
    }
    for task, name in names.items():
        shutil.copy(ROOT / f"packs/plans/tasks/{task}.json", tmp_path / "Tasks" / name)
    pack = load_pack(tmp_path)
    assert list(pack.plans) == list(pack_from_files(pack.files).plans) == ["iron-cart", "no-canoe"]
    assert "tasks/é.json" in pack.files


def test_a_run_and_a_panel_find_their_files_likewise(own):
    home = own.parent
    (folder := home / nfd("Entrées") / "by hand").mkdir(parents=True)
    (folder / "A.HTM").write_text("<canvas>")
    (file := home / "run.toml").write_text(
        f"packs = '{nfd(own.name).upper()}'\n[[lanes]]\nname = 'a'\nfolder = '.\\entrées\\By Hand'"
    )
    assert [one.given for one in make_plan(read_run(file), home).trials[0]] == [folder / "A.HTM"]
    assert stated_rubric(DisplaySettings(rubric=r"entrées\by hand\a.htm"), home).text == "<canvas>"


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
    found, problems = submissions.find([tmp_path])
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
    (file := tmp_path / "entrées/lamp-post/é.json").parent.mkdir(parents=True)
    file.write_text(load_pack("plans:core").pose("lamp-post").solution)
    (tmp_path / "é.toml").write_text(RUN.replace("built_in = true", 'folder = "entrées"'))
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = worldseal("run", tmp_path / "é.toml", "--json", env=os.environ | plain)
    assert results(done)["Zoë"]["status"] == "accepted"


@pytest.mark.sweep
@pytest.mark.parametrize("form", FORMS)
def test_a_page_is_accepted_in_every_form(form, grade_page):
    script = '// one line\nconst café = "é"; if (café.normalize() === "\\u00e9") animate()'
    tag = "" if form == "windows-1252" else '<meta charset="utf-8">'
    assert grade_page(FORMS[form](canvas_page(script, tag))).status == "accepted"
