defaults:
  - shared/loading@_here_
  - _self_

_target_: datamodules.folder.FolderDataModule
# A folder with manifest.csv, or with rgb/ and depth/; or a manifest itself.
root: ???
# Stored units per metre. null: 1000 for integer files, 1 for floating-point files.
depth_scale: null
# For frames that state no intrinsics. null: from EXIF, or else that of a 28 mm lens.
focal_px: null
# In place of a manifest: files of `image depth [focal]` lines, with paths that start at root.
train_list: null
val_list: null
test_list: null
