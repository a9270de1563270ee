name: relu
init: normal
dropout_kind: inverted
dropout_rates: {low: 0.2, high: 0.5}
l2: 1.0e-4
