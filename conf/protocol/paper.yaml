# @package _global_
# As Sakketou and Ampazis trained: stop on the scored fold. L2 covers the whole tables.
protocol: paper
train:
  epochs: 100
  patience: 10
  batch_size: 256
  l2: 1.0e-4
  monitor: mae
