"""The parties of a round, and their tokens. Only a token's hash is stored."""

import secrets
import unicodedata
from dataclasses import dataclass

from worldseal.grader.errors import UsageError
from worldseal.grader.service.rounds import Round
from worldseal.snapshots import digest

MAX_NAME_CHARS = 100


@dataclass(frozen=True)
class Party:
    """`name` is that of its entry in the snapshot."""

    id: int
    name: str


def invite(round_: Round, name: str) -> str:
    """A token for a new party, or a new token for one that was revoked."""
    name = unicodedata.normalize("NFC", name)
    if not (0 < len(name) <= MAX_NAME_CHARS and name.isprintable() and name == name.strip()):
        raise UsageError(
            f"a party's name has 1 to {MAX_NAME_CHARS} printable characters, and no space at "
            f"either end; {name!r:.120} is not such a name"
        )
    token = f"wsl_{secrets.token_urlsafe(32)}"
    with round_.database.transaction() as connection:
        changed = connection.execute(
            "INSERT INTO parties (name, token_hash) VALUES (?1, ?2) "
            "ON CONFLICT (name) DO UPDATE SET token_hash = ?2 WHERE token_hash IS NULL",
            (name, hash_of(token)),
        )
        if not changed.rowcount:
            raise UsageError(f"{name} has a token already; to replace it, revoke it first")
    return token


def revoke(round_: Round, name: str) -> None:
    """End a party's token. Its uploads have receipts, so they stay in the round."""
    name = unicodedata.normalize("NFC", name)
    known = [row["name"] for row in round_.database.rows("SELECT name FROM parties ORDER BY id")]
    if name not in known:
        raise UsageError(
            f"the round has no party named {name}; it has {', '.join(known) or 'none'}"
        )
    with round_.database.transaction() as connection:
        connection.execute("UPDATE parties SET token_hash = NULL WHERE name = ?", (name,))


def party_with(round_: Round, token: str) -> Party | None:
    """The party that holds this token, unless it is unknown or revoked."""
    row = round_.database.row("SELECT id, name FROM parties WHERE token_hash = ?", hash_of(token))
    return Party(*row) if row else None


def hash_of(token: str) -> str:
    """A token has 256 random bits, so a fast hash hides it."""
    return digest(token.encode(errors="replace"))
