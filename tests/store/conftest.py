import random

import pytest

import dedup

SYLLABLES = [c + v for c in "bdfgklmprstvz" for v in "aeiou"]


class Writer:
    """Texts of nonsense words, which share nothing unless one is made from another."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def word(self):
        return "".join(self.random.choices(SYLLABLES, k=3))

    def article(self):
        sentences = [" ".join(self.word() for _ in range(12)) + "." for _ in range(12)]
        sentences[5] = f"{self.word()} {self.word()} grew by 40 percent in {self.word()} {self.word()}."
        return " ".join(sentences)

    def reprint(self, text, edits=1):
        words = text.split(" ")
        for n in self.random.sample([n for n, word in enumerate(words) if len(word) == 6 and word.isalpha()], edits):
            words[n] = self.word()
        return " ".join(words)

    def update(self, text):
        return text.replace(" percent", f"{self.random.randrange(10, 10**6)} percent")

    def feed(self, count):
        """New texts, and copies of copies: the chains that make a verdict depend on earlier ones."""
        texts = [self.article()]
        makers = [lambda _: self.article(), str, self.update, self.reprint, lambda text: self.reprint(text, 7)]
        while len(texts) < count:
            texts.append(self.random.choice(makers)(self.random.choice(texts[-12:])))
        return texts


@pytest.fixture(scope="session")
def writer_of():
    return Writer


@pytest.fixture
def write():
    return Writer(1)


@pytest.fixture
def store(tmp_path):
    return dedup.Store(tmp_path / "store", settings={"monitor.enabled": False})


@pytest.fixture(scope="session")
def rows():
    return lambda **texts: [{"id": id, "text": text} for id, text in texts.items()]


@pytest.fixture(scope="session")
def keepers():
    """Each document's keeper, or None if it is not a duplicate."""
    return lambda store: dict(store.documents().select("id", "duplicate_of").rows())
