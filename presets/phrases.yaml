# Softmax regression on the n-grams of film review phrases (NLP-Beginner, task 1).
data:
  source: data/corpora/phrases.yaml
split:  # By row, at random, as the tutorial does: phrases of one sentence fall on both sides.
  validation: 0
  test: 0.3
  stratify: false
  keep_together: false
preprocess:
  tokenizer: whitespace
features:
  use: [set_of_words, bag_of_words, bigrams]
train:
  optimizers: [sgd, minibatch, batch]
  losses: [cross_entropy]
  samples: [10000, 100000]
  sampling: replacement
  initial_weights: normal
  bias: false
model:
  refit: false
  calibrate: false
  mix_classes: false
