# UNet-simple's loss: the hybrid loss without its L1 term.
defaults: [hybrid, _self_]

weights: {l1: 0.0, ssim: 0.1, gradient: 0.1, normal: 1.0}
