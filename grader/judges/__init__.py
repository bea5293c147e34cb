"""Model judges. They only describe: no code that makes a verdict or a table may import this.

See docs/judges.md.
"""

from worldseal.grader.judges.judging import judge
from worldseal.grader.judges.people import export_sheet, import_sheets
from worldseal.grader.judges.rechecking import recheck

__all__ = ["export_sheet", "import_sheets", "judge", "recheck"]
