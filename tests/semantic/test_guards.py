"""As if a model had given each pair the same vector."""

import pytest

from dedup.config import Config
from dedup.semantic.guards import may_drop, may_link

CONFIG = Config().changed({"semantic.column": "vector"})


@pytest.mark.parametrize(
    ("text", "keeper"),
    [
        ("How can I learn Python quickly?", "How do I learn Python fast?"),
        ("The bridge will reopen in 3 weeks.", "The bridge opens again in 3 weeks."),
        ("如何安装 Python", "怎么安装Python？"),
    ],
)
def test_a_paraphrase_may_be_dropped(text, keeper):
    assert may_drop(text, keeper, CONFIG)


@pytest.mark.parametrize(
    ("text", "keeper"),
    [
        ("The bridge will reopen in 3 weeks.", "The bridge opens again in 5 weeks."),
        ("Why should I trust this shop?", "Why should I not trust this shop?"),
        ("孕妇可以吃饼干吗", "孕妇不可以吃饼干吗"),
        ("Prices rose sharply last spring.", "Prices fell sharply last spring."),
        ("The dog chased the cat up the hill.", "The cat chased the dog up the hill."),
        ("怎么用电脑扫描手机上的二维码", "怎么用手机扫描电脑上的二维码"),
        ("Is chocolate milk bad for dogs?", "Is milk chocolate bad for dogs?"),
        ("Who coached Anders at the club?", "Who trained Andersen at the club?"),
        ("Anders coached the club for years.", "Mikkel coached the club for years."),
        ("如何安装 python", "如何安装 pytorch"),
        ("How do I learn C++ quickly?", "How do I learn C# quickly?"),
        ("How do I boil eggs?", "How do I boil eggs so that the shells come off easily?"),
        ("🍣🍣", "🍙🍙"),
        ("the same long words " * 30 + "and an ending", "the same long words " * 30 + "and a finish"),
    ],
)
def test_what_differs_is_kept_whichever_came_first(text, keeper):
    assert not may_drop(text, keeper, CONFIG)
    assert not may_drop(keeper, text, CONFIG)
    assert may_drop(text, keeper, CONFIG.changed({"verify.guards": False}))


def test_short_texts_that_share_most_words_need_a_higher_cosine():
    assert not may_link("圣诞节是怎么来的", "圣诞节是怎么过的", 0.94, CONFIG)
    assert may_link("圣诞节是怎么来的", "圣诞节是怎么过的", 0.95, CONFIG)
    assert may_link("如何安装 Python", "Python 安装步骤", 0.9, CONFIG)
