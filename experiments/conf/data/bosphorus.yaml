defaults:
  - shared/loading@_here_
  - _self_

_target_: datamodules.public.BosphorusDataModule
# The dataset as unpacked.
root: ???
