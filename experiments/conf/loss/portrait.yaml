# The shape terms of model=portrait, in centimetres.
defaults: [custom, _self_]

face_weight: 8.0
background_weight: 1.0
weights: {l1: 100.0, gradient_matching: 50.0}
options:
  gradient_matching: {scales: 3}
