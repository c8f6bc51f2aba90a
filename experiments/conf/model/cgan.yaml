# A conditional GAN: pix2pix (Isola et al. 2017) from photo to depth.
defaults:
  - override /loss@_global_.loss: cgan

network: cgan
pretrained: ${budget.pretrained}
canonical_focal: auto

# null: the paper's own, which starts at random.
encoder: null
# Channels of the generator's first level.
width: 64
max_depth: auto
start_depth: auto

module:
  _target_: lightning_modules.cgan.CGANModule
  learning_rate: ${budget.learning_rate}

augment: {flip: 0.5, crop: 0.9}

paper: {epochs: 50, batch_size: 4, image_size: [256, 256], learning_rate: 2.0e-4}
quick: {learning_rate: 2.0e-4}
