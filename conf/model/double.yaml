name: double
_target_: ratinglab.models.double.Double
embedding: 100
hidden: 128
depth: 1
