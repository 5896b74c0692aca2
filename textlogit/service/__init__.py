"""A model behind HTTP. Only this folder needs the `serve` extra."""
