defaults:
  - _self_
  - data: synthetic
  - trainer: default
  # Sizes generated data only.
  - budget: quick

checkpoint: ???
seed: 0
# null: a new folder under outputs/.
output_dir: null

metrics:
  # Metres. 0.5 adds the region `crop`, the thesis's face crop: pixels whose true depth is within it.
  crop: null
