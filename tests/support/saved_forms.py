"""The ways in which editors and systems save one text."""

import unicodedata


def nfd(text):
    return unicodedata.normalize("NFD", text)


FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "notepad-unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no-last-line-end": lambda text: text.rstrip().encode(),
    "nfd": lambda text: nfd(text).encode(),
}
