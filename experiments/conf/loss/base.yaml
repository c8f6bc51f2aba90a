_target_: lightning_modules.losses.WeightedLoss
space: depth
max_depth: 10.0
face_weight: 1.0
background_weight: 1.0
background_gap: 0.3
weights:
  l1: 0.0
  silog: 0.0
options:
  silog: {variance_focus: 0.95, scale: 1.0, per_image: false}
