name: bias
_target_: ratinglab.models.bias.Bias
user_l2: 5.0  # as if each user had this many more ratings at the mean
item_l2: 3.0
