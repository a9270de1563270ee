# One trial. Any key can be set on the command line; with -m, to several values.
defaults:
  - _self_
  - dataset: ml-100k
  - split: kfold
  - activation: selu
  - optimizer: adam
  - model: single_mean  # after the two above, since a model may prefer others
  - protocol: heldout
  - study: null

dropout: none  # none, low or high (the activation's own rates), or a number
seed: 0  # initial weights, shuffling and dropout; split.seed decides the folds

train:
  epochs: 100
  patience: 10
  batch_size: 256
  l2: 0.08
  monitor: mae  # what picks the stopping epoch: mae or rmse
  schedule: constant  # or linear: the learning rate falls to 0 over train.epochs
  clip: null  # the largest global norm of a gradient

experiment: null  # the study's name, else "default"
workers: null  # what cores and memory allow
rerun: false  # train again even where MLflow holds the result
