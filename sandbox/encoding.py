"""How a text file was saved."""


def charset(source: bytes) -> str | None:
    """The encoding that the bytes themselves prove; None leaves it to the page's own tag."""
    if source.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "utf-16"
    if source.startswith(b"\xef\xbb\xbf"):
        return "utf-8"
    head = source[:200]
    for name, high_bytes in (("utf-16le", head[1::2]), ("utf-16be", head[0::2])):
        if head.strip(b"\0") and high_bytes.count(0) > 0.8 * len(high_bytes):
            return name
    try:
        source.decode()
    except UnicodeDecodeError:
        return None
    return "utf-8"


def decode(source: bytes) -> str:
    """The text, less any byte-order mark. Where nothing is proved, Windows-1252 is assumed."""
    return source.decode(charset(source) or "cp1252", errors="replace").lstrip("\ufeff")
