# LapDepth (Song, Lim and Kim 2021).
defaults:
  - override /loss@_global_.loss: bts

network: lapdepth
pretrained: ${budget.pretrained}
canonical_focal: auto

encoder: resnext101
max_depth: auto
start_depth: auto

module:
  _target_: lightning_modules.lapdepth.LapDepthModule
  learning_rate: ${budget.learning_rate}

augment: {flip: 0.5, rotation: 3, crop: 0.85, brightness: 0.1, gamma: 10, hue: 5, saturation: 10}

paper: {epochs: 50, batch_size: 6, image_size: [416, 512], learning_rate: 1.0e-4}
quick: {learning_rate: 3.0e-4}
