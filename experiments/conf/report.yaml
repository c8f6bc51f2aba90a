# A folder. Every study, run and evaluation under it is compared, through links too.
runs: outputs
# null: the folder `report` inside it.
output_dir: null
# The score that leads, such as face/rmse. null: the monitored one, or face/shape_mm, or full/abs_rel with no faces.
metric: null
# The variant that the others are set against, by its name or by one of its folders. null: a study's own, or the best.
baseline: null
# Times the checkpoints of runs that belong to no study. A study timed its own models.
latency: true
# The page always has pictures of generated heads; it has those of any other data only if this is true.
private_pictures: false
# true saves the dashboards to W&B.
publish: false
