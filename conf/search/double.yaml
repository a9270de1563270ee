defaults:
  - single
  - _self_

model.depth: [1, 2]
