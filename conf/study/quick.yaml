# 27 trials: each activation, optimizer and dropout level, on the default model.
grid:
  activation: [relu, elu, selu]
  optimizer: [sgd, adam, rmsprop]
  dropout: [none, low, high]
