defaults:
  - _self_
  # Before the model, which replaces it with its paper's loss. `loss=NAME` replaces both.
  - loss: silog
  - model: leddepth
  - data: synthetic
  - trainer: default
  - budget: quick

seed: 0
# null: a new folder under outputs/, or the unfinished one that has these settings.
output_dir: null
# A checkpoint to fine-tune.
init: null
# The validation metric that picks best.ckpt. auto: face/shape_mm, or full/abs_rel where no face is marked.
monitor: auto
# false leaves the test set unseen.
test: true

metrics:
  # Metres. 0.5 adds the region `crop`, the thesis's face crop: pixels whose true depth is within it.
  crop: null

wandb:
  # auto: online when logged in, otherwise offline. Or online, offline, disabled.
  mode: auto
  project: ${oc.env:WANDB_PROJECT,portrait-depth}
  entity: null
  group: null
  name: null
  tags: []
  # Pictures of generated heads always go to W&B; pictures of any other data only if this is true.
  private_pictures: false
  # true stores best.ckpt as an artifact.
  checkpoint: false
