# `ratinglab compare KEY=VALUE...`
experiment: null  # the MLflow experiment; null takes the one with the latest run
by: null          # the setting to compare; null takes activation, or else the first that varies
within: null      # a setting whose values each get a table, as the models do
metric: mae       # mae or rmse
output: null      # the report's folder; null is reports/EXPERIMENT
plan: null        # a JSON file whose "trials" lists the only trials to compare
