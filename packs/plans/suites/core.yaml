suite_id: core
description: A short cross-section of dev, with every artifact type.
task_paths:
  - tasks/birdbath.json
  - tasks/statue-behind-lamp.json
  - tasks/move-the-fountain.json
  - tasks/clear-the-crane.json
  - tasks/bollard-row.json
  - tasks/which-boat.json
  - tasks/table-and-lantern.json
  - tasks/group-food-stalls.json
  - tasks/work-table.json
  - tasks/lamp-post.json
  - tasks/stone-arch.json
  - tasks/mossy-well.json
