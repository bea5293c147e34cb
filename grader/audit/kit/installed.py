"""Copies an installed browser and all that it loads, from this machine or from the Docker image."""

import contextlib
import posixpath
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from worldseal.grader.audit.kit.archive import save
from worldseal.grader.audit.kit.index import BROWSER, ROOT, File, Origin, Package
from worldseal.sandbox.browser import chromium
from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.isolation import Sandbox, bubblewrap, image

# Runs a command where the browser is installed, and writes its output to a stream.
Run = Callable[[list[str], IO[bytes]], None]

_SHELL = "/bin/sh"  # starts the browser in a container
_DATA = ("/etc/fonts", "/usr/share/glvnd", "/usr/share/drirc.d", "/usr/lib/locale/C.utf8")
# Opened while the browser runs, so `ldd` does not name them.
_OPENED_LATER = (
    *("libEGL.so.1", "libEGL_mesa.so.0", "libGLESv2.so.2", "dri/swrast_dri.so"),
    *("libsoftokn3.so", "libfreeblpriv3.so", "libnssckbi.so"),
)
_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}


def copy_browser(sandbox: Sandbox, unpacked: Path) -> tuple[dict[str, File], list[Package]]:
    """Copy what this sandbox draws with into a kit's folder. Returns its files and packages."""
    with contextlib.ExitStack() as stack:
        run: Run
        if image_id := sandbox.describe().get("image"):
            run, browser = stack.enter_context(_in_image(image_id)), chromium.DEBIAN_HEADLESS_SHELL
        else:
            run, browser = _on_this_machine, str(chromium.find())
        sources = _needed_files(run, browser)
        hashes = _copy(run, sources, unpacked)
        origins, packages = _origins(run, list(sources.values()))
    files = {n: File(sha256=hashes[n], origin=origins.get(path)) for n, path in sources.items()}
    return files, packages


def _needed_files(run: Run, browser: str) -> dict[str, str]:
    """Each file's path in the kit, and where it is installed. A link counts as its file."""

    def files_in(*paths: str) -> list[str]:
        return _output(run, "find", "-L", *paths, "-type", "f").splitlines()

    def libraries_of(*programs: str) -> list[str]:
        return re.findall(r"(?m)^\t(?:\S+ => )?(/.*) \(0x", _output(run, "ldd", *programs))

    folder = posixpath.dirname(browser)
    own = files_in(folder)
    libc = next((path for path in libraries_of(_SHELL) if "/libc.so" in path), None)
    if libc is None:
        raise InfrastructureError("`ldd` found no C library; a kit is made on Linux with glibc")
    libraries = "/usr" + posixpath.dirname(libc).removeprefix("/usr")
    opened = files_in(*(f"{libraries}/{name}" for name in _OPENED_LATER))
    programs = [browser, _SHELL, *opened, *(path for path in own if ".so" in path)]
    fonts = files_in(*bubblewrap.FONTS) or files_in(bubblewrap.ALL_FONTS)
    paths = {*own, *programs, *libraries_of(*programs), *fonts, *files_in(*_DATA)}

    def in_kit(path: str) -> str:
        if path.startswith(f"{folder}/"):
            return posixpath.dirname(BROWSER) + path.removeprefix(folder)
        return ROOT + path

    others = sorted(set(map(posixpath.normpath, paths)) - {browser})
    return {in_kit(path): path for path in others} | {BROWSER: browser}


def _copy(run: Run, sources: dict[str, str], unpacked: Path) -> dict[str, str]:
    """Returns the SHA-256 of each file."""
    names = {source: name for name, source in sources.items()}
    hashes = {}
    with tempfile.TemporaryFile(dir=unpacked) as stream:
        run(["tar", "-cPh", "--hard-dereference", "-f", "-", *names], stream)
        stream.seek(0)
        with contextlib.suppress(tarfile.TarError), tarfile.open(fileobj=stream) as archive:
            for member in archive:
                if file := archive.extractfile(member):
                    name = names[member.name]
                    hashes[name] = save(iter(partial(file.read, 1 << 20), b""), unpacked / name)
    if missing := sources.keys() - hashes.keys():
        raise InfrastructureError(f"`tar` did not copy {sources[min(missing)]}")
    return hashes


def _origins(run: Run, paths: list[str]) -> tuple[dict[str, Origin], list[Package]]:
    """The origin of each file that a Debian package installed, and those packages."""
    real = _output(run, "realpath", "-m", *paths).splitlines()
    # `/lib` is a link to `/usr/lib`, and a package may name its files under either.
    spellings = {
        path: (target, target.removeprefix("/usr"))
        for path, target in zip(paths, real, strict=True)
    }
    asked = sorted({spelling for both in spellings.values() for spelling in both})
    found = re.findall(r"(?m)^(\S+): (/.*)$", _output(run, "dpkg-query", "--search", *asked))
    owners = {path: package for package, path in found}  # as `name` or `name:architecture`
    origins = {
        path: Origin(package=owners[spelling].partition(":")[0], path=spelling)
        for path, both in spellings.items()
        for spelling in both
        if spelling in owners
    }
    return origins, _packages(run, set(owners.values()))


def _packages(run: Run, names: Iterable[str]) -> list[Package]:
    if not (names := sorted(names)):
        return []
    shown = _output(run, "dpkg-query", "-Wf", "${Package} ${Version} ${Architecture}\n", *names)
    installed = [tuple(line.split()) for line in shown.splitlines()]
    hashes = {}
    for record in _output(run, "apt-cache", "show", *names).split("\n\n"):
        fields = dict(re.findall(r"(?m)^(\w+): (.*)$", record))
        if "SHA256" in fields:
            hashes[fields["Package"], fields["Version"], fields["Architecture"]] = fields["SHA256"]
    return [
        Package(name=name, version=version, architecture=on, sha256=hashes.get((name, version, on)))
        for name, version, on in installed
    ]


def _output(run: Run, *command: str) -> str:
    """Exit codes are not read: these commands fail for any one path that is absent or unowned."""
    run(list(command), stream := BytesIO())
    return stream.getvalue().decode(errors="replace")


def _on_this_machine(command: list[str], output: IO[bytes]) -> None:
    with subprocess.Popen(
        ["/usr/bin/env", *command],  # so a missing `dpkg-query` prints nothing, as in a container
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=_ENVIRONMENT,
    ) as process:
        assert process.stdout is not None
        output.writelines(iter(partial(process.stdout.read, 1 << 20), b""))


@contextlib.contextmanager
def _in_image(image_id: str) -> Iterator[Run]:
    def run(command: list[str], output: IO[bytes]) -> None:
        done = container.exec_run(
            ["/usr/bin/env", *command], stderr=False, stream=True, environment=_ENVIRONMENT
        )
        output.writelines(done.output)

    with contextlib.closing(image.connect()) as client:
        try:
            container: Any = client.containers.run(
                image_id,
                ["sleep", "3600"],  # so that it ends even if we are killed
                detach=True,
                auto_remove=True,
                network_mode="none",
                read_only=True,
                cap_drop=["ALL"],
            )
            try:
                yield run
            finally:
                container.remove(force=True)
        except image.ENGINE_ERRORS as error:
            raise InfrastructureError(f"copying from the sandbox image failed: {error}") from error
