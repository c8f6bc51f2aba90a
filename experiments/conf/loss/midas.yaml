# The loss of MiDaS and DPT. Their 0.5 is for a sum over four scales, where gradient_matching is a mean.
defaults: [custom, _self_]

space: inverse
max_depth: 1.0
weights: {scale_shift_invariant: 1.0, gradient_matching: 2.0}
