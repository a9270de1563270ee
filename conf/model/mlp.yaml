# @package _global_
defaults:
  - override /activation: relu
  - override /optimizer: adamw

model:
  name: mlp
  _target_: ratinglab.models.mlp.Mlp
  embedding: 32
  depth: 1

activation:
  init: lecun
  l2: 0.0

dropout: 0.1

train:
  epochs: 15
  patience: 15
  l2: 0.1
  monitor: rmse
  schedule: linear
  clip: 1.0
