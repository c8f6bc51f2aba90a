defaults:
  - shared/loading@_here_
  - _self_

_target_: datamodules.public.SynthHumanDataModule
# The dataset as unpacked.
root: ???
# faces: the first 98,040 samples. all: upper and whole bodies too.
subset: faces
