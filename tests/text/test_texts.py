import numpy as np
import pyarrow as pa

from dedup.text import weights
from dedup.text.texts import SLICE_BYTES, Texts, slices
from dedup.text.tokeniser import tokenize


def test_texts_come_back_from_a_sliced_arrow_array_with_nulls_as_empty():
    texts = Texts.of(pa.array(["skipped", "one", None, "", "二三"], pa.large_string())[1:])
    assert texts.to_arrow().to_pylist() == ["one", "", "", "二三"]
    assert Texts.join([texts[np.array([3, 0])], Texts.from_strings(["é"])]).to_arrow().to_pylist() == [
        "二三",
        "one",
        "é",
    ]
    assert Texts.from_strings([]).to_arrow().to_pylist() == []


def test_slices_cover_every_item_once_in_order():
    sizes = np.array([5, 3 * SLICE_BYTES, 0, *[SLICE_BYTES // 3] * 10])
    assert len(slices(sizes)) > 3
    assert [n for share in slices(sizes) for n in range(len(sizes))[share]] == list(range(len(sizes)))


def test_tokens_weigh_by_size_until_document_frequencies_are_fitted():
    sample = [f"everywhere {'often' * (n % 5 == 0)} {'at' * (n % 20 == 0)} {n}" for n in range(200)]
    tokens = tokenize(Texts.from_strings(["everywhere often at ox"]))
    assert weights.weigh(tokens, weights.parse("")).tolist() == [4, 3, 1, 1]
    assert weights.weigh(tokens, weights.parse(weights.fit([Texts.from_strings(sample)]))).tolist() == [1, 2, 3, 4]
