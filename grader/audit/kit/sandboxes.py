"""Sandboxes whose whole file system is a kit's."""

import contextlib
import secrets
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.sandbox.errors import InfrastructureError, Unavailable
from worldseal.sandbox.isolation import Bubblewrap, Kind, Sandbox, image
from worldseal.sandbox.isolation.container import Docker


def refuse_unconfined(kind: str) -> None:
    """Raises UsageError for any kind that does not isolate."""
    if kind not in ("auto", "docker", "bubblewrap"):
        raise UsageError(
            f"a kit's programs run only in a sandbox; --sandbox must be auto, docker or "
            f"bubblewrap, not {kind}"
        )


@contextlib.contextmanager
def sandbox_of(root: Path, kind: Kind) -> Iterator[Sandbox]:
    """A sandbox of that kind with the browser under `root`. `auto` is Docker, else bubblewrap."""
    refuse_unconfined(kind)
    with contextlib.ExitStack() as stack:
        sandbox: Sandbox | None = None
        if kind != "bubblewrap":
            try:
                sandbox = Docker(image_id=stack.enter_context(_image_of(root)))
            except InfrastructureError:
                if kind == "docker":
                    raise
        yield sandbox or Bubblewrap(root=root)


@contextlib.contextmanager
def _image_of(root: Path) -> Iterator[str]:
    """A Docker image of the folder, which lasts as long as the block. Nothing is run to make it."""
    name, tag = "worldseal-kit", secrets.token_hex(6)
    with contextlib.closing(image.connect()) as client:
        try:
            try:
                with tempfile.NamedTemporaryFile(dir=root.parent) as file:
                    with tarfile.open(file.name, "w") as archive:
                        archive.add(root, ".", filter=_readable_by_all)
                    client.api.import_image_from_file(file.name, name, tag)
                image_id = str(client.images.get(f"{name}:{tag}").id)
            except image.ENGINE_ERRORS as error:
                raise Unavailable(f"the Docker engine did not import the kit: {error}") from error
            yield image_id
        finally:
            with contextlib.suppress(*image.ENGINE_ERRORS):
                client.api.remove_image(f"{name}:{tag}", force=True)


def _readable_by_all(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mode, member.uid, member.gid = 0o755, 0, 0
    return member
