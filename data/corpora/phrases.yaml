# The 159,274 distinct phrases in the training trees of the Stanford Sentiment Treebank, labelled from
# 0 (very negative) to 4 (very positive). The column `sentence` numbers the tree in which each first appears.
#
# Socher et al., "Recursive Deep Models for Semantic Compositionality Over a Sentiment Treebank", EMNLP 2013.
format: trees
url: https://nlp.stanford.edu/sentiment/trainDevTestTrees_PTB.zip
sha256:
  trees/train.txt: e2f3f41b0b1e6d4dddc0effe3bfc2d27ed8928079aa9a03d652311614fc5feb7
