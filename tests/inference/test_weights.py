import numpy as np
from safetensors.numpy import load_file

import textlogit
from textlogit.inference.weights import Weights


def test_rounding_keeps_eight_bits_at_any_size():
    random = np.random.default_rng(0)
    values = (random.normal(size=(200, 3)) * 10.0 ** random.integers(-30, 30, (200, 3))).astype(np.float32)
    weights = Weights(values)
    np.testing.assert_array_equal(weights.packed(), values, strict=True)
    mantissas, exponents = np.frexp(values.astype(float))
    weights.round_to_bfloat16()
    np.testing.assert_array_equal(weights.values, np.ldexp(np.round(mantissas * 256) / 256, exponents))
    np.testing.assert_array_equal(Weights.unpacked(weights.packed()), weights.values)


def test_a_default_model_takes_two_bytes_a_weight_and_loses_nothing_in_the_file(make_texts, tmp_path):
    texts, labels = make_texts()
    fitted = textlogit.TextClassifier().fit(texts, labels)
    fitted.save(tmp_path / "model")
    assert load_file(tmp_path / "model")["weights"].itemsize == 2
    np.testing.assert_array_equal(textlogit.load(tmp_path / "model").predict_proba(texts), fitted.predict_proba(texts))
