# Seconds, with nothing downloaded. It proves the wiring and learns nothing useful.
name: smoke
epochs: 2
batch_size: 4
image_size: [64, 64]
learning_rate: 1.0e-3
pretrained: false
face_weight: 1.0
background_weight: 1.0
per_image: false
frames: 24
framing: head
# Of each split of any dataset.
max_frames: 24
