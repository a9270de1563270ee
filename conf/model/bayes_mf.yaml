name: bayes_mf
_target_: ratinglab.models.bayes_mf.BayesMF
