"""Public corpora: their descriptions, and downloading them."""
