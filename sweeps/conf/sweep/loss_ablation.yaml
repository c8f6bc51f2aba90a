defaults:
  - shared/thesis@_here_
  - _self_

study: loss_ablation
title: Loss ablation
kind: weights
# Adds a row for each term of the baseline, without that term.
leave_out: true
