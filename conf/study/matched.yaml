# The paper's 432 trials with one confound removed: every activation has SELU's dropout rates.
defaults:
  - paper
  - _self_

grid:
  activation.dropout_rates.low: 0.05
  activation.dropout_rates.high: 0.1
