"""The stages of dvc.yaml, and the formats of the files between them: `source`, `dataset`, `arrays` and `runs`."""
