# What `dvc repro` runs. Any key of `ratinglab train` can be added; null leaves it to the study.
study: quick

# The budget of each search, in a study of searches such as anime.
trials: null

# For your own ratings, put the file in data/ and write `name: file` and `path: data/FILE`.
dataset:
  name: null
  path: null

split:
  name: null
  seed: null
