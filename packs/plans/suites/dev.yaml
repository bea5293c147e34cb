suite_id: dev
description: The tasks to tune a prompt or a model on.
task_paths:
  - tasks/birdbath.json
  - tasks/statue-behind-lamp.json
  - tasks/green-benches.json
  - tasks/move-the-fountain.json
  - tasks/clear-the-crane.json
  - tasks/bollard-row.json
  - tasks/which-boat.json
  - tasks/second-tent.json
  - tasks/table-and-lantern.json
  - tasks/lantern-over-there.json
  - tasks/no-canoe.json
  - tasks/group-food-stalls.json
  - tasks/iron-cart.json
  - tasks/crate-grid.json
  - tasks/bigger-anvil.json
  - tasks/work-table.json
  - tasks/lamp-post.json
  - tasks/rebuild-the-shelf.json
  - tasks/stone-arch.json
  - tasks/round-tree.json
  - tasks/mossy-well.json
  - tasks/pavilion.json
