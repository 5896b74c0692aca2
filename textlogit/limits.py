"""The largest input that is accepted. docs/limits.md gives the reasons."""

MAX_CLASSES = 5_000
MAX_TEXT_BYTES = 10 * 2**20
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_GRID_RUNS = 20_000
