import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textlogit.arrays.vocabulary import Vocabulary

# A search starts at the slot of a key's lowest bits. These keys crowd into a few, the table's last among them.
CROWDED = st.builds(lambda high, low: high << 40 | low, st.integers(0, 60), st.sampled_from([0, 1, 2**40 - 1]))
KEYS = st.lists(CROWDED | st.integers(0, 2**64 - 1), max_size=80)


def assert_like_a_dict(batches, others):
    vocabulary, numbers = Vocabulary(), {}
    for keys in batches:
        expected = [numbers.setdefault(key, len(numbers)) for key in keys]
        assert vocabulary.add(np.array(keys, np.uint64)).tolist() == expected
    wanted = [*others, *numbers]
    for own in vocabulary, pickle.loads(pickle.dumps(vocabulary)):
        assert own.keys.tolist() == list(numbers)
        assert own.find(np.array(wanted, np.uint64)).tolist() == [numbers.get(key, -1) for key in wanted]


@given(st.lists(KEYS, max_size=5), KEYS)
def test_keys_are_numbered_as_a_dict_numbers_them(batches, others):
    assert_like_a_dict(batches, others)


def test_many_batches_of_keys_in_a_growing_table():
    random = np.random.default_rng(0)
    *batches, others = random.choice(random.integers(2**64, size=50_000, dtype=np.uint64), (9, 7001)).tolist()
    assert_like_a_dict(batches, others)
