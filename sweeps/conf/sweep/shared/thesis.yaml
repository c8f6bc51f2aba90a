overrides: [model=facedepth, loss=hybrid]
baseline: thesis
# Table 3 of the thesis, its winner first.
rows:
  thesis: {l1: 0.28, ssim: 0.22, gradient: 0.30, normal: 0.20}
  equal: {l1: 0.25, ssim: 0.25, gradient: 0.25, normal: 0.25}
  initial: {l1: 1.0, ssim: 0.1, gradient: 0.1, normal: 1.0}
  l1 only: {l1: 1.0}
  ssim only: {ssim: 1.0}
  gradient only: {gradient: 1.0}
  normal only: {normal: 1.0}
