# The thesis's encoders under DenseDepth's decoder. The first value is the baseline.
study: encoders
title: Encoders
kind: setting
overrides: [model=densedepth]
vary: model.encoder
values: [densenet169, densenet121, densenet161, densenet201, resnet50, resnet101, efficientnet_b0, efficientnet_b7]
