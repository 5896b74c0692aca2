"""The largest input that is accepted. docs/limits.md gives the reasons."""

MAX_CLASSES = 5_000
MAX_TEXT_BYTES = 10 * 2**20
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_GRID_RUNS = 20_000
MAX_ROW_BYTES = 4 * MAX_TEXT_BYTES
MAX_COLUMNS = 16_384
MAX_PACKING_RATIO = 200  # For a table that is held in memory, once it has unpacked to PACKING_RATIO_FROM_BYTES.
PACKING_RATIO_FROM_BYTES = 512 * 2**20
