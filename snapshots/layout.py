"""Where each sealed file lies. docs/snapshots.md describes them."""

HEADER = "header.json"
BOARD = "board/board.json"
OPINIONS = "board/opinions.json"
CONFIGURATION = "operator/configuration.json"
SEEDS = "operator/seeds.json"
RULES = "operator/rules.json"

# Beside a copy, under its name with this added; in an archive, beside its folder.
ATTACHED_RULES = ".rules.json"
ATTACHED_REPLIES = ".replies"

# In an entry's folder.
ENTRY = "entry.json"
SALT = "salt"

# In a trial's folder.
SUBJECT = "trial.json"
VERDICT = "verdict.json"
EVIDENCE = "evidence.json"
PROMPT = "prompt.json"
PLAN = "plan.json"


def entry_folder(entry: int) -> str:
    """The folder of the entry with this number."""
    return f"entries/{entry}"


def trial_folder(entry: int, trial_id: str) -> str:
    """The folder of one of an entry's trials."""
    return f"entries/{entry}/trials/{trial_id}"
