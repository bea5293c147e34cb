"""Signatures, made and checked with real keys by the real ssh-keygen."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support import ROOT
from tests.support.forgery import REFERENCE, copy_of, new_key, rehash, run, run_json


@pytest.fixture
def signed(tmp_path):
    snapshot = copy_of(REFERENCE, tmp_path / "store" / REFERENCE.name)
    key, signers = new_key(tmp_path, "operator")
    assert run("sign", snapshot.name[:8], "--store", snapshot.parent, "--key", key).exit_code == 0
    return snapshot, signers


def signers_of(snapshot, signers):
    code, report = run_json("verify", snapshot, "--signers", signers)
    found = [one["signer"] for one in report["signatures"] if one["signer"]]
    assert (code == 0) == report["verified"] == bool(found)
    return found


def shell_accepts(snapshot, signers):
    """Run the line that docs/snapshots.md gives to auditors."""
    manual = (ROOT / "docs/snapshots.md").read_text()
    lines = re.search(r"```sh\n(ssh-keygen -Y verify.*?)```", manual, re.S)[1]
    settings = {"SNAPSHOT": str(snapshot), "SIGNERS": str(signers), "WHO": "operator@example.org"}
    done = subprocess.run(["sh", "-c", lines], env={**os.environ, **settings}, check=False)
    return done.returncode == 0


def test_only_the_allowed_key_counts_here_and_for_ssh_keygen(signed, tmp_path):
    snapshot, signers = signed
    assert signers_of(snapshot, signers) == ["operator@example.org"]
    assert shell_accepts(snapshot, signers)
    (tmp_path / "other").mkdir()
    _, namesake = new_key(tmp_path / "other", "operator")
    assert signers_of(snapshot, namesake) == []
    assert not shell_accepts(snapshot, namesake)


def test_a_signature_does_not_fit_another_snapshot_and_none_is_no_pass(signed, tmp_path):
    snapshot, signers = signed
    forged = copy_of(snapshot, tmp_path / "forged")
    (forged / "board/salt").write_text("another")
    rehash(forged)
    assert signers_of(forged, signers) == []
    shutil.copy(f"{snapshot}.sig", f"{forged}.sig")
    assert "no signature of this snapshot" in run("verify", forged, "--signers", signers).stdout
    assert signers_of(forged, signers) == []
    assert not shell_accepts(forged, signers)


def test_a_signature_made_for_another_purpose_does_not_count(tmp_path):
    snapshot = copy_of(REFERENCE, tmp_path / "copy")
    key, signers = new_key(tmp_path, "operator")
    for namespace, expected in (("git", []), ("worldseal", ["operator@example.org"])):
        command = ["ssh-keygen", "-q", "-Y", "sign", "-n", namespace, "-f", key]
        signature = subprocess.check_output(command, input=(snapshot / "B3SUMS").read_bytes())
        (tmp_path / "copy.sig").write_bytes(signature)
        assert signers_of(snapshot, signers) == expected


def test_a_second_signature_keeps_the_first_and_both_go_with_copies(signed, tmp_path):
    snapshot, signers = signed
    key, second = new_key(tmp_path, "witness", "ecdsa")
    run("sign", snapshot, "--key", key)
    run("sign", snapshot, "--key", tmp_path / "operator")
    signers.write_text(signers.read_text() + second.read_text())
    run("export", snapshot, "--format", "tar", "-o", tmp_path / "one.tar")
    run("disclose", snapshot, "-o", tmp_path / "public")
    for copy in (snapshot, tmp_path / "one.tar", tmp_path / "public"):
        assert signers_of(copy, signers) == ["operator@example.org", "witness@example.org"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_signers_file_saved_on_windows_works(encoding, signed):
    snapshot, signers = signed
    signers.write_text(signers.read_text() + "\n# ours", encoding=encoding, newline="\r\n")
    assert signers_of(snapshot, signers) == ["operator@example.org"]


def test_the_wrong_kind_of_file_is_named(signed, tmp_path):
    snapshot, signers = signed
    done = run("verify", snapshot, "--signers", tmp_path / "operator.pub")
    assert (done.exit_code, "line 1 of the signers file" in done.stderr) == (2, True)
    done = run("sign", snapshot, "--key", signers)
    assert (done.exit_code, "cannot sign with" in done.stderr) == (2, True)
    (snapshot / "extra").touch()
    assert run("sign", snapshot, "--key", tmp_path / "operator").exit_code == 1
