# The thesis's models, each with its own loss and recipe. The first value is the baseline.
study: architectures
title: Architectures
kind: setting
vary: model
values: [leddepth, facedepth, unet_simple, densedepth, bts, lapdepth, midas, dpt]
