"""Sealing and verifying: a frozen snapshot is damaged one way at a time."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from tests.support import ROOT, in_process
from worldseal.grader import SnapshotError, open_snapshot, verify
from worldseal.snapshots import Draft, canonical, manifest

REFERENCES = sorted((ROOT / "snapshots" / "reference").glob("format-*/*"))


@pytest.fixture
def copy(tmp_path):
    original = REFERENCES[-1]
    return shutil.copytree(original, tmp_path / original.name, copy_function=shutil.copyfile)


def frames(folder):
    return sorted(folder.glob("entries/0/trials/*/early-?.png"))


def problems(folder, **options):
    return {(one.kind, folder / one.path) for one in verify(folder, **options).problems}


def shell_verifies(folder, snapshot_id):
    """Run the lines that docs/snapshots.md gives to auditors."""
    lines = re.search(r"```sh\n(.*?b3sum.*?)```", (ROOT / "docs/snapshots.md").read_text(), re.S)[1]
    environment = {**os.environ, "SNAPSHOT": str(folder), "ID": snapshot_id}
    done = subprocess.run(["sh", "-c", lines], env=environment, capture_output=True, text=True)
    assert (done.returncode == 0) == ("verified" in done.stdout)
    return done.returncode == 0


def test_every_released_format_opens_and_verifies():
    assert [folder.parent.name for folder in REFERENCES] == [
        f"format-{version}" for version in range(1, manifest.FORMAT + 1)
    ]
    for folder in REFERENCES:
        assert verify(folder, expect=folder.name).ok
        assert shell_verifies(folder, folder.name)
        assert [row.status for row in open_snapshot(folder).results] == ["accepted", "rejected"]


def test_sealed_json_is_canonical(copy):
    files = list(copy.rglob("*.json"))
    assert files
    assert all(file.read_bytes() == canonical(json.loads(file.read_bytes())) for file in files)


def change(folder):
    frame = frames(folder)[0]
    frame.write_bytes(frame.read_bytes() + b"\0")
    return {("changed", frame)}


def remove(folder):
    frame = frames(folder)[0]
    frame.unlink()
    return {("missing", frame)}


def add(folder):
    extra = frames(folder)[0].with_name(".extra")
    extra.touch()
    return {("extra", extra)}


def add_a_list(folder):
    (folder / "notes").mkdir()
    (folder / "notes/a").touch()
    (folder / "notes/B3SUMS").write_bytes(manifest.render({"a": manifest.digest(b"")}))
    return {("extra", folder / name) for name in ("notes", "notes/a", "notes/B3SUMS")}


def swap(folder):
    one, other = frames(folder)
    first, second = one.read_bytes(), other.read_bytes()
    one.write_bytes(second)
    other.write_bytes(first)
    return {("swapped", one), ("swapped", other)}


def link_out(folder):
    frame = frames(folder)[0]
    frame.symlink_to(frame.rename(folder.parent / "outside.png"))
    return {("missing", frame)}


def remove_a_trial(folder):
    trial = frames(folder)[0].parent
    shutil.rmtree(trial)
    return {("missing", trial / "B3SUMS")}


def rehash_a_trial(folder):
    frame = frames(folder)[0]
    old = manifest.digest(frame.read_bytes())
    frame.write_bytes(b"forged")
    listing = frame.with_name("B3SUMS")
    listing.write_text(listing.read_text().replace(old, manifest.digest(b"forged")))
    return {("changed", listing)}


def lead_a_list_out(folder):
    (folder / "board/B3SUMS").write_text(f"{'0' * 64}  ../../outside\n")
    return {("malformed", folder / "board/B3SUMS")}


DAMAGE = [
    change,
    remove,
    add,
    add_a_list,
    swap,
    link_out,
    remove_a_trial,
    rehash_a_trial,
    lead_a_list_out,
]


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_named_and_the_shell_lines_catch_it(damage, copy):
    expected = damage(copy)
    assert problems(copy) == expected
    assert not shell_verifies(copy, copy.name)
    with pytest.raises(SnapshotError):
        open_snapshot(copy)


def test_the_command_names_the_file(copy):
    assert in_process("verify", copy.name[:8], "--store", copy.parent).returncode == 0
    ((_, frame),) = change(copy)
    done = in_process("verify", copy)
    assert (done.returncode, str(frame.relative_to(copy)) in done.stdout) == (1, True)
    assert json.loads(in_process("verify", copy, "--json").stdout)["verified"] is False
    assert in_process("show", copy).returncode == 1
    assert in_process("verify", "ffff0000").returncode == 2


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_any_changed_byte_is_caught(copy, data):
    file = data.draw(
        st.sampled_from(sorted(p.relative_to(copy) for p in copy.rglob("*") if p.is_file()))
    )
    original = (copy / file).read_bytes()
    changed = bytearray(original)
    changed[data.draw(st.integers(0, len(original) - 1))] ^= data.draw(st.integers(1, 255))
    (copy / file).write_bytes(changed)
    try:
        assert copy / file in {path for _, path in problems(copy)}
    finally:
        (copy / file).write_bytes(original)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_any_removed_added_or_renamed_file_is_caught_and_named(copy, data):
    paths = sorted(path.relative_to(copy) for path in [copy, *copy.rglob("*")])
    old = copy / data.draw(st.sampled_from([p for p in paths if (copy / p).is_file()]))
    folder = copy / data.draw(st.sampled_from([p for p in paths if (copy / p).is_dir()]))
    letters = st.characters(codec="utf-8", exclude_characters="/\0")
    new = folder / data.draw(
        st.sampled_from([old.name, "B3SUMS"]) | st.text(letters, min_size=1, max_size=9)
    )
    assume(not new.exists())
    removed, added = data.draw(st.sampled_from([(True, False), (False, True), (True, True)]))
    original = old.read_bytes()
    if removed:
        old.unlink()
    if added:
        new.write_bytes(original)
    try:
        expected = {("missing", old)} if removed else set()
        # With a list gone, nothing can be said of what lies below it.
        unlisted = removed and old.name == "B3SUMS" and new.is_relative_to(old.parent)
        assert problems(copy) == expected | ({("extra", new)} if added and not unlisted else set())
    finally:
        new.unlink(missing_ok=True)
        old.write_bytes(original)


def test_another_id_is_refused(copy):
    assert problems(copy, expect="0" * 64) == {("wrong-id", copy / "B3SUMS")}
    assert not shell_verifies(copy, "0" * 64)
    assert not verify(copy.rename(copy.with_name("0" * 64))).ok


def test_a_withheld_part_is_listed_and_the_rest_verifies(copy):
    shutil.rmtree(copy / "entries/0")
    shutil.rmtree(copy / "operator")
    result = verify(copy)
    assert (result.ok, result.withheld) == (True, ("entries/0", "operator"))
    assert [row.status for row in open_snapshot(copy).results] == ["rejected"]
    assert "verified in part" in in_process("verify", copy).stdout


def test_a_newer_format_is_refused_by_name(tmp_path, monkeypatch):
    with monkeypatch.context() as future, Draft(tmp_path / "store") as draft:
        future.setattr(manifest, "FORMAT", 99)
        folder = draft.seal({}, {}, {})
    (folder / "new-in-format-99").touch()  # which must not be taken for damage
    (problem,) = verify(folder).problems
    assert (problem.kind, "format 99" in problem.detail) == ("unsupported", True)
    with pytest.raises(SnapshotError, match="format 99"):
        open_snapshot(folder)


def test_checking_hashes_imports_nothing_heavy():
    script = "from worldseal.grader.cli import cli; import sys; "
    script += "cli(sys.argv[1:], standalone_mode=False)"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", script, "verify", REFERENCES[0]],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "blake3" in imported
    assert imported.isdisjoint({"numpy", "pydantic", "docker", "rich"})
