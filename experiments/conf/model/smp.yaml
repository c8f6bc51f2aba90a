# Any decoder of segmentation-models-pytorch.
defaults:
  - override /loss@_global_.loss: silog

network: smp
pretrained: ${budget.pretrained}
canonical_focal: auto

decoder: unet
encoder: resnet18
max_depth: auto
start_depth: auto

module:
  _target_: lightning_modules.smp.SmpModule
  learning_rate: ${budget.learning_rate}

augment: {flip: 0.5}

paper: {epochs: 50, batch_size: 16, image_size: [480, 640], learning_rate: 1.0e-4}
