"""One file that holds a snapshot, and archives made to hurt whoever reads them."""

import gzip
import io
import os
import subprocess
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.forgery import REFERENCE, copy_of, run, run_json
from worldseal.grader import open_snapshot, verify
from worldseal.snapshots import Draft, archive

ID = REFERENCE.name


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    file = tmp_path_factory.mktemp("export") / "snapshot.tar"
    assert run("export", REFERENCE, "--format", "tar", "-o", file).exit_code == 0
    return file


def test_an_export_is_the_same_bytes_every_time_and_opens(exported, tmp_path):
    elsewhere = copy_of(REFERENCE, tmp_path / "elsewhere")
    os.utime(elsewhere / "header.json", (1, 1))
    (elsewhere / "board/salt").chmod(0o600)
    run("export", elsewhere, "--format", "tar", "-o", tmp_path / "again.tar")
    assert (tmp_path / "again.tar").read_bytes() == exported.read_bytes()
    assert run("verify", exported, "--expect", ID).exit_code == 0
    assert run("verify", exported, "--expect", "0" * 64).exit_code == 1
    assert open_snapshot(exported).results == open_snapshot(REFERENCE).results


def test_tar_unpacks_an_export_and_packs_one_that_verifies(exported, tmp_path):
    subprocess.run(["tar", "-xf", exported, "-C", tmp_path], check=True)
    assert verify(tmp_path / ID, expect=ID).ok
    for arguments in (["-C", tmp_path, ID], ["--format=pax", "-C", tmp_path / ID, "."]):
        subprocess.run(["tar", "-cf", tmp_path / "own.tar", *arguments], check=True)
        assert verify(tmp_path / "own.tar", expect=ID).problems == ()


def test_the_longest_name_survives(tmp_path):
    with Draft(tmp_path / "store") as draft:
        draft.add_trial(0, {"n" * 128: b"frame"})
        draft.add_entry(0, {})
        folder = draft.seal({}, {}, {})
    run("export", folder, "--format", "tar", "-o", tmp_path / "long.tar")
    assert verify(tmp_path / "long.tar").hashes == verify(folder).hashes


def test_a_long_file_is_hashed_to_its_last_byte(tmp_path):
    with Draft(tmp_path / "store") as draft:
        folder = draft.seal({}, {"long": bytes(65 << 20) + b"end"}, {})
    assert verify(folder).ok
    (folder / "board/long").chmod(0o600)
    with (folder / "board/long").open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"!")
    assert [(one.kind, one.path) for one in verify(folder).problems] == [("changed", "board/long")]


def test_an_export_replaces_no_file_and_spoils_no_snapshot(exported, tmp_path):
    mine = tmp_path / "notes.txt"
    mine.write_text("mine")
    copy = copy_of(REFERENCE, tmp_path / "copy")
    for target, code in ((mine, 2), (copy / "board/x.tar", 2), (tmp_path, 2), (exported, 0)):
        assert run("export", copy, "--format", "tar", "-o", target).exit_code == code
    assert (mine.read_text(), verify(copy).ok) == ("mine", True)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", "copy"}


def member(name, kind=tarfile.REGTYPE, **fields):
    info = tarfile.TarInfo(name)
    info.type = kind
    for field, value in fields.items():
        setattr(info, field, value)
    return info


SPARSE = {"GNU.sparse.map": "0,0", "GNU.sparse.size": str(1 << 50)}
HOSTILE = {
    "climbs": (member(f"{ID}/../../outside"), "extra", "outside"),
    "absolute": (member("/outside"), "extra", "outside"),
    "link": (member(f"{ID}/out", tarfile.SYMTYPE, linkname="../.."), "extra", "out"),
    "hard-link": (member(f"{ID}/out", tarfile.LNKTYPE, linkname="../outside"), "extra", "out"),
    "device": (member(f"{ID}/zero", tarfile.CHRTYPE), "extra", "zero"),
    "twice": (member(f"./{ID}/header.json"), "malformed", "header.json twice"),
    "petabyte": (member(f"{ID}/large", pax_headers=SPARSE), "malformed", "sparse"),
    "long-header": (member("x", pax_headers={"comment": "x" * 9999}), "malformed", "longer than"),
}


@pytest.mark.parametrize(("extra", "kind", "named"), HOSTILE.values(), ids=HOSTILE)
def test_a_hostile_member_is_named_and_nothing_is_written(
    extra, kind, named, exported, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "hostile.tar").write_bytes(exported.read_bytes())
    with tarfile.open(file, "a") as opened:
        opened.addfile(extra, io.BytesIO())
    code, report = run_json("verify", file)
    assert (code, {problem["kind"] for problem in report["problems"]}) == (1, {kind})
    assert named in str(report["problems"])
    assert list(tmp_path.iterdir()) == [file]


def test_what_is_no_plain_tar_or_is_too_long_is_refused(exported, tmp_path, monkeypatch):
    data = exported.read_bytes()
    with tarfile.open(exported) as opened:
        last_part = opened.getmember(f"{ID}/operator/B3SUMS").offset
    cases = [
        (gzip.compress(data), "gzip"),
        (b"", "empty"),
        (b"<html>" * 200, "not an archive"),
        (data[:last_part], "cut short"),  # else the part would pass for withheld
        (data[: last_part + 600], "end of data"),
        (data + b"more", "damaged"),
    ]
    for content, cause in cases:
        (tmp_path / "bad.tar").write_bytes(content)
        (problem,) = verify(tmp_path / "bad.tar").problems
        assert cause in problem.detail
    monkeypatch.setattr(archive, "MAX_MEMBERS", 10)
    assert "more than 10 members" in verify(exported).problems[0].detail


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(data=st.data())
def test_any_changed_byte_of_a_name_a_size_or_a_file_is_caught(exported, data):
    with tarfile.open(exported) as opened:
        one = data.draw(st.sampled_from(opened.getmembers()))
    inside = st.integers(one.offset_data, one.offset_data + one.size - 1)
    place = data.draw(st.integers(one.offset, one.offset + 147) | inside)
    changed = bytearray(exported.read_bytes())
    changed[place] ^= data.draw(st.integers(1, 255))
    exported.with_name("changed.tar").write_bytes(changed)
    named = {problem.path for problem in verify(exported.with_name("changed.tar")).problems}
    assert ("changed.tar" if place < one.offset_data else one.name.partition("/")[2]) in named
