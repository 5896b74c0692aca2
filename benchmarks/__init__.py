"""textlogit beside its peers. `python -m benchmarks FOLDER` runs everything and writes docs/performance.md."""
