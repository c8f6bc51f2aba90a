defaults:
  - data: synthetic
  # Sizes generated data only.
  - budget: quick
  - _self_

data:
  # Every frame is counted, and this many of each split are read. null reads and checks them all.
  max_frames: 200

# Takes <dataset>.json and <dataset>.png, in place of earlier ones.
output_dir: outputs/inspect
# Frames on the sheet.
examples: 12
seed: 0
