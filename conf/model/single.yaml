name: single
_target_: ratinglab.models.single.Single
embedding: 100
