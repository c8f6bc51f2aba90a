# DenseDepth (Alhashim and Wonka 2018).
defaults:
  - override /loss@_global_.loss: densedepth

network: densedepth
pretrained: ${budget.pretrained}
canonical_focal: auto

encoder: densenet169
# The decoder's first channels, as a share of the encoder's last.
width: 1.0
max_depth: auto
start_depth: auto

module:
  _target_: lightning_modules.densedepth.DenseDepthModule
  learning_rate: ${budget.learning_rate}

augment: {flip: 0.5, channel_swap: 0.25}

paper: {epochs: 20, batch_size: 8, image_size: [480, 640], learning_rate: 1.0e-4}
quick: {learning_rate: 1.0e-4}
