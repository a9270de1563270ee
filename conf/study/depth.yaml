# 63 trials: does SELU gain on ReLU and ELU as layers are added? No dropout, so the rates agree.
# For a table at each depth: ratinglab compare experiment=depth within=model.depth
grid:
  model: double
  model.depth: [1, 4, 8]
  activation: [relu, elu, selu]
  optimizer: [sgd, adam, rmsprop]

# Seven settings of the paper's grid: the fewest with which three groups can pass Holm's correction.
within:
  optimizer=sgd:
    optimizer.lr: 0.02
    optimizer.momentum: 0.5
  optimizer=adam: &adaptive
    optimizer.lr: [0.0005, 0.001, 0.003]
  optimizer=rmsprop: *adaptive
