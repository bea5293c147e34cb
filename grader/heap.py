"""Keeps a long batch's memory at what it uses."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def give_back() -> None:
    """Return freed memory to the system: glibc would keep the most that each thread ever used."""
    if _trim:
        _trim(0)
