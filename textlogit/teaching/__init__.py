"""What a model can learn from besides its labelled rows: unlabelled and made-up ones, and what a teacher knows."""
