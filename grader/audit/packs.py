"""The packs that a snapshot is judged with: the auditor's own, the sealed or the built-in ones."""

from collections.abc import Iterable
from pathlib import Path

from worldseal.grader.audit.sealed import CONFIGURATION, json_object, releases
from worldseal.grader.errors import UsageError
from worldseal.packs import BUILT_IN, Pack, load_pack, pack_from_files
from worldseal.snapshots import Snapshot, SnapshotError

Given = str | Path | Iterable[str | Path] | None
Packs = dict[str, Pack]


def load(given: Given) -> Packs:
    """The auditor's own packs, by their names."""
    packs = [load_pack(one) for one in ([given] if isinstance(given, str | Path) else given or ())]
    named = {pack.manifest.name: pack for pack in packs}
    if len(named) < len(packs):
        raise UsageError("two packs of one name were given")
    return named


def refuse_unused(own: Packs, used: Iterable[str]) -> None:
    """A pack that stands in for none would seem to have been tried."""
    names = sorted(set(used))
    if names and (unused := own.keys() - names):
        raise UsageError(
            f"--pack gives the pack {min(unused)}, but it was graded with {', '.join(names)}"
        )


def sealed(snapshot: Snapshot) -> Packs:
    """The packs in the operator's part, unless that is withheld. Raises PackError."""
    if "operator" in snapshot.withheld:
        return {}
    configuration = json_object(snapshot, CONFIGURATION)
    try:
        texts = [
            {name: snapshot.read(f"operator/{file}").decode() for name, file in names.items()}
            for names in (one["pack_files"] for one in configuration.get("packs", [configuration]))
        ]
    except (LookupError, AttributeError, TypeError, ValueError) as error:
        raise SnapshotError(f"{CONFIGURATION} does not lead to the pack's files") from error
    packs = {pack.manifest.name: pack for pack in map(pack_from_files, texts)}
    if packs.keys() != releases(snapshot)[1].keys():
        raise SnapshotError("the sealed packs are not those that header.json names")
    return packs


def as_graded(snapshot: Snapshot, own: Packs) -> Packs:
    """Each pack as it was: the auditor's, else the sealed one, else the built-in of its name."""
    lacking = releases(snapshot)[1].keys() - own.keys()
    return as_now(snapshot, (sealed(snapshot) if lacking else {}) | own)


def as_now(snapshot: Snapshot, own: Packs) -> Packs:
    """Each pack as it is now: the auditor's, else the built-in of its name, else the sealed one."""
    found = {}
    for name, release in releases(snapshot)[1].items():
        pack = own.get(name) or (
            load_pack(name) if name in BUILT_IN else sealed(snapshot).get(name)
        )
        if pack is None:
            raise UsageError(
                f"the pack {release} is withheld and is not built in; give it with --pack DIR"
            )
        found[name] = pack
    return found


def refuse_loose_limits(packs: Packs, own: Packs) -> None:
    """A sealed pack is untrusted, so it gets no more of the machine than a built-in pack does."""
    ours = [load_pack(name).manifest.limits.model_dump() for name in BUILT_IN]
    for pack in (pack for name, pack in packs.items() if name not in own):
        for name, value in pack.manifest.limits.model_dump().items():
            if value > (most := max(limits[name] for limits in ours)):
                raise UsageError(
                    f"the sealed pack sets the limit {name} to {value:g}, and a snapshot may ask "
                    f"for {most:g} at most; if you trust the pack, give your own with --pack DIR"
                )
