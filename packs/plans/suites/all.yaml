suite_id: all
description: Every task.
task_roots:
  - tasks
