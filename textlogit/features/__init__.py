"""From tokens to sparse matrices."""
