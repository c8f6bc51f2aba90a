# Any one setting: sweep.vary=budget.learning_rate sweep.values=[0.001,0.0003]. The first value is the baseline.
study: ${.vary}
kind: setting
vary: ???
values: ???
