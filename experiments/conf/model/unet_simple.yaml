# UNet-simple (Khan 2023).
defaults:
  - override /loss@_global_.loss: unet_simple

network: unet_simple
pretrained: ${budget.pretrained}
canonical_focal: auto

# null: the paper's own, which starts at random.
encoder: null
max_depth: auto
start_depth: auto

module:
  _target_: lightning_modules.unet_simple.UNetSimpleModule
  learning_rate: ${budget.learning_rate}

augment: {}

paper: {epochs: 20, batch_size: 6, image_size: [480, 640], learning_rate: 1.0e-3}
