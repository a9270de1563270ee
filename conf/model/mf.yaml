# @package _global_
defaults:
  - override /optimizer: adamw

model:
  name: mf
  _target_: ratinglab.models.mf.MF
  embedding: 64
  biases: true  # false is the plain dot product, which needs many ratings for each user and item

train:
  epochs: 15
  patience: 15
  l2: 0.09
  monitor: rmse
  schedule: linear
  clip: 1.0
