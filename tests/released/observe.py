"""Observes what users of Worldseal depend on. It imports only what the first release has.

`sealed.tar.xz` is a folder in which that release (93cefbf) graded, ran, judged and replied, and
`recorded.json` is what this module observed with it installed. To pin more, add it here and run
`python -m tests.released.observe` with the Python of an installation of that commit.
"""

import inspect
import json
import os
import tarfile
import tempfile
from importlib import import_module
from pathlib import Path

import click
from click.testing import CliRunner
from pydantic import BaseModel

from worldseal.grader.cli import cli

HERE = Path(__file__).parent
RECORDED = HERE / "recorded.json"

# Modules whose whole `__all__` is released, and other names that the docs or a plugin use.
MODULES = ("grader", "checks", "packs", "snapshots", "checks.motion")
NAMES = {
    "packs.generators": "Draw Drawn Generator Miss find_generator ENTRY_POINTS",
    "packs.model": "CheckUse",
    "grader.runs": "run",
    "grader.judges": "judge export_sheet import_sheets recheck",
    "grader.report.replies": "seal_reply",
    "grader.report.site": "write_report",
    "grader.inspect_tasks": "plans scenes island basic verifier",
}

# Commands that need no browser. `{name}` is a snapshot's id, and `{out}` a new path.
COMMANDS = (
    "grade plans --pack plans --task birdbath --store {out} --json",
    "grade plans/right.json --pack plans --task birdbath --store {out} --json",
    "grade plans/right.json missing --pack plans --task birdbath --store {out} --json",
    "grade specs/invalid.json --pack scenes --task bounce --store {out} --json",
    "grade plans --pack no-such-pack",
    "grade plans --pack plans --task birdbath --store seeds.json/store",
    "run built-in.toml --store {out} --json",
    "show 0000000000",
    "verify {plans} --json",
    "verify {plans} --expect {run} --json",
    "verify {held-out} --recheck --seeds seeds.json --json",
    "verify {plans} --replay --json",
    "diff {plans} {run} --json",
    "diff {pages} {pages} --json",
    "gate store/{plans} --json",
    "regrade store/{plans} --store {out} --json",
    "disclose {plans} --only right -o {out} --json",
    "reply store/{plans} --entry right --author Us --text Thanks. --store {out} --json",
    "report {plans} -o {out} --json",
    "export {run} --format json",
    "export {held-out} --format json",
    "export {island} --format json",
    "pack list --json",
    "pack show basic --json",
    "pack show island --json",
    "pack show scenes --task wave --json",
    "pack show plans --task birdbath --json",
    "pack check plans --task birdbath --json",
    "pack commit plans --count 3 -o {out} --json",
)


def unpack(folder):
    with tarfile.open(HERE / "sealed.tar.xz") as archive:
        archive.extractall(folder)
    return folder


def snapshots():
    """The id of each snapshot in the unpacked store, by name."""
    return json.loads(Path("snapshots.json").read_text())


def run(command, out=None):
    """The exit code and the JSON of a command, run in the unpacked folder."""
    words = [word.format(out=out, **snapshots()) for word in command.split()]
    done = CliRunner().invoke(cli, words, catch_exceptions=False)
    return done.exit_code, json.loads(done.stdout) if done.stdout else None


def keys_of(value, path=""):
    """Every path of keys in a JSON value, such as `results[].trials[].id`."""
    if isinstance(value, list):
        return {key for member in value for key in keys_of(member, f"{path}[]")}
    if isinstance(value, dict):
        below = (keys_of(member, f"{path}.{key}") for key, member in value.items())
        return {f"{path}.{key}" for key in value}.union(*below)
    return set()


def shown(name):
    """What `show --json` prints of a snapshot, less its place on this machine."""
    _, printed = run(f"show {snapshots()[name]} --json")
    del printed["path"]
    return printed


def flags(command=cli, name="worldseal"):
    """Each command's options, with their choices, and its number of arguments."""
    found = {name: {"options": {}, "arguments": 0}}
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            found[name]["arguments"] += 1
            continue
        choices = sorted(getattr(parameter.type, "choices", ()))
        for flag in parameter.opts + parameter.secondary_opts:
            found[name]["options"][flag] = {
                "takes_value": not parameter.is_flag,
                "choices": choices,
            }
    if isinstance(command, click.Group):
        for child in command.list_commands(None):
            found |= flags(command.get_command(None, child), f"{name} {child}")
    return found


def find(name):
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(f"worldseal.{module}"), attribute)


def signature(function):
    """How a function may be called: by position, by keyword, and what it cannot do without."""
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "positional": [p.name for p in named if p.kind != p.KEYWORD_ONLY],
        "keywords": [p.name for p in named],
        "required": [p.name for p in named if p.default is p.empty],
    }


def describe(thing):
    """A function's signature, or a class's attributes, with the signatures of its methods."""
    if inspect.isfunction(thing):
        return {"call": signature(thing), "attributes": {}}
    if not inspect.isclass(thing):
        return {"call": None, "attributes": {}}
    ours = [base for base in thing.__mro__ if base.__module__.startswith("worldseal")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    attributes = {}
    for name in sorted(names - set(dir(BaseModel))):
        if not name.startswith("_"):
            member = getattr(thing, name, None)
            is_method = inspect.isfunction(member) or inspect.ismethod(member)
            attributes[name] = signature(member) if is_method else None
    return {
        "call": None if issubclass(thing, Exception) else signature(thing),
        "attributes": attributes,
    }


def record():
    names = [f"{m}.{n}" for m in MODULES for n in import_module(f"worldseal.{m}").__all__]
    names += [f"{module}.{name}" for module, listed in NAMES.items() for name in listed.split()]
    commands = {}
    for number, command in enumerate(COMMANDS):
        code, printed = run(command, f"out-{number}")
        commands[command] = {"exit_code": code, "keys": sorted(keys_of(printed))}
    return {
        "flags": flags(),
        "names": {name: describe(find(name)) for name in names},
        "commands": commands,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(unpack(Path(scratch)))
        os.environ["WORLDSEAL_STORE"] = "store"
        RECORDED.write_text(json.dumps(record(), indent=1, sort_keys=True) + "\n")
