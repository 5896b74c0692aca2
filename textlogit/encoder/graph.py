"""The names of the files in which an ONNX graph keeps its weights.

ONNX Runtime does not tell them, and the onnx package would copy all weights at every check of the files. So this walks
the graph's protocol buffer, with the field numbers of onnx.proto.
"""

from collections.abc import Iterator

# For each kind of message, the fields that can lead to a tensor, and the kind that each holds.
CHILDREN = {
    "model": {7: "graph", 25: "function"},
    "graph": {1: "node", 5: "tensor", 15: "sparse tensor"},
    "function": {7: "node", 11: "attribute"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse tensor", 23: "sparse tensor"},
    "sparse tensor": {1: "tensor", 2: "tensor"},
}
EXTERNAL_DATA = 13  # A tensor's field, which repeats. Each entry has a key and a value.
KEY, VALUE = 1, 2

# How a field is stored: its wire type.
VARINT, LENGTH_PREFIXED = 0, 2
FIXED_BYTES = {1: 8, 5: 4}


def external_locations(graph: bytes) -> list[str]:
    """Return the data files as the graph names them, relative to its own folder. Raise ValueError if it is damaged."""
    locations = set()
    pending = [("model", memoryview(graph))]
    while pending:
        kind, message = pending.pop()
        for number, content in _fields(message):
            if kind == "tensor" and number == EXTERNAL_DATA:
                entry = dict(_fields(content))
                if entry.get(KEY) == b"location":
                    locations.add(bytes(entry.get(VALUE, b"")).decode())
            elif number in CHILDREN.get(kind, {}):
                pending.append((CHILDREN[kind][number], content))
    return sorted(locations)


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Yield the number and content of each field that is a string or a message, and pass over the numeric ones."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        number, wire_type = divmod(tag, 8)
        if wire_type == VARINT:
            _, position = _varint(message, position)
        elif wire_type == LENGTH_PREFIXED:
            length, position = _varint(message, position)
            yield number, message[position : position + length]
            position += length
        elif wire_type in FIXED_BYTES:
            position += FIXED_BYTES[wire_type]
        else:
            raise ValueError("it is not an ONNX graph")
    if position > len(message):
        raise ValueError("it is cut short")


def _varint(message: memoryview, start: int) -> tuple[int, int]:
    """Return the integer at `start`, and the position after it. Up to ten bytes hold seven bits each, lowest first."""
    value = 0
    for index, byte in enumerate(message[start : start + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, start + index + 1
    raise ValueError("it is cut short")
