# Alhashim and Wonka's loss.
defaults: [custom, _self_]

space: inverse
weights: {l1: 0.1, gradient: 1.0, ssim: 1.0}
options:
  # Their depths run from a hundredth of the greatest, so the inverse runs to 100.
  ssim: {data_range: 100.0, divisor: 2.0}
