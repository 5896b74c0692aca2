"""The stages of dvc.yaml. `source`, `dataset`, `arrays`, `runs` and `fitted` read and write the files between them."""
