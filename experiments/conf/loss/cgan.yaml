# The conditional GAN loss of the thesis's survey.
defaults: [custom, _self_]

weights: {adversarial: 1.0, l1: 100.0}
