# Published MiDaS, DPT or Depth Anything weights, fine-tuned. It needs the `published` extra.
defaults:
  - override /loss@_global_.loss: midas

network: published
pretrained: ${budget.pretrained}
canonical_focal: null

# A Hugging Face name, such as Intel/dpt-hybrid-midas, or a folder in that format.
source: depth-anything/Depth-Anything-V2-Small-hf
# The side that images are resized to. null: the publisher's.
size: null

module:
  _target_: lightning_modules.published.PublishedModule
  learning_rate: ${budget.learning_rate}

augment: {flip: 0.5}

paper: {epochs: 60, batch_size: 8, image_size: [384, 384], learning_rate: 1.0e-5}
quick: {epochs: 1, frames: 200, batch_size: 4, image_size: [256, 256], learning_rate: 1.0e-5}
