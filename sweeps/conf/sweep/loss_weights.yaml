defaults:
  - shared/thesis@_here_
  - _self_

study: loss_weights
title: Loss weight search
kind: search
# Any terms of loss.weights. Their weights add up to 1, and every other term's is 0.
terms: [l1, ssim, gradient, normal]
trials: 30
# After a quarter of the epochs, only a trial among the best quarter so far goes on.
prune: true
# Of the retraining of the winner and the baseline.
seeds: 5
