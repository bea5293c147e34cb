"""What the audit tests share: a forger's tools, and the command run in this process."""

import json
import shutil
import subprocess

import jsonschema
from click.testing import CliRunner

from tests.support import ROOT
from worldseal.grader.cli import cli
from worldseal.snapshots import canonical, digest, manifest, schemas

REFERENCE = next((ROOT / "snapshots" / "reference" / "format-1").iterdir())


def run(*arguments):
    """The command, without a second of imports. A traceback fails the test."""
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def run_json(*arguments):
    done = run(*arguments, "--json")
    assert done.stdout, done.stderr
    return done.exit_code, json.loads(done.stdout)


def copy_of(snapshot, target):
    return shutil.copytree(snapshot, target, copy_function=shutil.copyfile)


def trial_of(folder, entry):
    (trial,) = folder.glob(f"entries/{entry}/trials/*")
    return trial


def edit(file, change):
    """Change a sealed JSON file in place."""
    value = json.loads(file.read_bytes())
    change(value)
    file.write_bytes(canonical(value))


def rehash(folder):
    """Make every list, trial id and row agree with the files again, and return the new id."""
    for trial in list(folder.glob("entries/*/trials/*")):
        entry = trial.parent.parent / "entry.json"
        entry.write_text(entry.read_text().replace(trial.name, new := _relist(trial)))
        if new != trial.name and trial.with_name(new).exists():  # it has become another trial
            shutil.rmtree(trial)
        else:
            trial.rename(trial.with_name(new))
    for part in [*folder.glob("entries/*"), *folder.glob("board"), *folder.glob("operator")]:
        _relist(part)
    return _relist(folder)


def _relist(folder):
    own = [path for path in folder.iterdir() if path.is_file() and path.name != manifest.NAME]
    below = [*folder.glob(f"*/{manifest.NAME}"), *folder.glob(f"*/*/{manifest.NAME}")]
    hashes = {str(path.relative_to(folder)): digest(path.read_bytes()) for path in own + below}
    (folder / manifest.NAME).write_bytes(listing := manifest.render(hashes))
    return digest(listing)


def new_key(folder, name, kind="ed25519"):
    """A real SSH key, and a signers file that allows it."""
    key, signers = folder / name, folder / f"{name}.signers"
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-C", "", "-f", key], check=True)
    signers.write_text(f"{name}@example.org {key.with_suffix('.pub').read_text()}")
    return key, signers


def all_bytes(folder):
    """Every path and every file below a folder."""
    return b"\n".join(
        bytes(path.relative_to(folder)) + (path.read_bytes() if path.is_file() else b"")
        for path in folder.rglob("*")
    )


def assert_described(snapshot):
    """Hold each sealed file to its schema, with no unknown key. Returns the schemas used.

    If this fails after a model has changed, run `make schemas`.
    """
    kind, used = json.loads((snapshot / "header.json").read_bytes())["kind"], set()
    for file in snapshot.rglob("*.json"):
        if name := schemas.name_for(kind, str(file)):
            validator = jsonschema.Draft202012Validator(_closed(schemas.read(name)))
            validator.validate(json.loads(file.read_bytes()))
            used.add(name)
    return used


def _closed(schema):
    for one in (schema, *schema.get("$defs", {}).values()):
        if "properties" in one:
            one.setdefault("additionalProperties", False)
    return schema
