# The paper's 432 trials with every confound removed: each activation is set up as SELU is.
defaults:
  - matched
  - _self_

grid:
  activation.dropout_kind: alpha
  activation.init: lecun
  activation.l2: 0.0
