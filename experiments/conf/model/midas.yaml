# MiDaS 2 (Ranftl et al. 2020), from an ImageNet encoder. Its depth is relative.
defaults:
  - override /loss@_global_.loss: midas

network: midas
pretrained: ${budget.pretrained}
canonical_focal: null

encoder: resnext101

module:
  _target_: lightning_modules.midas.MiDaSModule
  learning_rate: ${budget.learning_rate}
  # The encoder's share of that rate.
  encoder_rate: 0.1

augment: {flip: 0.5}

paper: {epochs: 60, batch_size: 8, image_size: [384, 384], learning_rate: 1.0e-4}
quick: {learning_rate: 3.0e-4}
