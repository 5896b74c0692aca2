# See docs/pipeline.md. Each stage's `deps` are the data that it reads, and then the code that it imports.
# No `cmd` holds a parameter, so none reaches a shell: DVC tells a `foreach` stage its kind in $DVC_STAGE.
stages:
  check:
    cmd: python -m stages.check
    deps: [
      stages/check.py,
      textlogit/common, textlogit/features, textlogit/kernels, textlogit/text, textlogit/checks.py,
    ]
    params:
      - params.yaml:
    outs: [data/pipeline/checked.txt]

  download:
    cmd: python -m stages.download
    deps: [
      data/pipeline/checked.txt, "${data.source}", data/corpora,
      stages/download.py, stages/source.py,
      textlogit/common, textlogit/tables,
     
    ]
    params: [data.source, data.text, data.label, data.split, data.group, data.encoding]
    outs: [data/pipeline/table.parquet]

  preprocess:
    cmd: python -m stages.preprocess
    deps: [
      data/pipeline/table.parquet,
      stages/preprocess.py, stages/dataset.py, stages/source.py,
      textlogit/common, textlogit/encoder, textlogit/kernels, textlogit/tables, textlogit/text,
     
    ]
    params: [seed, data, split, preprocess]
    outs: [data/pipeline/dataset.parquet]

  featurize:
    foreach: ${features.use}
    do:
      cmd: python -m stages.featurize
      deps: [
        data/pipeline/dataset.parquet,
        stages/featurize.py, stages/arrays.py, stages/dataset.py,
        textlogit/common, textlogit/encoder, textlogit/features, textlogit/kernels, textlogit/tables/arrow.py,
        textlogit/text,
       
      ]
      params:  # All but those that only training reads, so that new values for them encode nothing.
        - features.${item}.weighting
        - features.${item}.ngram_range
        - features.${item}.skip
        - features.${item}.char_range
        - features.${item}.min_df
        - features.${item}.top_k
        - features.${item}.encoder
      outs: ["data/pipeline/features/${item}.safetensors"]

  train:
    foreach: ${features.use}
    do:
      cmd: python -m stages.train
      deps: [
        "data/pipeline/features/${item}.safetensors",
        stages/train.py, stages/arrays.py, stages/runs.py,
        textlogit/common, textlogit/encoder, textlogit/features, textlogit/kernels, textlogit/text, textlogit/training,
       
      ]
      params: [
        seed, train, "features.${item}.encoder", "features.${item}.encoder_weights", "features.${item}.naive_bayes",
      ]
      outs: ["data/pipeline/runs/${item}.safetensors"]

  finalize:
    cmd: python -m stages.finalize
    deps: [
      data/pipeline/dataset.parquet, data/pipeline/features, data/pipeline/runs,
      stages/finalize.py, stages/arrays.py, stages/dataset.py, stages/runs.py,
      textlogit/common, textlogit/encoder, textlogit/features, textlogit/kernels, textlogit/model, textlogit/tables,
      textlogit/text, textlogit/training,
     
    ]
    params: [seed, preprocess, features, train, model]
    outs: [models/model.safetensors, data/pipeline/winner.json]

  evaluate:
    cmd: python -m stages.evaluate
    deps: [
      data/pipeline/dataset.parquet, data/pipeline/features, data/pipeline/runs, data/pipeline/winner.json,
      models/model.safetensors,
      stages/evaluate.py, stages/arrays.py, stages/dataset.py, stages/fitted.py, stages/runs.py,
      textlogit/common, textlogit/encoder, textlogit/features, textlogit/kernels, textlogit/model, textlogit/tables,
      textlogit/text, textlogit/training,
     
    ]
    params: [features.use]
    outs:
      - metrics/classes.json
      # These go into git, where `dvc metrics diff` and `dvc plots diff` find the old values.
      - metrics/summary.json: {cache: false}
      - metrics/grid.csv: {cache: false}
      - metrics/curves.csv: {cache: false}
      - metrics/best_curve.csv: {cache: false}
      - metrics/best_by_rate.csv: {cache: false}

  plot:
    cmd: python -m stages.plot
    deps: [
      data/pipeline/winner.json, metrics/classes.json, metrics/summary.json, metrics/grid.csv, metrics/curves.csv,
      stages/plot.py,
      textlogit/common, textlogit/report,
    ]
    outs: [metrics/plots]

  audit:
    cmd: python -m stages.audit
    deps: [
      data/pipeline/table.parquet, data/pipeline/dataset.parquet, data/pipeline/features, data/pipeline/runs,
      data/pipeline/winner.json, models/model.safetensors,
      stages/audit.py, stages/arrays.py, stages/dataset.py, stages/fitted.py, stages/runs.py, stages/source.py,
      textlogit/common, textlogit/audit, textlogit/encoder, textlogit/features, textlogit/kernels, textlogit/model,
      textlogit/tables, textlogit/text, textlogit/training,
     
    ]
    params: [seed, data, split, preprocess, features, train, model]
    outs: [metrics/audit.json, metrics/suspects.csv]

  report:
    cmd: python -m stages.report
    deps: [
      data/pipeline/dataset.parquet, data/pipeline/features, data/pipeline/runs, data/pipeline/winner.json,
      models/model.safetensors, metrics/audit.json,
      stages/report.py, stages/arrays.py, stages/dataset.py, stages/fitted.py, stages/runs.py,
      textlogit/common, textlogit/audit, textlogit/encoder, textlogit/features, textlogit/kernels, textlogit/model,
      textlogit/report, textlogit/tables, textlogit/text, textlogit/training,
     
    ]
    params: [seed, data, split, preprocess, features, train, model]
    outs: [metrics/report.html]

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
