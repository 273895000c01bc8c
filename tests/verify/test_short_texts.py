import pytest

from dedup.verify import RELATED

QUESTION = (
    "What is the best way to get from the airport to the old town late at night "
    "when the trains have stopped and you are carrying a lot of heavy luggage?"
)
REVIEW = "房间很干净，前台的服务也周到，离地铁站走路只要几分钟，早餐的品种比较丰富，下次出差还会选择这家酒店。"


@pytest.mark.parametrize(
    ("kept", "new"),
    [
        ("the soup here is lovely", "RT: the soup here is lovely"),
        ("The soup here is lovely", "RT The soup here is lovely"),
        ("the soup here is lovely", "RT @ann_lee: the soup here is lovely"),
        ("the soup here is lovely", "Fwd: Fw: the soup here is lovely"),
        ("The soup here is lovely!", "The soup here is lovely! via @ann"),
        ("The soup here is lovely.\nSent from my iPhone", "The soup here is lovely. Sent from my Android"),
        (QUESTION.lower()[:-1], f"rt {QUESTION.lower()[:-1]} via web"),
        (QUESTION, QUESTION + " (via Travel Tips)"),
        ("这家的汤很好喝", "转发：这家的汤很好喝"),
        ("这家的汤很好喝", "转发微博 //@小林:这家的汤很好喝 来自iPhone客户端"),
        (REVIEW + "来源：旅行网", REVIEW),
    ],
)
def test_a_tagged_copy_is_a_duplicate(judge, kept, new):
    assert judge(kept, new).dropped


@pytest.mark.parametrize(
    ("kept", "new"),
    [
        (QUESTION, QUESTION.replace("best", "cheapest")),
        (QUESTION, QUESTION.replace("heavy ", "")),
        (QUESTION, QUESTION.replace("luggage", "luggage upstairs")),
        (QUESTION, QUESTION.replace("What", "Which")),
        (QUESTION, QUESTION + " In Lisbon."),
        ("How do I send large files?", "How do I send large files via email?"),
        ("hosting is too slow for me", "shared hosting is too slow for me"),
        ("Python is too slow for me", "@ann Python is too slow for me"),
        ("@ann you have won the prize", "@bo you have won the prize"),
        ("What does the <b> tag do?", "What does the <i> tag do?"),
        ("这家的汤很好喝", "转发这家的汤很好喝"),
        (REVIEW, REVIEW.replace("早餐", "晚餐")),
        (REVIEW, REVIEW + "才怪"),
        ("👍👍👍👍", "👍👍👍👍👍👍"),
        ("😀😀😀😀😀😀😀😀😀😀😀😀", "😀😀😀😀😀😀😀😀😀😀😀😡"),
    ],
)
def test_any_other_change_to_a_short_text_counts(judge, kept, new):
    assert not judge(kept, new).dropped


def test_the_reason_quotes_the_change(judge):
    judged = judge(QUESTION, QUESTION.replace("town", "port"))
    assert (judged.outcome, judged.reason) == (RELATED, "wording changed: town → port")


def test_a_short_excerpt_needs_enough_words_and_whole_sentences(judge):
    thread = f"I land on Friday. {QUESTION} Thanks for any help."
    assert judge(thread, QUESTION).dropped
    assert not judge(thread, QUESTION, min_excerpt_words=40).dropped
    assert not judge(thread, "on Friday. " + QUESTION).dropped
