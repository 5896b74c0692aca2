# 10,662 sentences from film reviews, half positive and half negative. Bundled, so it needs no network.
#
# Sentence polarity dataset v1.0, by Bo Pang and Lillian Lee: "Seeing stars: Exploiting class relationships for
# sentiment categorization with respect to rating scales", ACL 2005.
# Source: http://www.cs.cornell.edu/people/pabo/movie-review-data/, by way of NLTK's UTF-8 copy.
# Licence: CC BY 4.0, https://creativecommons.org/licenses/by/4.0/
# Changes: the two files are joined into one table, and the spaces around each sentence are removed.
format: csv
file: polarity.csv
