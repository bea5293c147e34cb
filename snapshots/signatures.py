"""Detached SSH signatures of a snapshot's root list, made and checked by `ssh-keygen`.

The first signature of `<path>` is `<path>.sig`, and further ones are `<path>.2.sig` and so on.
"""

import itertools
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from worldseal.snapshots import manifest
from worldseal.snapshots.destination import writing
from worldseal.snapshots.errors import Refused, StoreError
from worldseal.snapshots.snapshot import Snapshot

NAMESPACE = "worldseal"
_MAX_SIGNATURES = 100
_MAX_SIGNATURE_BYTES = 64 << 10
_KEY = re.compile(r"(?:sk-)?(?:ssh|ecdsa)-\S+\s+AAAA\S+")


@dataclass(frozen=True)
class Signature:
    """One signature file: who made it, or else why it does not count."""

    file: Path
    signer: str | None
    detail: str


def sign(snapshot: Snapshot, key: Path) -> Path:
    """Sign with a private key, or with a public one whose private key is in the SSH agent."""
    with tempfile.TemporaryDirectory() as scratch:
        # From a file, so that standard input stays free for the key's passphrase.
        message = Path(scratch, manifest.NAME)
        message.write_bytes(snapshot.read(manifest.NAME))
        done = _keygen("sign", "-n", NAMESPACE, "-f", key.absolute(), message)
        if done.returncode != 0:
            raise Refused(f"ssh-keygen cannot sign with {key}: {_stderr(done)}")
        return _store(message.with_suffix(".sig").read_bytes(), snapshot.path)


def make_key(file: Path) -> str:
    """Write a new key with no passphrase, and return its public half."""
    command = [_program(), "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", str(file.absolute())]
    done = subprocess.run(command, input=b"", capture_output=True, check=False)
    if done.returncode != 0:
        raise StoreError(f"ssh-keygen cannot write {file}: {_stderr(done)}")
    with file.open("rb") as key:
        os.fsync(key.fileno())
    return Path(f"{file}.pub").read_text().strip()


def sign_message(message: bytes, key: Path, namespace: str) -> bytes:
    """The signature of some bytes, by a key with no passphrase."""
    done = _keygen("sign", "-n", namespace, "-f", key.absolute(), message=message)
    if done.returncode != 0:
        raise StoreError(f"ssh-keygen cannot sign with {key}: {_stderr(done)}")
    return done.stdout


def signed_message(message: bytes, signature: bytes, public_key: str, namespace: str) -> bool:
    """Whether this is the signature of these bytes by that key."""
    if not re.fullmatch(r"[a-z0-9-]+ [A-Za-z0-9+/=]+", public_key):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        allowed, armoured = Path(scratch, "signers"), Path(scratch, "signature")
        allowed.write_text(f"signer {public_key}\n")
        armoured.write_bytes(signature)
        options = ("-n", namespace, "-f", allowed, "-I", "signer", "-s", armoured)
        return _keygen("verify", *options, message=message).returncode == 0


def check(snapshot: Snapshot, signers: str) -> list[Signature]:
    """Check each signature next to a snapshot against the text of an allowed-signers file."""
    lines = [line.strip() for line in signers.splitlines()]
    keys = {n: line for n, line in enumerate(lines, 1) if line and not line.startswith("#")}
    wrong = [n for n, line in keys.items() if _KEY.match(line) or not _KEY.search(line)]
    if wrong or not keys:
        raise Refused(
            (f"line {wrong[0]} of the signers file is" if wrong else "the signers file has")
            + " no name followed by a public key, as in `operator@example.org ssh-ed25519 AAAA...`"
        )
    with tempfile.TemporaryDirectory() as scratch:
        allowed = Path(scratch, "signers")
        allowed.write_text("\n".join([*lines, ""]), encoding="utf-8")
        root = snapshot.read(manifest.NAME)
        return [_check_one(file, allowed, root) for file in _signature_files(snapshot)]


def _signature_files(snapshot: Snapshot) -> list[Path]:
    """The signature files next to a snapshot, under its own name or under its id."""
    given = Path(os.path.abspath(snapshot.path))  # noqa: PTH100 - a link keeps its own name
    places = dict.fromkeys([given, given.resolve(), given.resolve().with_name(snapshot.id)])
    files = (file for place in places for file in signature_paths(place))
    return [file for file in files if os.path.isfile(file)]  # noqa: PTH113 - any name's length


def copy_signatures(snapshot: Snapshot, copy: Path) -> None:
    """Put a snapshot's signatures next to a copy of it, for which they are valid too."""
    for file in _signature_files(snapshot):
        # A `.sig` could be a link to a private file, which must not be copied out.
        if (data := _read(file)).startswith(b"-----BEGIN SSH SIGNATURE-----"):
            _store(data, copy)


def _check_one(file: Path, allowed: Path, root: bytes) -> Signature:
    armoured = allowed.with_name("signature")
    armoured.write_bytes(_read(file).replace(b"\r\n", b"\n"))
    intact = _keygen("check-novalidate", "-n", NAMESPACE, "-s", armoured, message=root)
    if intact.returncode != 0:
        return Signature(file, None, f"it is no signature of this snapshot ({_stderr(intact)})")
    key = intact.stdout.decode(errors="replace").partition(" with ")[2].strip()
    found = _keygen("find-principals", "-f", allowed, "-s", armoured)
    why = _stderr(found)
    for signer in found.stdout.decode(errors="replace").splitlines():
        options = ("-n", NAMESPACE, "-f", allowed, "-I", signer, "-s", armoured)
        done = _keygen("verify", *options, message=root)
        if done.returncode == 0:
            return Signature(file, signer, key)
        why = _stderr(done)
    why = why.replace(f"{allowed}:", "line ")
    return Signature(file, None, f"the signers file does not allow its {key} ({why})")


def signature_paths(place: Path) -> list[Path]:
    """The names that the signatures of the folder or archive at `place` can have."""
    numbers = itertools.chain([""], (f".{n}" for n in range(2, _MAX_SIGNATURES + 1)))
    return [Path(f"{place}{number}.sig") for number in numbers]


def _read(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(_MAX_SIGNATURE_BYTES)


def _store(signature: bytes, snapshot: Path) -> Path:
    """Store a signature under the first free name: none is ever replaced."""
    for file in signature_paths(snapshot.resolve()):
        with writing(file):
            if file.is_file() and _read(file) == signature:
                return file
            if not os.path.lexists(file):
                with file.open("xb") as stream:
                    stream.write(signature)
                return file
    raise Refused(f"{snapshot} has {_MAX_SIGNATURES} signatures already, which is the limit")


def _keygen(
    *arguments: str | Path, message: bytes | None = None
) -> subprocess.CompletedProcess[bytes]:
    command = [_program(), "-Y", *map(str, arguments)]
    return subprocess.run(command, input=message, capture_output=True, check=False)


def _program() -> str:
    if (program := shutil.which("ssh-keygen")) is None:
        raise StoreError("signatures need ssh-keygen; run `apt-get install openssh-client`")
    return program


def _stderr(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = (line.strip(" \t@.") for line in done.stderr.decode(errors="replace").splitlines())
    return "; ".join(filter(None, lines))
