"""Fast, accurate linear text classification."""
