defaults:
  - shared/loading@_here_
  - _self_

_target_: datamodules.public.NyuDataModule
# The dataset as unpacked.
root: ???
# The part of a frame that is scored: eigen or none.
crop: eigen
# The lists of BTS or DenseDepth. null: every frame, split as the layout is.
train_list: null
test_list: null
