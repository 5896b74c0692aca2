"""From matrices to runs, and the choice among them."""
