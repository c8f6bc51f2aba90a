# DPT-Base (Ranftl, Bochkovskiy and Koltun 2021), from an ImageNet encoder. Its depth is relative.
defaults:
  - override /loss@_global_.loss: midas

network: dpt
pretrained: ${budget.pretrained}
canonical_focal: null

encoder: vit_base_patch16_384.augreg_in21k_ft_in1k

module:
  _target_: lightning_modules.dpt.DPTModule
  learning_rate: ${budget.learning_rate}
  # The encoder's share of that rate.
  encoder_rate: 0.1

augment: {flip: 0.5}

paper: {epochs: 60, batch_size: 16, image_size: [384, 384], learning_rate: 1.0e-4}
quick: {learning_rate: 3.0e-4}
