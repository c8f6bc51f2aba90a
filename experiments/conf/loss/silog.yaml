defaults: [base, _self_]

weights:
  silog: 1.0
