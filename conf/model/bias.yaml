name: bias
_target_: ratinglab.models.bias.Bias
