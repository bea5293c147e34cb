"""A round's folder: making it, opening it, and what it says about the round."""

import contextlib
import fcntl
import json
import secrets
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from worldseal.grader.errors import UsageError
from worldseal.grader.pipeline import MAX_TRIALS
from worldseal.grader.seeds import SeedSet, commit_seeds, read_seeds
from worldseal.grader.service.database import Database
from worldseal.grader.service.errors import Refusal
from worldseal.grader.service.files import FileStore
from worldseal.packs import Pack, TaskInstance, load_pack, pack_from_files
from worldseal.snapshots import StoreError, signatures
from worldseal.snapshots.destination import refuse_sealed, writing
from worldseal.snapshots.draft import sync_folder

Feedback = Literal["full", "status", "none"]
State = Literal["open", "closed", "sealed"]

PUBLIC_PAGE_SEED = "1"
DATABASE, KEY, SIGNERS, SEEDS = "round.sqlite3", "key", "signers", "seeds.json"
FILES, SCRATCH = "files", "scratch"


class Rules(BaseModel):
    """What the operator chooses. The quota and the rate are each party's."""

    closes: datetime | None = None
    feedback: Feedback = "full"
    quota_uploads: int = 1000
    quota_mb: int = 1024
    uploads_a_minute: int = 600


class RoundSettings(Rules):
    """All that `round init` fixes. A field that a later release adds must have a default."""

    id: str
    pack_file: str
    split: str | None
    task_ids: list[str] | None
    commitment: str
    public_key: str


class Round:
    """An existing round. Raises UsageError if the folder holds none, and StoreError."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder = folder.absolute()
        if not (folder / DATABASE).is_file():
            raise UsageError(f"{folder} holds no round; make one with `worldseal round init`")
        self.database = Database(folder / DATABASE)
        if (row := self.database.row("SELECT settings FROM round")) is None:
            raise UsageError(f"`round init` did not finish in {folder}; remove it and start again")
        self.settings = RoundSettings.model_validate_json(row["settings"])
        self.key, self.scratch, self.store = folder / KEY, folder / SCRATCH, folder / "snapshots"
        self.files = FileStore(folder / FILES, self.scratch)

    @cached_property
    def pack(self) -> Pack:
        """The pack as it was when the round began."""
        pack = pack_from_files(json.loads(self.files.read(self.settings.pack_file)))
        return pack.only(self.settings.split) if self.settings.split else pack

    @cached_property
    def seeds(self) -> SeedSet:
        """The held-out task seeds and the hidden page seeds."""
        seeds = read_seeds(self.folder / SEEDS)
        if seeds.commitment != self.settings.commitment:
            raise StoreError(f"{self.folder / SEEDS} is not the set that the round committed to")
        return seeds

    @cached_property
    def tasks(self) -> dict[str, list[TaskInstance]]:
        """The instances of each task: one for each task seed, or one if no seed changes it."""
        pack, chosen = self.pack, self.settings.task_ids
        return {
            task.id: [pack.pose(task.id, seed) for seed in self.seeds.seeds]
            if pack.is_seeded(task)
            else [pack.pose(task.id)]
            for task in pack.manifest.tasks
            if not chosen or task.id in chosen
        }

    def choose(self, task: str | None, instance: int | None) -> tuple[str, int]:
        """The task and the instance, from 1, that a party means. Raises Refusal."""
        names = ", ".join(self.tasks)
        if task is None and len(self.tasks) > 1:
            raise Refusal(400, f"the round has several tasks; add task=ID with one of {names}")
        task = next(iter(self.tasks)) if task is None else task
        if task not in self.tasks:
            raise Refusal(404, f"the round has no such task; it has {names}")
        count = len(self.tasks[task])
        if instance is None and count > 1:
            raise Refusal(400, f"{task} has several instances; add instance=N, from 1 to {count}")
        if instance is not None and not 1 <= instance <= count:
            raise Refusal(404, f"{task} has no such instance; they run from 1 to {count}")
        return task, instance or 1

    def instance(self, task: str, number: int) -> TaskInstance:
        """One instance of a task, by its number from 1."""
        return self.tasks[task][number - 1]

    def state(self) -> State:
        """`closed` from the closing time or the start of `round close`, and `sealed` at its end."""
        closed_at, snapshot = self.database.rows("SELECT closed_at, snapshot FROM round")[0]
        if snapshot:
            return "sealed"
        closes = self.settings.closes
        return "closed" if closed_at or (closes and datetime.now(UTC) >= closes) else "open"

    def snapshot_id(self) -> str | None:
        """The public id, once the round is sealed."""
        snapshot: str | None = self.database.rows("SELECT snapshot FROM round")[0][0]
        return snapshot

    @contextlib.contextmanager
    def exclusive(self, command: str) -> Iterator[None]:
        """Lets one process at a time run this command on the round. A kill frees the lock."""
        with (self.folder / f"{command}.lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise UsageError(f"another `{command}` is running on {self.folder}") from error
            yield


def create_round(
    folder: Path,
    pack: str | Path,
    rules: Rules,
    *,
    task_ids: Sequence[str] = (),
    instances: int = 1,
    trials: int = 1,
) -> Round:
    """Make a round in a new or empty folder, with its own key, seeds and copy of the pack."""
    loaded = load_pack(pack)
    tasks = [loaded.task(task_id) for task_id in task_ids] or loaded.manifest.tasks
    if instances > 1 and not any(map(loaded.is_seeded, tasks)):
        raise UsageError("no seed changes these tasks, so each has one instance only")
    if not 1 <= trials <= MAX_TRIALS:
        raise UsageError(f"trials must be from 1 to {MAX_TRIALS}, not {trials}")
    refuse_sealed(folder)
    with writing(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} exists and is not an empty folder; name a new one")
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        public_key = signatures.make_key(folder / KEY)
        seeds = commit_seeds(folder / SEEDS, instances, loaded.manifest.name, page_seeds=trials)
        round_id = secrets.token_hex(16)
        (folder / SIGNERS).write_text(f"round-{round_id} {public_key}\n")
        for name in (FILES, SCRATCH):
            (folder / name).mkdir()
        files = FileStore(folder / FILES, folder / SCRATCH)
        settings = RoundSettings(
            **dict(rules),
            id=round_id,
            pack_file=files.add(json.dumps(loaded.files).encode()),
            split=loaded.split,
            task_ids=list(dict.fromkeys(task_ids)) or None,
            commitment=seeds.commitment,
            public_key=public_key,
        )
        with Database(folder / DATABASE).transaction() as connection:
            connection.execute(
                "INSERT INTO round (settings) VALUES (?)", (settings.model_dump_json(),)
            )
        sync_folder(folder)
    return Round(folder)


def now() -> str:
    """The time as a round records it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
