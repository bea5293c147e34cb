"""The packs that a snapshot is judged with: the auditor's own, the sealed or the built-in ones."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from worldseal.grader.audit.sealed import releases
from worldseal.grader.errors import UsageError
from worldseal.grader.records import read_configuration, read_pack_files, read_rules
from worldseal.packs import BUILT_IN, Pack, load_pack, pack_from_files
from worldseal.snapshots import Snapshot, SnapshotError

Given = str | Path | Iterable[str | Path] | None
Packs = dict[str, Pack]


def load(sources: Given) -> Packs:
    """The auditor's own packs, by their names."""
    packs = [
        load_pack(name)
        for name in ([sources] if isinstance(sources, str | Path) else sources or ())
    ]
    named = {pack.manifest.name: pack for pack in packs}
    if len(named) < len(packs):
        raise UsageError("two packs of one name were given")
    return named


def refuse_unused(given: Packs, used: Iterable[str]) -> None:
    """Raises UsageError for a given pack that no trial uses, which would be silently ignored."""
    names = sorted(set(used))
    if names and (unused := given.keys() - names):
        raise UsageError(
            f"--pack gives the pack {min(unused)}, but it was graded with {', '.join(names)}"
        )


def sealed(snapshot: Snapshot) -> Packs:
    """The packs in the operator's part, or else their rules, if disclosed. Raises PackError."""
    if (configuration := read_configuration(snapshot)) is None:
        return _from_rules(snapshot)
    texts = [read_pack_files(snapshot, pack) for pack in configuration.used_packs]
    packs = {pack.manifest.name: pack for pack in map(pack_from_files, texts)}
    if packs.keys() != releases(snapshot)[1].keys():
        raise SnapshotError("the sealed packs are not those that the header names")
    return packs


def _from_rules(snapshot: Snapshot) -> Packs:
    """Rules only say which pack they are of, so a built-in pack with that digest goes first."""
    found = {}
    rules = read_rules(snapshot)
    for stated in rules.packs if rules else ():
        pack = load_pack(stated.name) if stated.name in BUILT_IN else None
        if pack is None or pack.digest != stated.digest:
            pack = replace(pack_from_files(stated.files), rules_of=stated.digest)
        found[stated.name] = pack
    return found


def as_graded(snapshot: Snapshot, given: Packs) -> Packs:
    """Each pack as it was: the auditor's, else the sealed one, else the built-in of its name."""
    lacking = releases(snapshot)[1].keys() - given.keys()
    return as_now(snapshot, (sealed(snapshot) if lacking else {}) | given)


def as_now(snapshot: Snapshot, given: Packs) -> Packs:
    """Each pack as it is now: the auditor's, else the built-in of its name, else the sealed one."""
    found = {}
    for name, release in releases(snapshot)[1].items():
        pack = given.get(name) or (
            load_pack(name) if name in BUILT_IN else sealed(snapshot).get(name)
        )
        if pack is None:
            raise UsageError(
                f"the pack {release} is withheld and is not built in; give it with --pack DIR, "
                "or ask for a copy from `disclose --rules`"
            )
        found[name] = pack
    return found


def refuse_loose_limits(packs: Packs, given: Packs) -> None:
    """A sealed pack is untrusted, so it gets no more of the machine than a built-in pack does."""
    built_in = [load_pack(name).manifest.limits.model_dump() for name in BUILT_IN]
    for pack in (pack for name, pack in packs.items() if name not in given):
        for name, value in pack.manifest.limits.model_dump().items():
            if value > (most := max(limits[name] for limits in built_in)):
                raise UsageError(
                    f"the sealed pack sets the limit {name} to {value:g}, and a snapshot may ask "
                    f"for {most:g} at most; if you trust the pack, give your own with --pack DIR"
                )
