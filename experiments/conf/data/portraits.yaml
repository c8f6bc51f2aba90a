defaults:
  - synthetic
  - _self_

_target_: datamodules.portraits.PortraitsDataModule
# Rendered by each device over the whole run, each of new people.
views: ${budget.frames}
epochs: ${trainer.max_epochs}
# How often a view is drawn, on average, from the pool of the latest ones.
reuse: ${oc.select:model.${budget.name}.reuse,4}
pool: 50000

# For validation and test alone, a tenth each.
frames: 1000
height: 480
width: 640
framing: scene
