"""Keys from the environment or `.env`. They are held here, so no child process inherits them."""

import io
import json
import os
from collections.abc import Mapping
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.grader.text import read_text

_MIN_KEY_CHARS = 4


class Keys:
    """Looks up API keys, and can remove every key that it has returned from a text."""

    def __init__(self, *files: Path, environment: Mapping[str, str] = os.environ) -> None:
        self._files = files
        self._environment = environment
        self._secrets: set[str] = set()

    def get(self, variable: str) -> str | None:
        """The key in the environment, else in the first file that has it."""
        key = self._environment.get(variable, "").strip()
        for file in self._files:
            key = key or (_read(file).get(variable) or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"{variable} holds a character that no key has; copy it again")
        if len(key) >= _MIN_KEY_CHARS:
            self._secrets |= {key, json.dumps(key)[1:-1]}
        return key or None

    def scrub(self, text: str, *, graded: bool = False) -> str:
        """The text without keys, and without half surrogate pairs, which cannot be stored.

        In `graded` text a short dummy key, such as "placeholder", stays: a page may use that word.
        """
        for secret in sorted(self._secrets, key=len, reverse=True):
            plain = secret.isalpha() or secret.isdigit()
            if not graded or len(secret) >= (12 if plain else 8):
                text = text.replace(secret, "[key]")
        return text.encode(errors="replace").decode()


def read_keys(folder: Path) -> Keys:
    """The environment, then `.env` in this folder, then `.env` in the current one."""
    return Keys(folder / ".env", Path(".env"))


def _read(file: Path) -> Mapping[str, str | None]:
    from dotenv import dotenv_values

    if not file.is_file():
        return {}
    return dotenv_values(stream=io.StringIO(read_text(file, "keys in")), interpolate=False)
