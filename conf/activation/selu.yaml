name: selu
init: lecun
dropout_kind: alpha
dropout_rates: {low: 0.05, high: 0.1}
l2: 0.0
