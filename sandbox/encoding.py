"""Turns the bytes of a text file into text."""

import webencodings


def decode(source: bytes) -> str:
    """UTF-16 if a byte-order mark says so, else UTF-8. A bad byte becomes U+FFFD."""
    return str(webencodings.decode(source, "utf-8")[0])
