# Logistic regression on the word frequencies of 10,000 tweets, by the tutorial's method, with its flaws.
data:
  source: data/corpora/tweets.yaml
split:
  validation: 0
preprocess:
  tokenizer: tweet
  clean_tweets: true
  stop_words: true
  drop_punctuation: true
  stem: true
features:
  use: [frequency]
  frequency:
    weighting: class_counts
train:
  optimizers: [batch]
  learning_rates: [1.0e-9]
  losses: [cross_entropy]
  epochs: 6500
model:
  refit: false
  calibrate: false
  mix_classes: false
