"""Opens a kit for a replay."""

import contextlib
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from worldseal.grader.audit.kit import archive
from worldseal.grader.audit.kit.index import ROOT
from worldseal.grader.audit.kit.mirrors import KitMirror
from worldseal.grader.audit.kit.sandboxes import refuse_unconfined, sandbox_of
from worldseal.grader.audit.rerun import KitParts, Machine
from worldseal.grader.errors import UsageError
from worldseal.sandbox.errors import Unavailable


@contextlib.contextmanager
def opened(file: Path, snapshot_id: str, machine: Machine) -> Iterator[KitParts]:
    """The kit's sandbox and mirror, from a temporary folder that lasts as long as the block."""
    refuse_unconfined(machine.sandbox)
    kit = archive.read(file)
    if kit.index.snapshot != snapshot_id:
        raise UsageError(f"the kit is for the snapshot {kit.index.snapshot}, not {snapshot_id}")
    environment = kit.index.environment
    with tempfile.TemporaryDirectory(prefix="worldseal-kit-") as scratch:
        unpacked = Path(scratch)
        machine.progress(f"unpacking the kit {kit.hash}")
        kit.check_files(unpack_to=unpacked)
        with sandbox_of(unpacked / ROOT, machine.sandbox) as sandbox:
            if sandbox.architecture != environment.architecture:
                raise Unavailable(
                    f"the kit's programs are for {environment.architecture:.40}, "
                    f"and this sandbox runs on {sandbox.architecture}"
                )
            mirror = partial(KitMirror, index=kit.index, unpacked=unpacked)
            yield KitParts(sandbox, mirror, environment.rasteriser, kit.hash)
