defaults:
  - shared/loading@_here_
  - _self_

_target_: datamodules.public.EurecomDataModule
# The dataset as unpacked.
root: ???
# The one that the dataset's own 3D files use.
focal_px: 575.816
