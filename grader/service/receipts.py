"""A receipt: the round's signed word that it received an upload."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import RootModel

from worldseal.grader.errors import UsageError
from worldseal.grader.records.model import Hash, Record
from worldseal.grader.records.trial_files import first_problem
from worldseal.grader.text import read_text
from worldseal.snapshots import canonical, digest, signatures

NAMESPACE = "worldseal-receipt"  # not a snapshot's, so neither signature can pass for the other
SEALED_AS = "receipts.json"
_SOURCE_PREFIX = "upload-"


class Receipt(Record):
    """`signature` is an SSH signature, by `key`, of the other fields as canonical JSON.

    `number` counts the party's own uploads. `file` is the BLAKE3 of the upload, and
    `task_seed_hash` that of the instance's task seed, if it has one.
    """

    round: str
    commitment: Hash
    party: str
    upload: str
    number: int
    task: str
    instance: int
    task_seed_hash: Hash | None
    file: Hash
    time: str
    key: str
    signature: str

    @classmethod
    def signed(cls, private_key: Path, **fields: Any) -> Self:
        """A new receipt with these fields."""
        signature = signatures.sign_message(canonical(fields), private_key, NAMESPACE)
        return cls(**fields, signature=signature.decode())

    def is_intact(self) -> bool:
        """Whether its key signed exactly these fields."""
        fields = self.as_json()
        try:
            signature, message = fields.pop("signature").encode(), canonical(fields)
        except ValueError:  # no canonical form, so nothing that was ever signed
            return False
        return signatures.signed_message(message, signature, self.key, NAMESPACE)

    @property
    def source(self) -> str:
        """What a sealed row gives as its source, if it graded this upload."""
        return f"{_SOURCE_PREFIX}{self.upload}"

    @staticmethod
    def upload_in(source: str) -> str:
        """The id of the upload that a sealed row's source names."""
        return source.removeprefix(_SOURCE_PREFIX)


class Receipts(RootModel[list[Receipt]]):
    """Every receipt that a round gave to one party, in order."""


def require_key(private_key: Path) -> None:
    """Raises StoreError unless receipts can be signed with this key."""
    signatures.sign_message(b"", private_key, NAMESPACE)


def task_seed_hash(seed: str | None) -> str | None:
    """Names a held-out seed without giving it away."""
    return None if seed is None else digest(seed.encode())


def read_receipt(file: Path) -> Receipt:
    """The receipt in a file, alone or within the answer to its upload. Raises UsageError."""
    text = read_text(file, "receipt")
    try:
        value = json.loads(text)
        is_answer = isinstance(value, dict) and "receipt" in value
        return Receipt.model_validate(value["receipt"] if is_answer else value)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not a round's receipt: {first_problem(error)}") from error
