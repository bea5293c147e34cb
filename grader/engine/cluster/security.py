"""Mutual TLS: the only way in which the members of a cluster may speak."""

import ssl
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from distributed import Security

from worldseal.grader.errors import UsageError
from worldseal.grader.private import write_private

PORT = 8786


def tls_address(given: str) -> str:
    """`HOST`, `HOST:PORT` or `tls://HOST:PORT`, as the last of these. Raises UsageError."""
    try:
        parts = urlsplit(given if "://" in given else f"tls://{given}")
        port = parts.port
    except ValueError as error:
        raise UsageError(f"{given} is not an address: {error}") from error
    if parts.scheme != "tls":
        raise UsageError(f"a cluster speaks only mutual TLS, so {given} must begin with tls://")
    if not parts.hostname or parts.username or parts.path.strip("/"):
        raise UsageError(f"{given!r} is not an address of the form tls://HOST:PORT")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"tls://{host}:{PORT if port is None else port}"


def write_key(file: Path) -> None:
    """A new private key with its own certificate, which is good for a year."""
    made = Security.temporary()
    write_private(file, f"{made.tls_client_cert}{made.tls_client_key}".encode())


def load(key: str | Path | None, role: Literal["client", "scheduler", "worker"]) -> Security:
    """The credentials in a file from `write_key`, or else those in Dask's own configuration."""
    files = {"tls_ca_file": key, f"tls_{role}_cert": key, f"tls_{role}_key": key}
    stated = {name: str(file) for name, file in files.items() if file}
    security = Security(require_encryption=True, **stated)
    try:
        context = security.get_connection_args(role)["ssl_context"]
    except OSError as error:
        not_pem = isinstance(error, ssl.SSLError)
        cause = "it must hold a certificate and its key, in PEM" if not_pem else error.strerror
        raise UsageError(f"cannot use {key or 'the TLS files set for Dask'}: {cause}") from error
    if context is None:
        raise UsageError(
            "a cluster speaks only mutual TLS: give --tls with the file from `worldseal cluster "
            f"key`, or set Dask's distributed.comm.tls.ca-file and .{role}.cert"
        )
    return security
