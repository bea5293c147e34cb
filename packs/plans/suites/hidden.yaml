suite_id: hidden
description: The tasks that dev leaves out, to report on.
task_paths:
  - tasks/planter-ring.json
  - tasks/which-bench.json
  - tasks/turn-the-crane.json
  - tasks/submarine.json
  - tasks/swap-the-boats.json
  - tasks/stump-to-stool.json
  - tasks/cooler-and-log.json
  - tasks/taller-sign.json
  - tasks/which-stall.json
  - tasks/three-bollards.json
  - tasks/stairs.json
  - tasks/signpost.json
