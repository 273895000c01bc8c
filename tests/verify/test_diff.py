import random

from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize
from dedup.verify.diff import edit_distance, word_diff


def spelled(pieces, *kinds):
    return "".join(piece.text for piece in pieces if piece.kind in kinds)


def tokens(text):
    found = tokenize(Texts.from_strings([text]))
    return found.hashes[: found.bounds[-1]].tolist()


def plain_distance(a, b):
    row = list(range(len(b) + 1))
    for n, x in enumerate(a, 1):
        above, row = row, [n]
        for m, y in enumerate(b):
            row.append(min(above[m] + (x != y), above[m + 1] + 1, row[m] + 1))
    return row[-1]


def random_texts(seed):
    rng = random.Random(seed)
    pieces = ["tide ", "Tide, ", "quay. ", "12 ", "港", "口。", "(boat) "]
    for _ in range(300):
        yield ["".join(rng.choices(pieces, k=rng.randrange(12))).rstrip(rng.choice(["", ".,。 )"])) for _ in range(2)]


def test_only_the_changed_words_are_marked():
    assert word_diff("PRICES rose 3.2%", "Prices fell 3.2%.") == [
        ("equal", "Prices "),
        ("delete", "rose "),
        ("insert", "fell "),
        ("equal", "3.2%."),
    ]


def test_the_pieces_rebuild_both_texts():
    for kept, new in random_texts(1):
        pieces = word_diff(kept, new)
        assert spelled(pieces, "equal", "insert") == new
        assert tokens(spelled(pieces, "equal", "delete")) == tokens(kept)


def test_edit_distance_equals_a_plain_table():
    for kept, new in random_texts(2):
        assert edit_distance(kept, new) == plain_distance(tokens(kept), tokens(new))


def test_an_edited_excerpt_is_found_in_a_very_long_text():
    words = [f"{n} " for n in range(100_000)]
    kept, new = "".join(words), "".join([*words[60_000:70_000], "x ", *words[70_000:80_000]])
    assert [piece.kind for piece in word_diff(kept, new)] == ["delete", "equal", "insert", "equal", "delete"]
    assert edit_distance(kept, new) == 80_001
