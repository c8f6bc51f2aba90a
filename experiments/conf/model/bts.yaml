# BTS (Lee et al. 2019).
defaults:
  - override /loss@_global_.loss: bts

network: bts
pretrained: ${budget.pretrained}
canonical_focal: auto

encoder: densenet161
max_depth: auto
start_depth: auto

module:
  _target_: lightning_modules.bts.BTSModule
  learning_rate: ${budget.learning_rate}

augment: {flip: 0.5, rotation: 2.5, brightness: 0.1, contrast: 0.1, gamma: 10}

paper: {epochs: 50, batch_size: 4, image_size: [480, 640], learning_rate: 1.0e-4}
quick: {learning_rate: 3.0e-4}
