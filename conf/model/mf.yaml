# @package _global_
defaults:
  - override /optimizer: adamw

model:
  name: mf
  _target_: ratinglab.models.mf.MF
  embedding: 100
  biases: false

train:
  epochs: 15
  patience: 15
  l2: 0.05
  monitor: rmse
  schedule: linear
  clip: 1.0
