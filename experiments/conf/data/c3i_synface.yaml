defaults:
  - shared/loading@_here_
  - _self_

_target_: datamodules.public.C3iSynFaceDataModule
# The dataset as unpacked.
root: ???
# ray: distance from the camera, which is converted to z. z: taken as it is.
exr_holds: ray
# At 640x480: the 20 mm lens and 32 mm sensor of the dataset's Blender scripts.
focal_px: 400.0
