# fetch -> data.dvc -> split -> sweep -> compare, for the study in params.yaml.
# DVC deletes a stage's outputs before it runs, so data/ and mlruns/ are no stage's output.
stages:
  fetch:
    cmd: python -m ratinglab.commands.stages fetch
    params: [study, dataset]
    deps: [conf/dataset, conf/study]
    outs:
      - .ratinglab/fetched.json:
          cache: false

  split:
    cmd: python -m ratinglab.commands.stages split
    params: [study, dataset, split]
    deps: [data, conf/config.yaml, conf/dataset, conf/split, conf/study, src/ratinglab/data]
    outs: [splits]

  sweep:
    cmd: python -m ratinglab.commands.stages sweep
    params:
      - params.yaml:
    deps: [splits, conf, src/ratinglab/models, src/ratinglab/training]
    outs:
      # The trials and their run ids.
      - .ratinglab/receipt.json:
          cache: false
      # Named so that DVC notices its loss. `persist` keeps DVC from ever deleting it.
      - mlflow.db:
          cache: false
          persist: true

  compare:
    cmd: python -m ratinglab.commands.stages compare
    deps:
      - .ratinglab/receipt.json
      - conf/compare.yaml
      - src/ratinglab/analysis
      - src/ratinglab/report
    outs:
      - reports/${study}/report.html
    metrics:
      - reports/${study}/metrics.json
    plots:
      - reports/${study}/trials.csv:
          template: scatter
          x: mae
          y: rmse
          title: Every trial and fold
      - reports/${study}/summary.csv:
          template: bar_horizontal
          x: variance
          y: activation
          title: Variance of MAE over settings
