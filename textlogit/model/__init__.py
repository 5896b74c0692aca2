"""From the winning run to a model that predicts, and its file."""
