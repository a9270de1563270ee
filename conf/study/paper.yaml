# 432 trials: the grid of Sakketou and Ampazis (2019).
grid:
  protocol: paper
  model: [single, single_mean, double]
  activation: [relu, elu, selu]
  optimizer: [sgd, adam, rmsprop]
  dropout: [none, low, high]

# Further axes, for the trials that match.
within:
  optimizer=sgd:
    optimizer.lr: [0.01, 0.02]
    optimizer.momentum: [0.0, 0.2, 0.5]
  optimizer=adam: &adaptive
    optimizer.lr: [0.0005, 0.0007, 0.001, 0.002, 0.003]
  optimizer=rmsprop: *adaptive
