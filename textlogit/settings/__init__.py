"""The parameters: their types, their defaults, and reading them."""
