# LedDepth's loss.
defaults: [custom, _self_]

weights: {silog: 1.0}
