"""Write reference.npz with sentence-transformers, so that the tests need no PyTorch. Run it from any folder."""

from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling

TEXTS = [
    "The parcel came late, and the lid was cracked.",
    "How do I change my PIN?",
    "",
    " \n",
    "Crème BRÛLÉE at the café 😍 #yum",
    "送餐很快，味道也不错。",
    "A [SEP] in the middle",
    # Over the 128 tokens of tokenizer.json, and under the model's 256.
    " ".join(f"On day {day} the kettle still worked." for day in range(1, 25)),
]
PARTS = ["the soup was very cold", "but our team won the game"]  # Five and six tokens.

if __name__ == "__main__":
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    arrays = {"texts": np.array(TEXTS), "mean": model.encode(TEXTS)}
    for mode in ("cls", "max", "lasttoken"):
        pooled = SentenceTransformer(modules=[model[0], Pooling(384, mode)], device="cpu")
        arrays[mode] = pooled.encode(TEXTS[:2], normalize_embeddings=True)
    unscaled = SentenceTransformer(modules=[model[0], model[1]], device="cpu")
    arrays |= {"parts": np.array(PARTS), "part_means": unscaled.encode(PARTS)}
    np.savez_compressed(Path(__file__).with_name("reference.npz"), **arrays)
