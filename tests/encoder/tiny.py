"""A real encoder of a few hundred bytes: it looks each token up in two tables, and adds the rows."""

import json

import numpy as np

WORDS = ["a", "good", "bad"]
TABLES = np.arange(24, dtype="<f4").reshape(2, len(WORDS), 4)
FLOAT, INT64 = 1, 7


def varint(value):
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value // 128)


def message(*fields):
    """Encode pairs of a field's number in onnx.proto and its value as a protocol buffer."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number * 8) + varint(value)
        else:
            content = value.encode() if isinstance(value, str) else value
            encoded += varint(number * 8 + 2) + varint(len(content)) + content
    return encoded


def tensor(name, table, location=None):
    header = message((1, table.shape[0]), (1, table.shape[1]), (2, FLOAT), (8, name))
    if location is None:
        return header + message((9, table.tobytes()))
    entries = {"location": location, "offset": "0", "length": str(table.nbytes)}
    return header + message(*((13, message((1, key), (2, value))) for key, value in entries.items()), (14, 1))


def graph(locations=(None, None), more_inputs=()):
    """Return the ONNX file. A table with a location is left to that data file."""

    def node(operator, first, second, output):
        return 1, message((1, first), (1, second), (2, output), (4, operator))

    def typed(name, element):
        return message((1, name), (2, message((1, message((1, element))))))

    body = message(
        node("Gather", "table0", "input_ids", "rows0"),
        node("Gather", "table1", "input_ids", "rows1"),
        node("Add", "rows0", "rows1", "last_hidden_state"),
        (2, "tiny"),
        *((5, tensor(f"table{index}", TABLES[index], location)) for index, location in enumerate(locations)),
        *((11, typed(name, INT64)) for name in ("input_ids", *more_inputs)),
        (12, typed("last_hidden_state", FLOAT)),
    )
    return message((1, 8), (7, body), (8, message((2, 17))))


def model_files(**options):
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {word: index for index, word in enumerate(WORDS)}, "unk_token": "a"},
    }
    return {
        "onnx/model.onnx": graph(**options),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "1_Pooling/config.json": b'{"pooling_mode": "cls"}',
    }


def vector(word):
    total = TABLES.sum(axis=0)[WORDS.index(word)]
    return total / np.linalg.norm(total)


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return str(folder)
