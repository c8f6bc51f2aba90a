# Minutes on a laptop. A model may replace any of these under `quick:` in its own file.
name: quick
epochs: ${oc.select:model.quick.epochs,12}
batch_size: ${oc.select:model.quick.batch_size,16}
image_size: ${oc.select:model.quick.image_size,${oc.create:[96,96]}}
learning_rate: ${oc.select:model.quick.learning_rate,1.0e-3}
pretrained: true
face_weight: ${oc.select:model.quick.face_weight,10.0}
background_weight: ${oc.select:model.quick.background_weight,0.01}
# SILog over a whole batch is swamped by each face's error in distance, and is slow to teach shape.
per_image: true
frames: ${oc.select:model.quick.frames,1500}
framing: ${oc.select:model.quick.framing,head}
max_frames: null
