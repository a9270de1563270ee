name: single_mean
_target_: ratinglab.models.single.SingleMean
embedding: 100
