# NLTK's twitter_samples: 5,000 positive and 5,000 negative tweets, collected by their emoticons in July 2015.
# Their use is subject to the Twitter Developer Agreement and Developer Policy, so they are not bundled.
format: json_lines
url: https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/twitter_samples.zip
sha256:
  twitter_samples/positive_tweets.json: 90dd25c0b020f5f785d845314d039816fb3a6fd55c821e3016fd03c354d3dddf
  twitter_samples/negative_tweets.json: 80972191f07a9ea502acca288281a59ed7f24d7c37b9efe9572bb9bbd25a6715
labels: [positive, negative]  # One for each file above.
train_rows: 4000  # The first rows of each file train; the rest test.
