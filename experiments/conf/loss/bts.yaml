# SILog as BTS and LapDepth use it.
defaults: [custom, _self_]

weights: {silog: 1.0}
options:
  silog: {variance_focus: 0.85, scale: 10.0}
