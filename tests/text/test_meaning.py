"""Which texts count as the same. Those are dropped as exact copies with no further check."""

import unicodedata

import pytest

from dedup.text.normaliser import CAPITAL, LINE, NUMBER, PAUSE, SPACE, STOP, SYMBOL, UNSPACED, WORD
from dedup.text.texts import Texts
from dedup.text.tokeniser import tokenize

SAME = [
    ("Hello, World!", "hello world", "  HELLO\n\tworld… ", "“Hello” (world)?", "Ｈｅｌｌｏ　ｗｏｒｌｄ"),
    ("1,000 or 12,345,678.50", "1000 or 12345678.50", "１０００ or 12345678.50"),
    ("don't", "don’t", "dont"),
    ("a well-known case of COVID-19", "a well known case of covid19"),
    ("LONDON (Reuters) - Shares rose", "London, Reuters: shares rose", "London | Reuters -- Shares rose"),
    ("It was 2020!", "It was 2020.", "It was (2020)"),
    ("Straße", "STRASSE"),
    ("café", "cafe\u0301", "CAFÉ", "ca\xadfé\u200b"),
    ("ﬁne ①", "fine 1"),
    ("-5 to 3-4", "−5 to 3–4", "－５ to ３—４"),
    ("x²", "x^2"),
    ("H₂O at 5℃", "H2O at 5°C"),
    ("今天，天气很好！", "今天 天气 很好", "今天,天气很好。", "【今天】天气“很好”～～"),
    ("新买的USB风扇", "新买的 usb 风扇"),
    ("ｶﾞｲﾄﾞ", "ガイド"),
    ("한국어", unicodedata.normalize("NFD", "한국어")),
    ("عام ٢٠٢٤", "عام 2024"),
    ("I ❤️ it", "I ❤ it"),
    ("great :)", "great :-)"),
    ("???", "？ ？ ？"),
]
DIFFERENT = [
    ("learn C", "learn C++", "learn C#"),
    ("5", "-5", "+5", ".5", "-.5", "5%", "$5", "€5", "~5", "<5", "5'", "5‰"),
    ("25", "2.5", "2 5", "2-5", "2:5", "2/5", "2~5", "2..5", "2^5", "2--5", "2*5"),
    ("1,000", "1.000", "1, 000", "1，000 0", "10,00 1"),
    ("(.5)", "(5)"),
    ("第3、5章", "第3～5章", "第35章"),
    ("10²", "102", "10₂"),
    ("2ⁿ", "2n"),
    ("1½", "11/2"),
    ("2*(3+4)", "2*3+4", "(2*3)+4"),
    ("a * (b + c)", "a * b + c", "(a * b) + c"),
    ("sin(x)+1", "sin(x+1)"),
    ("a-(b+c)", "a-b+c"),
    ("(1+2)-3", "1+2-3"),
    ("f(x-1)", "f(x,1)", "f(-x,1)", "f'(x,1)", "f''(x,1)"),
    ("f(x - y)", "f(x, y)"),
    ("5 - -3", "5 - 3", "5 3"),
    ("5!/3!", "5/3"),
    ("zeros in 100!?", "zeros in 100?"),
    ("|x|", "x"),
    ("a|b", "a||b", "a&b", "a&&b", "a b"),
    (
        "x = 1",
        "x == 1",
        "x != 1",
        "x := 1",
        "x < 1",
        "x <= 1",
        "x <- 1",
        "x -> 1",
        "x > 1",
        "x ≠ 1",
        "x -= 1",
        "x ~= 1",
    ),
    ("if (!done)", "if (done)"),
    ("a[1]", "a[:1]", "a[1:]", "a[-1]"),
    ("i++", "i--", "i"),
    ("ls l", "ls -l", "ls --l"),
    ("rm /a", "rm ./a", "rm ../a"),
    ("call init", "call _init", "call __init__"),
    ("type Rh", "type Rh-", "type Rh+"),
    ("won 3 : 1", "won 3 1"),
    ("fine", "fine :)", "fine :(", "fine -_-", "fine 😀", "fine 😡"),
    ("fine :-)", "fine :-("),
    ("fine ;)", "fine ;("),
    ("好：）", "好：（"),
    ("^_^", "^-^", "???", "!!!", "👍", "👍🏿", "👍👍", "🇨🇳", "🇳🇨"),
    ("resume", "résumé"),
    ("น้ำ", "น้า", "ไม่", "ไม้"),
    ("かき", "かぎ"),
    ("말", "발", "마"),
    ("عَلِمَ", "عُلِمَ"),
    ("कम", "काम", "कीम"),
]


def hashes(text):
    tokens = tokenize(Texts.from_strings([text]))
    return tuple(tokens.hashes[: tokens.bounds[-1]].tolist())


@pytest.mark.parametrize("texts", SAME, ids=lambda texts: texts[0])
def test_case_width_spacing_and_sentence_punctuation_make_no_difference(texts):
    assert [text for text in texts if hashes(text) != hashes(texts[0])] == []


@pytest.mark.parametrize("texts", DIFFERENT, ids=lambda texts: texts[0])
def test_texts_that_mean_different_things_stay_apart(texts):
    assert list({hashes(text): text for text in texts}.values()) == list(texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's $1,200.50, up 3%.", "It's|$|1,200.50|up|3|%"),
        ("用iPhone15拍", "用|iPhone|15|拍"),
        ("ไม่ดี", "ไ|ม่|ดี"),
        ("한국어 문장", "한국어|문장"),
        ("مرحبا بالعالم", "مرحبا|بالعالم"),
        ("हिन्दी भाषा।", "हिन्दी|भाषा"),
    ],
)
def test_a_token_is_a_word_a_number_a_symbol_or_one_unspaced_character(text, expected):
    tokens = tokenize(Texts.from_strings([text]))
    assert [
        text.encode()[tokens.starts[i] : tokens.ends[i]].decode() for i in range(tokens.bounds[1])
    ] == expected.split("|")


def test_a_token_carries_its_case_and_what_came_before_it():
    tokens = tokenize(Texts.from_strings(["Up 5%, so.\nNew字"]))
    expected = [WORD | CAPITAL, NUMBER | SPACE, SYMBOL, PAUSE | SPACE, STOP | LINE | SPACE | CAPITAL, UNSPACED]
    assert tokens.kinds[: tokens.bounds[1]].tolist() == expected


def test_blank_text_has_no_tokens():
    assert tokenize(Texts.from_strings(["", " \n\t", "\u3000\u200b"])).bounds.tolist() == [0, 0, 0, 0]
