# The hybrid loss with the factors of FaceDepth's released code.
defaults: [hybrid, _self_]

options:
  ssim: {divisor: 2.0}
  gradient: {scale: 10.0}
  normal: {scale: 10.0}
