"""A party's archive can be rechecked by an outsider, and a report suggests only what succeeds."""

import html
import io
import re
import shutil
import tarfile

import pytest

from tests.support.audits import rechecked, small_pack
from tests.support.forgery import REFERENCE, assert_described, copy_of, edit, rehash, run, run_json
from worldseal.grader import grade, verify
from worldseal.grader.report.replies import seal_reply
from worldseal.packs import BUILT_IN, load_pack
from worldseal.packs.loader import pack_from_files
from worldseal.packs.rules import rule_files
from worldseal.snapshots import digest

pytestmark = pytest.mark.xdist_group("audit-plans")


def archive_of(snapshot, folder, *options, export=()):
    """A disclosure's archive, with nothing left beside it."""
    work, archive = folder / "work", folder / "party.tar"
    done = run("disclose", snapshot, "-o", work / "copy", "--reveal-seeds", *options)
    assert done.exit_code == 0
    assert run("export", work / "copy", "--format", "tar", "-o", archive, *export).exit_code == 0
    shutil.rmtree(work)
    return archive


def rewritten(archive, change):
    """The archive with `change(name, data)` as each member's name and data."""
    with tarfile.open(archive) as old, tarfile.open(f"{archive}.new", "w") as new:
        for member in old:
            member.name, data = change(member.name, old.extractfile(member).read())
            member.size, member.pax_headers = len(data), {}
            new.addfile(member, io.BytesIO(data))
    return f"{archive}.new"


def checks_of(instance):
    return [(use.model_dump(), use.check.model_dump()) for use in instance.task.checks]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_packs_rules_pose_its_tasks_and_hold_no_solution_file_or_near_miss(name):
    pack = load_pack(name)
    ids = [task.id for task in pack.manifest.tasks]
    rules = pack_from_files(files := rule_files(pack, ids))
    assert rules.manifest.limits == pack.manifest.limits
    assert rule_files(rules, ids) == files
    assert [task.id for task in pack_from_files(rule_files(pack, ids[-1:])).manifest.tasks] == ids[
        -1:
    ]
    for task in pack.manifest.tasks[:3]:
        whole, part = pack.pose(task.id, "2"), rules.pose(task.id, "2")
        assert (part.messages, part.task.shots) == (whole.messages, whole.task.shots)
        assert (checks_of(part), part.task.rubric) == (checks_of(whole), whole.task.rubric)
    assert not {"solution.html", "judges.toml"} & files.keys()
    assert not re.search('near_misses|"alternative"', "".join(files.values()))


def test_an_outsider_rechecks_and_replays_a_partys_archive(honest, home, tmp_path):
    bare = archive_of(honest["run"], tmp_path / "bare", "--only", "bravo")
    assert run("verify", bare, "--recheck").exit_code == 2
    archive = archive_of(honest["run"], tmp_path, "--only", "bravo", "--rules")
    assert not re.search(b"alpha|built_in|near_misses", archive.read_bytes())
    code, found = run_json("verify", archive, "--expect", honest["run"].name, "--replay")
    assert (code, found["recheck"]["trials"], found["replay"]["result"]) == (0, 4, "identical")
    assert "only the whole pack can show" in found["recheck"]["notes"][0]
    assert rechecked(archive, home / "pack").notes == []
    assert "rules" in assert_described(honest["run"])

    def loosen(name, data):
        return name, data + b" " * name.endswith(".rules.json")

    (problem,) = verify(rewritten(archive, loosen)).problems
    assert (problem.kind, problem.path.endswith(".rules.json")) == ("changed", True)


def test_the_rules_of_one_split_give_away_no_other(tmp_path):
    with (small_pack(pack := tmp_path / "pack") / "pack.toml").open("a") as file:
        file.write('[splits]\nopen = "tasks/stairs.json"\nhidden = "tasks/birdbath.json"\n')
    (answer := tmp_path / "alpha.json").write_text(load_pack(pack).pose("stairs").solution)
    graded = grade(answer, pack=f"{pack}:open", jobs=1, store=tmp_path / "store")
    archive = archive_of(graded.path, tmp_path, "--only", "alpha", "--board", "--rules")
    assert b"birdbath" not in archive.read_bytes()
    for copy, own in ((graded.path, None), (archive, None), (archive, pack)):
        assert rechecked(copy, own).result == "confirmed"


def test_rules_beside_a_copy_must_be_those_that_its_header_names(honest, tmp_path):
    run("disclose", honest["seal"], "--only", "alpha", "--rules", "-o", copy := tmp_path / "copy")
    assert rechecked(copy).result == "confirmed"
    edit(tmp_path / "copy.rules.json", lambda rules: rules["packs"][0].update(version="2"))
    assert "not those that the header names" in rechecked(copy).mismatches[0].recomputed
    done = run("disclose", REFERENCE, "--rules", "-o", tmp_path / "old")
    assert (done.exit_code, "sealed without its rules" in done.stderr) == (2, True)


def test_rules_that_are_not_the_packs_are_caught_with_the_pack(honest, home, tmp_path):
    def loosen(rules):
        rules["packs"][0]["files"]["pack.toml"] += "[limits]\nmemory_mb = 1000\n"

    copy = copy_of(honest["seal"], tmp_path / "copy")
    edit(file := copy / "operator/rules.json", loosen)
    edit(copy / "header.json", lambda header: header.update(rules=digest(file.read_bytes())))
    rehash(copy)
    party = archive_of(copy, tmp_path, "--only", "alpha", "--rules")
    for found in (rechecked(copy), rechecked(party, home / "pack")):
        assert [mismatch.what for mismatch in found.mismatches] == ["the rules of small"]


def test_an_archive_carries_the_replies_that_stand(honest, tmp_path):
    store, snapshot = tmp_path / "store", honest["seal"]
    for name, words in (("alpha", "Declined words."), ("bravo", "Words of another party.")):
        seal_reply(snapshot, name, statement=words, author="Its makers", store=store)
    seal_reply(snapshot, "alpha", decline=True, store=store)
    kept = seal_reply(snapshot, "alpha", statement="Standing words.", author="Us", store=store)
    stray = seal_reply(honest["run"], "alpha", note="About a run.", store=store)
    archive = archive_of(
        snapshot, tmp_path, "--only", "alpha", export=("--replies", "--store", store)
    )
    assert not re.search(b"Declined words|another party", archive.read_bytes())
    assert run_json("verify", archive)[1]["replies"] == [kept.snapshot]
    with tarfile.open(archive) as opened:
        opened.extractall(tmp_path / "unpacked")
    for copy in (archive, tmp_path / "unpacked" / snapshot.name):
        assert run_json("report", copy, "-o", tmp_path / "site")[1]["replies"] == [kept.snapshot]

    def reword(name, data):
        return name, data.replace(b"Standing", b"Reworded")

    def swap(name, data):
        if kept.snapshot in name:
            data = (store / stray.snapshot / name.split("/", 2)[2]).read_bytes()
        return name.replace(kept.snapshot, stray.snapshot), data

    for change, kind in ((reword, "changed"), (swap, "extra")):
        assert [problem.kind for problem in verify(rewritten(archive, change)).problems] == [kind]


@pytest.mark.parametrize(
    ("options", "depths"),
    [
        (("--board",), set()),
        (("--only", "bravo"), set()),
        (("--only", "bravo", "--board", "--rules"), {"--recheck", "--replay"}),
    ],
)
def test_every_command_in_a_report_succeeds_on_its_copy(options, depths, honest, tmp_path):
    archive = archive_of(honest["seal"], tmp_path, *options)
    assert run("report", archive, "-o", tmp_path / "site").exit_code == 0
    pages = "".join(page.read_text() for page in tmp_path.glob("site/**/*.html"))
    commands = set(re.findall("<code>worldseal (.*?)</code>", html.unescape(pages)))
    assert commands
    assert set(re.findall("--re[a-z]+", " ".join(commands))) == depths
    for command in commands:
        words = [archive if word == honest["seal"].name else word for word in command.split()]
        assert run(*words).exit_code == 0, command
