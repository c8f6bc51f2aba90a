defaults:
  - _self_
  - data: synthetic
  - trainer: default
  # Sets the batch size and how many frames are used.
  - budget: quick

# Give one of these two: a checkpoint, or published weights by their Hugging Face name or folder.
checkpoint: null
published: null
seed: 0
# null: a new folder under outputs/.
output_dir: null

metrics:
  # Metres. 0.5 adds the region `crop`, the thesis's face crop: pixels whose true depth is within it.
  crop: null
