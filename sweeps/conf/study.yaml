defaults:
  - _self_
  - sweep: loss_ablation

# null: outputs/<sweep.study>.
output_dir: null

sweep:
  # The study's name in its storage.
  study: ???
  title: ${.study}
  # weights: each of `rows`. search: an Optuna search over `terms`. setting: each of `values` for the setting `vary`.
  kind: ???
  # Overrides of experiments.run, which yours follow and so replace.
  overrides: []
  # How many seeds each variant is trained on, counting up from `seed`.
  seeds: 3
  # How many trials this command runs at a time, each on trainer.devices devices of its own.
  workers: 1
  # null: a SQLite file in output_dir. For several machines, postgresql://USER@HOST/DATABASE.
  storage: null
  # true runs a variant's failed seeds again.
  retry: false
