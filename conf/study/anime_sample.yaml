# The same study at the size of a few thousand users: lower thresholds, smaller models.
defaults:
  - anime
  - _self_

grid:
  dataset.min_item_ratings: 20
  dataset.min_user_ratings: 20
  trials: 60

within:
  model=mf:
    model.embedding: [32, 64, 128, 256]
    train.batch_size: [256, 1024]
  model=mlp:
    model.embedding: [16, 32, 64]
    train.batch_size: [256, 1024]
