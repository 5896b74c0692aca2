"""The largest input that is accepted. docs/limits.md gives the reasons."""

MAX_CLASSES = 5_000
MAX_TEXT_BYTES = 10 * 2**20
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_GRID_RUNS = 20_000
MAX_ROW_BYTES = 4 * MAX_TEXT_BYTES
MAX_COLUMNS = 16_384
MAX_PACKING_RATIO = 200  # For a table that is held in memory, once it has unpacked to PACKING_RATIO_FROM_BYTES.
PACKING_RATIO_FROM_BYTES = 512 * 2**20
MAX_GRID_BYTES = 4 * 2**30  # What all runs together keep of their validation predictions.
MAX_DENSE_ENTRIES = 2**29  # Rows × classes for `frequency`, and rows × dimensions for an encoder.

# Past these, nothing is refused: the rarest n-grams are left out of the vocabulary.
MAX_FEATURES = 2**21
MAX_FEATURES_WITH_LONE_NGRAMS = 2**19  # A larger vocabulary drops what one row alone has, but for words.
MAX_WEIGHTS = 2**28  # Features × classes, where a run has them all
MAX_SPELLED_CHARACTERS = 100  # The start of a word that gives character n-grams.

# Past these, nothing is refused: a sample of the rows is taught. They bound the time that a teacher takes.
MAX_POOL_ROWS = 32_000  # Unlabelled and made-up ones together
MAX_POOL_BYTES, MAX_POOL_BYTES_WITHOUT_TEACHER = 4_000_000, 16_000_000
MAX_TEACHER_ROWS, MAX_TEACHER_BYTES = 16_000, 2_000_000  # Of the labelled rows that it reads
MAX_TEACHER_SCORES = 2**25  # Those rows × classes
MAX_TEACHER_CHARACTERS = 4_000  # The start of a text that it reads
MAX_TEACHER_WORDS = 25_000  # Of its own list, and again of the table
MAX_TEACHER_WORD_WEIGHTS = 2**22  # Those words × classes

# Past these, the rows are handled a shard at a time.
MAX_TOKENS_COUNTED_AT_ONCE = 2**21
MAX_TOKENS_IN_MATRIX = 2**23
SHARD_TOKENS = 2**18
