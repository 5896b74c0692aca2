# Edit this file and run `dvc repro`, or try a value with `dvc exp run -S KEY=VALUE`. See docs/parameters.md.

seed: 0  # Every random choice derives from it

data:
  source: data/corpora/polarity.yaml  # Your table, as one file or folder, or a corpus description
  validation: null  # A table of validation rows. null draws them from the source
  test: null  # A table of test rows. null draws them from the source
  text: null  # The column of texts, or a list. null takes `text`, or else infers it, and adds a title or subject
  category: null  # A column of values such as a channel or a product, or a list
  label: null  # The column of labels, or a list of yes/no columns. null takes `label`, or else infers it
  weight: null  # A column that says how much each row counts in training
  split: null  # A column that says train, validation or test. null takes `split`, if there is one
  group: null  # Rows with one value in this column stay on one side of the split
  encoding: null  # Such as gb18030. null detects it
  separator: null  # Between a row's cells: one character, or tab. null detects it
  quote: null  # Around a cell: one character, or none. null detects it
  sheet: null  # Of a workbook. null finds the one with the table
  label_separator: null  # Between several labels in one cell. none keeps each cell whole
  empty_labels: null  # With several labels a row, an empty cell is `none` of them or `unlabelled`
  first_rows: null  # Use only this many rows. null uses all

split:
  validation: 0.1  # The share of rows that chooses the winner
  test: 0.2  # The share of rows that scores it
  stratify: true  # Give each part the same mix of labels
  keep_together: true  # Keep equal texts, and the rows of a group, on one side

preprocess:
  tokenizer: unicode  # unicode, whitespace or tweet
  clean_tweets: false  # Remove tickers, RT, links and # signs, as the tweet tutorial does
  remove_tokens: []  # Words or symbols to ignore
  stop_words: false  # Drop English stop words, negation included
  drop_punctuation: false  # Drop ASCII punctuation marks
  stem: false  # Porter's stemmer

features:
  use: [frequency, set_of_words, bag_of_words, bigrams, tfidf, relevance]  # The kinds to compare
  frequency:  # For each class, how much more often the text's words stand in it than in others
    weighting: class_shares  # binary, counts, class_counts, class_shares, tfidf or relevance
    ngram_range: [1, 1]  # The shortest and longest word n-grams, or null
    skip: 0  # Also count pairs of words with up to this many between them
    char_range: null  # The shortest and longest character n-grams of each word, or null
    min_df: 1  # Keep the n-grams that at least this many training rows have
    top_k: null  # Keep the best this many by chi-squared. null keeps all
    encoder: null  # A Hugging Face model or a local folder, such as Xenova/all-MiniLM-L6-v2
    encoder_weights: [0.0, 0.25, 0.5, 1.0, 2.0]  # With an encoder, an axis of the grid: how much it counts
    naive_bayes: 0.0  # How much of naive Bayes joins the trained weights
  set_of_words:  # Whether each word is there
    weighting: binary
    ngram_range: [1, 1]
    skip: 0
    char_range: null
    min_df: 1
    top_k: null
    encoder: null
    encoder_weights: [0.0, 0.25, 0.5, 1.0, 2.0]
    naive_bayes: 0.0
  bag_of_words:  # How often each word is there
    weighting: counts
    ngram_range: [1, 1]
    skip: 0
    char_range: null
    min_df: 1
    top_k: null
    encoder: null
    encoder_weights: [0.0, 0.25, 0.5, 1.0, 2.0]
    naive_bayes: 0.0
  bigrams:  # Counts of 1- to n-grams
    weighting: counts
    ngram_range: [1, 2]
    skip: 0
    char_range: null
    min_df: 1
    top_k: null
    encoder: null
    encoder_weights: [0.0, 0.25, 0.5, 1.0, 2.0]
    naive_bayes: 0.0
  tfidf:  # TF-IDF of word and character n-grams
    weighting: tfidf
    ngram_range: [1, 2]
    skip: 0
    char_range: [2, 5]
    min_df: 1
    top_k: null
    encoder: null
    encoder_weights: [0.0, 0.25, 0.5, 1.0, 2.0]
    naive_bayes: 0.0
  relevance:  # TF-IDF times how much each n-gram says about the label
    weighting: relevance
    ngram_range: [1, 2]
    skip: 2
    char_range: [3, 5]
    min_df: 1
    top_k: null
    encoder: null
    encoder_weights: [0.0, 0.25, 0.5, 1.0, 2.0]
    naive_bayes: 0.3
  embedding:  # `relevance` beside sentence vectors. Add it to `use`, which downloads the encoder
    weighting: relevance
    ngram_range: [1, 2]
    skip: 2
    char_range: [3, 5]
    min_df: 1
    top_k: null
    encoder: Xenova/all-MiniLM-L6-v2
    encoder_weights: [0.0, 0.25, 0.5, 1.0, 2.0]
    naive_bayes: 0.3

train:  # Each list is an axis of the grid
  optimizers: [sgd, minibatch, batch, adagrad]  # Any of these four, and adam
  learning_rates: [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0]  # Step sizes
  losses: [cross_entropy, squared_hinge, squared_error]  # Any of these three
  batch_sizes: [10]  # For minibatch
  l2: [0.0]  # The penalty on squared weights
  samples: null  # A list of budgets in rows seen. null trains by `epochs`
  epochs: auto  # Passes over the training rows. auto gives large tables fewer
  sampling: shuffle  # shuffle, or replacement
  initial_weights: zeros  # zeros, or normal
  bias: true  # Learn an intercept
  class_weight: null  # balanced makes every class count the same

model:
  metric: accuracy  # The validation score that chooses: accuracy (with several labels, micro_f1), macro_f1 or average_precision
  precision: null  # 0.95 answers only where right so often. {LABEL: 0.95} gives that label only so
  recall: null  # {LABEL: 0.8} finds at least that share of the label's rows
  all_rows: false  # After the test, train the saved model on the test rows too
  max_size: null  # The largest model file, such as 1MB. null keeps all that matters
  teacher: null  # An encoder to learn from in training only, such as Xenova/all-MiniLM-L6-v2
  max_unlabelled: auto  # The most unlabelled rows to learn from. 0 uses none
  refit: true  # Train the winner again on train plus validation
  calibrate: true  # Fit a temperature for the probabilities
  mix_classes: true  # Let each class's score draw on the others', where validation shows a gain
