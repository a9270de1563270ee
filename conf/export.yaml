# `ratinglab export output=DIR KEY=VALUE...`
output: null      # the folder to make
experiment: null  # null takes the one with the latest run
run: null         # a run's id; null takes the experiment's best trial
metric: null      # mae or rmse; null takes what a search minimised, or else mae
data: null        # where the run's ratings are now; null is where the run read them
titles: null      # a file of items and titles; null takes those that the run had
name: null        # also register the model in MLflow under this name
alias: null       # and point this alias at the new version
overwrite: false  # replace an earlier export in the folder
