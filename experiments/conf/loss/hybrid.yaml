# FaceDepth's loss as the thesis prints it, with the winning weights of its ablation.
defaults: [custom, _self_]

space: inverse
max_depth: 5.0
weights: {l1: 0.28, ssim: 0.22, gradient: 0.30, normal: 0.20}
