defaults:
  - shared/loading@_here_
  - _self_

_target_: datamodules.public.PandoraDataModule
# The dataset as unpacked.
root: ???
# A JSON file (see docs/datasets.md), which the full frames need. null: read the cropped release.
calibration: null
