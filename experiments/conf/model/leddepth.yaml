defaults:
  - override /loss@_global_.loss: silog

network: leddepth
pretrained: ${budget.pretrained}
# Pixels of the training view. auto: the training frames' median. null: predict metres whatever the camera.
canonical_focal: auto

# The network's keywords. Depths are metres at the canonical focal length; auto reads them from the training frames.
encoder: resnet18
max_depth: auto
start_depth: auto

module:
  _target_: lightning_modules.leddepth.LedDepthModule
  learning_rate: ${budget.learning_rate}

augment:
  flip: 0.5
  brightness: 0.2
  contrast: 0.2
  gamma: 20
  hue: 20
  saturation: 30
  value: 20
  cutdepth: 0.25
  cutdepth_width: 0.75

paper:
  epochs: 50
  batch_size: 16
  image_size: [448, 576]
  learning_rate: 1.0e-4
