# The recipe of the model's paper, from `paper:` in the model's file. It needs a GPU.
# The fallbacks are for evaluate, which has no model file.
name: paper
epochs: ${oc.select:model.paper.epochs,null}
batch_size: ${oc.select:model.paper.batch_size,16}
image_size: ${oc.select:model.paper.image_size,${oc.create:[480,640]}}
learning_rate: ${oc.select:model.paper.learning_rate,null}
pretrained: true
face_weight: 1.0
background_weight: 1.0
per_image: false
frames: ${oc.select:model.paper.frames,50000}
framing: ${oc.select:model.paper.framing,scene}
max_frames: null
