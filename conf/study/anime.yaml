# Paul Nguyen's comparison: 200 TPE trials each for mf and mlp, and two baselines beside them.
# Lists and ranges replace those of conf/search.
command: tune

grid:
  dataset: anime
  split: holdout
  model: [mf, mlp, bias, bayes_mf]
  trials: 200

within:
  model=mf:
    model.biases: false
    model.embedding: [100, 200, 300, 400, 500]
    train.batch_size: [64, 128, 256, 512, 1024, 2048]
  model=mlp:
    model.embedding: [100, 200, 300, 400, 500]
    train.batch_size: [64, 128, 256, 512, 1024, 2048]
  model=bias:
    trials: 20
    finalists: 1
  model=bayes_mf:
    trials: 1  # its defaults
