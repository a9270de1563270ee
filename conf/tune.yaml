# `ratinglab tune KEY=VALUE...` takes these keys, besides those of config.yaml.
defaults:
  - _self_
  - search: null  # a file in conf/search; null takes the one named after the model

trials: null   # for each search, over all the commands that work on it; null is 50 without minutes
minutes: null  # likewise; with both, whichever is reached first
finalists: 10  # the best by validation, which alone are scored on the test part
metric: rmse   # the validation error to minimise: rmse or mae
prune: true    # give up trials that fall behind
