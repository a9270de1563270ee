# @package _global_
defaults:
  - override /activation: relu
  - override /optimizer: adamw

model:
  name: mlp
  _target_: ratinglab.models.mlp.Mlp
  embedding: 100
  depth: 1

activation:
  init: lecun
  l2: 0.0

train:
  epochs: 15
  patience: 15
  l2: 0.05
  monitor: rmse
  schedule: linear
  clip: 1.0
