# See docs/pipeline.md in textlogit's source. Each stage's `deps` are the data that it reads, and then its code.
# Only `check` reads params.yaml. It writes each later stage's share of it to data/pipeline/settings/, with a checksum
# of the library. DVC rewrites dvc.lock after every stage, so each line that this saves there saves time.
# No `cmd` holds a parameter, so none reaches a shell: DVC tells a `foreach` stage its kind in $DVC_STAGE.
vars:
  - library: textlogit  # The library's folder in a clone, and its pin in a project

stages:
  check:
    cmd: python -m stages check
    always_changed: false  # Set by `check`, to true where it cannot make the links below
    deps: [params.yaml, stages/check.py, "${library}"]
    outs:
      - data/pipeline/settings
      # Links to the optional files that params.yaml names. DVC follows them, so a changed file reruns this stage.
      - data/links/guard: &link {cache: false, persist: true}
      - data/links/data.validation: *link
      - data/links/data.test: *link
      - data/links/encoder: *link

  download:
    cmd: python -m stages download
    # DVC cannot interpolate a list here. For several files, put them in a folder and give that as data.source.
    deps: [
      data/pipeline/settings/download.json, "${data.source}", data/corpora,
      stages/download.py,
    ]
    outs: [data/pipeline/table.parquet]

  preprocess:
    cmd: python -m stages preprocess
    deps: [
      data/pipeline/settings/preprocess.json, data/pipeline/table.parquet,
      stages/preprocess.py,
    ]
    outs: [data/pipeline/dataset.parquet, data/pipeline/pool.safetensors]

  featurize:
    foreach: ${features.use}
    do:
      cmd: python -m stages featurize
      deps: [
        "data/pipeline/settings/featurize-${item}.json", data/pipeline/dataset.parquet,
        stages/featurize.py,
      ]
      outs: ["data/pipeline/features/${item}.safetensors"]

  train:
    foreach: ${features.use}
    do:
      cmd: python -m stages train
      deps: [
        "data/pipeline/settings/train-${item}.json", "data/pipeline/features/${item}.safetensors",
        stages/train.py,
      ]
      outs: ["data/pipeline/runs/${item}.safetensors"]

  finalize:
    cmd: python -m stages finalize
    deps: [
      data/pipeline/settings/all.json, data/pipeline/dataset.parquet, data/pipeline/features, data/pipeline/runs,
      data/pipeline/pool.safetensors,
      stages/finalize.py,
    ]
    outs: [models/model.safetensors, data/pipeline/winner.json, data/pipeline/tested.safetensors]

  evaluate:
    cmd: python -m stages evaluate
    deps: [
      data/pipeline/settings/all.json, data/pipeline/dataset.parquet, data/pipeline/features, data/pipeline/runs,
      data/pipeline/winner.json, data/pipeline/tested.safetensors, models/model.safetensors,
      stages/evaluate.py,
    ]
    outs:
      - metrics/classes.json
      # These go into git, where `dvc metrics diff` and `dvc plots diff` find the old values.
      - metrics/summary.json: {cache: false}
      - metrics/grid.csv: {cache: false}
      - metrics/curves.csv: {cache: false}
      - metrics/best_curve.csv: {cache: false}
      - metrics/best_by_rate.csv: {cache: false}

  plot:
    cmd: python -m stages plot
    deps: [
      data/pipeline/settings/plot.json, data/pipeline/winner.json, metrics/classes.json, metrics/summary.json,
      metrics/grid.csv, metrics/curves.csv,
      stages/plot.py,
    ]
    outs: [metrics/plots]

  audit:
    cmd: python -m stages audit
    deps: [
      data/pipeline/settings/all.json, data/pipeline/dataset.parquet, data/pipeline/features, data/pipeline/runs,
      data/pipeline/pool.safetensors, data/pipeline/winner.json, data/pipeline/tested.safetensors,
      models/model.safetensors,
      stages/audit.py,
    ]
    outs: [metrics/audit.json, metrics/suspects.csv]

  report:
    cmd: python -m stages report
    deps: [
      data/pipeline/settings/all.json, data/pipeline/dataset.parquet, data/pipeline/features, data/pipeline/runs,
      data/pipeline/pool.safetensors, data/pipeline/winner.json, data/pipeline/tested.safetensors,
      models/model.safetensors, metrics/audit.json,
      stages/report.py,
    ]
    outs: [metrics/report.html]

params: [params.yaml]

metrics: [metrics/summary.json]

plots:
  - accuracy_by_rate:
      title: Best accuracy at each learning rate
      x: log10_rate
      y: {metrics/best_by_rate.csv: accuracy}
      x_label: log10 of the learning rate
      y_label: accuracy (validation, or else train)
  - winner_accuracy:
      title: The winner's accuracy during training
      x: rows_seen
      y: {metrics/best_curve.csv: accuracy}
      y_label: accuracy (validation, or else train)
  - winner_loss:
      title: The winner's training loss
      x: rows_seen
      y: {metrics/best_curve.csv: train_loss}
