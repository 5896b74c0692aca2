"""A frozen sentence encoder on ONNX Runtime: texts in, vectors of unit length out."""
