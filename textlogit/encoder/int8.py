"""Rewriting an ONNX graph so that its products with weights are in 8-bit integers, which are about twice as fast.

Each token's values get a scale of their own, and each output's weights another. So no text depends on its batch.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

# Without VNNI, x86 adds pairs of products in 16 bits. Weights of seven bits cannot overflow those on any processor.
_LARGEST_WEIGHT, _LARGEST_VALUE = 63, 127
_SMALLEST_SCALE = 1e-20
_RUNTIME_DOMAIN = "com.microsoft"
_AXES_AS_INPUT_FROM_OPSET = 18
_CONSTANTS: dict[str, Any] = {
    "int8/largest": np.float32(_LARGEST_VALUE),
    "int8/smallest": np.float32(_SMALLEST_SCALE),
    "int8/one": np.float32(1),
    "int8/zero_point": np.uint8(128),
    "int8/last_axis": np.array([-1], np.int64),
}


def with_int8_products(graph: bytes, data_files: Mapping[str, bytes]) -> bytes | None:
    """Return the rewritten graph, or None if it has no product with float32 weights. `data_files` are by location."""
    import onnx
    from onnx import helper, numpy_helper

    model = onnx.load_model_from_string(graph)
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    tensors = {own.name: own for own in model.graph.initializer if own.data_type == own.FLOAT and len(own.dims) == 2}
    nodes, added, rounded_inputs, others_inputs = [], dict[str, Any](), set[str](), set[str]()
    for node in model.graph.node:
        if node.op_type != "MatMul" or node.input[1] not in tensors:
            nodes.append(node)
            others_inputs.update(node.input)
            continue
        (x, weights), (product,) = node.input, node.output
        if x not in rounded_inputs:
            rounded_inputs.add(x)
            nodes += _rounding_nodes(x, opsets.get("", 0) >= _AXES_AS_INPUT_FROM_OPSET)
        added[f"{weights}/int8"], added[f"{weights}/scale"] = _rounded(_values(tensors[weights], data_files))
        inputs = [f"{x}/int8", f"{weights}/int8", "int8/one", f"{weights}/scale", "int8/zero_point"]
        nodes.append(helper.make_node("MatMulIntegerToFloat", inputs, [f"{product}/int8"], domain=_RUNTIME_DOMAIN))
        nodes.append(helper.make_node("Mul", [f"{product}/int8", f"{x}/scale"], [product]))
    if not added:
        return None
    kept = [own for own in model.graph.initializer if f"{own.name}/int8" not in added or own.name in others_inputs]
    new = [numpy_helper.from_array(values, name) for name, values in (added | _CONSTANTS).items()]
    body = helper.make_graph(nodes, model.graph.name, model.graph.input, model.graph.output, kept + new)
    imports = [helper.make_opsetid(*pair) for pair in ({_RUNTIME_DOMAIN: 1} | opsets).items()]
    rewritten = helper.make_model(body, opset_imports=imports, functions=model.functions, ir_version=model.ir_version)
    return rewritten.SerializeToString()


def _rounding_nodes(x: str, axes_are_input: bool) -> list[Any]:
    """Return the nodes that make `x/int8` and `x/scale`, whose product is about `x`."""
    from onnx.helper import make_node

    if axes_are_input:
        largest = make_node("ReduceMax", [f"{x}/size", "int8/last_axis"], [f"{x}/largest"])
    else:
        largest = make_node("ReduceMax", [f"{x}/size"], [f"{x}/largest"], axes=[-1])
    return [
        make_node("Abs", [x], [f"{x}/size"]),
        largest,
        make_node("Div", [f"{x}/largest", "int8/largest"], [f"{x}/step"]),
        make_node("Max", [f"{x}/step", "int8/smallest"], [f"{x}/scale"]),
        make_node("Div", [x, f"{x}/scale"], [f"{x}/steps"]),
        make_node("QuantizeLinear", [f"{x}/steps", "int8/one", "int8/zero_point"], [f"{x}/int8"]),
    ]


def _rounded(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return inputs × outputs integers, and each output's scale."""
    scales = np.maximum(np.abs(weights).max(axis=0) / np.float32(_LARGEST_WEIGHT), np.float32(_SMALLEST_SCALE))
    return np.rint(weights / scales).astype(np.int8), scales


def _values(tensor: Any, data_files: Mapping[str, bytes]) -> np.ndarray:
    """The onnx package would look for a data file on disk, but only what the checksum covered may run."""
    from onnx import numpy_helper

    if not (entries := {entry.key: entry.value for entry in tensor.external_data}):
        return numpy_helper.to_array(tensor)
    rows, columns = tensor.dims
    content, offset = data_files[entries["location"]], int(entries.get("offset", 0))
    return np.frombuffer(content, "<f4", rows * columns, offset).reshape(rows, columns)
