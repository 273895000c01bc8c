import numpy as np

from dedup.layers.chunks import votes_needed


def test_longer_texts_need_more_shared_keys_whether_alone_or_in_a_batch():
    needed = {0: 1, 600: 1, 601: 2, 3600: 2, 3601: 2, 5399: 2, 5400: 3, 18_000: 10}
    assert votes_needed(np.array(list(needed))).tolist() == list(needed.values())
    assert {size: votes_needed(size) for size in needed} == needed
