defaults:
  - _self_
  # smoke scores a few frames of each dataset.
  - budget: quick

# The models: the best checkpoint of every finished run under a folder, and any others.
runs: null
checkpoints: []
# Published weights, by their Hugging Face names or folders.
published_models: []
# Add each with its own settings: +datasets.biwi.root=DIR +datasets.synthetic={}
# `kind` is the name unless given: +datasets.lab.kind=folder
datasets: {}
output_dir: ???
accelerator: auto
# The report has pictures of real people only if this is true.
private_pictures: false

metrics:
  # Metres. 0.5 adds the region `crop`, the thesis's face crop.
  crop: null
