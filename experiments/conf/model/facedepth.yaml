# FaceDepth (Khan 2023).
defaults:
  - override /loss@_global_.loss: hybrid

network: facedepth
pretrained: ${budget.pretrained}
canonical_focal: auto

encoder: mobilenet_v2
max_depth: auto
start_depth: auto

module:
  _target_: lightning_modules.facedepth.FaceDepthModule
  learning_rate: ${budget.learning_rate}

augment: {}

paper: {epochs: 50, batch_size: 6, image_size: [480, 640], learning_rate: 1.0e-4}
quick: {learning_rate: 3.0e-4}
