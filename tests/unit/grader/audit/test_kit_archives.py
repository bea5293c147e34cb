"""A replay kit is untrusted: each kind of bad archive is refused by name, and nothing escapes."""

import gzip
import io
import json
import os
import tarfile
import tempfile

import pytest

from tests.support import in_process
from tests.support.forgery import REFERENCE
from tests.support.invariants import tar_of
from tests.support.kits import kit_of, named_by_hash, with_index
from worldseal.grader.audit.kit import archive
from worldseal.grader.audit.kit.index import BROWSER
from worldseal.sandbox.evidence import Environment

INDEX = {
    "snapshot": REFERENCE.name,
    "verifier": "worldseal",
    "environment": dict.fromkeys(Environment.model_fields, "any"),
    "packages": [{"name": "libc6", "version": "2.36-9", "architecture": "amd64"}],
    "answers": [],
    "dependencies": {},
}
FILES = {BROWSER: b"a browser"}
GOOD = with_index(FILES, INDEX)


def with_file(name):
    return tar_of(with_index({**FILES, name: b"x"}, INDEX))


def with_link(kind):
    with tarfile.open(fileobj=(stream := io.BytesIO(tar_of(GOOD))), mode="a") as kit:
        link = tarfile.TarInfo("root/usr/out")
        link.type, link.linkname = kind, "../../.."
        kit.addfile(link)
    return stream.getvalue()


BAD = {
    "leads-up": (with_file("root/usr/../../../escaped"), "may not hold a file at this path"),
    "absolute": (with_file("/escaped"), "may not hold a file at this path"),
    "under-a-mount": (with_file("root/proc/self"), "may not hold a file at this path"),
    "link": (with_link(tarfile.SYMTYPE), "root/usr/out is not a plain file"),
    "hard-link": (with_link(tarfile.LNKTYPE), "root/usr/out is not a plain file"),
    "file-as-folder": (with_file(f"{BROWSER}/x"), "both a file and a folder"),
    "unlisted": (tar_of({**GOOD, "root/usr/x": b""}), "root/usr/x is not listed"),
    "not-as-listed": (tar_of({**GOOD, BROWSER: b"another"}), "does not have the hash that it"),
    "no-browser": (tar_of(with_index({}, INDEX)), "chromium-headless-shell is missing"),
    "no-index": (tar_of(FILES), "it has no kit.json"),
    "newer": (tar_of(with_index(FILES, {**INDEX, "format": 2})), "in kit.json, format"),
    "compressed": (gzip.compress(tar_of(GOOD)), "compressed with gzip"),
    "cut-short": (tar_of(GOOD)[:1500], "cut short"),
    "empty": (b"", "not an archive"),
}


def replay_with(kit, *options):
    return in_process("verify", REFERENCE, "--replay", "--kit", kit, *options)


def test_a_good_kit_lists_its_packages_and_what_is_in_none(tmp_path):
    kit = kit_of(FILES, INDEX, tmp_path)
    shown = in_process("kit", "show", kit)
    assert shown.returncode == 0, shown.stderr
    assert "libc6 2.36-9" in shown.stdout and f"other     {BROWSER}" in shown.stdout
    assert json.loads(in_process("kit", "show", kit, "--json").stdout)["kit"] == kit.name[:64]


@pytest.mark.parametrize("case", BAD)
def test_a_bad_kit_is_refused(case, tmp_path):
    data, why = BAD[case]
    done = in_process("kit", "show", named_by_hash(data, tmp_path))
    assert done.returncode == 2 and why in done.stderr, done.stderr


def test_a_kit_is_held_to_its_name_and_its_size(tmp_path):
    kit = kit_of(FILES, INDEX, tmp_path)
    kit.write_bytes(tar_of(with_index({BROWSER: b"another"}, INDEX)))
    assert "not the one in its name" in in_process("kit", "show", kit).stderr
    os.truncate(kit, archive.MAX_BYTES + 1)
    assert "larger than the limit of 4 GB" in in_process("kit", "show", kit).stderr
    assert "published name" in in_process("kit", "show", kit.rename(tmp_path / "kit.tar")).stderr


def test_a_replay_refuses_a_changed_file_and_leaves_nothing_behind(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    done = replay_with(named_by_hash(BAD["not-as-listed"][0], tmp_path))
    assert done.returncode == 2 and BAD["not-as-listed"][1] in done.stderr
    assert not list(scratch.iterdir())


def test_a_kit_needs_a_sandbox_a_replay_and_its_own_snapshot(tmp_path):
    kit = kit_of(FILES, {**INDEX, "snapshot": "0" * 64}, tmp_path)
    for done, why in (
        (replay_with(kit, "--sandbox", "none"), "run only in a sandbox"),
        (in_process("verify", REFERENCE, "--kit", kit), "--kit goes with --replay"),
        (replay_with(kit), "the kit is for the snapshot 0000"),
    ):
        assert done.returncode == 2 and why in done.stderr, done.stderr
